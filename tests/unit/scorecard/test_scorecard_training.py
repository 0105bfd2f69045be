import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import whytree
from tests.generated import iris, line
from tests.scorecards import Oracle, applicants, card
from tests.workbench import BOOK, LATER, small


def scorecard(table=BOOK, target="bad", **options):
    return whytree.fit(table, target, method="scorecard", **{"folds": 0} | options)


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    table = {f"x{at}": random.normal(size=rows).round(3) for at in range(columns)}
    return pl.DataFrame(table | {"bad": (random.random(rows) < 0.3).astype(int)})


def test_it_ranks_later_loans_better_than_one_tree():
    of_card, of_tree = (each.evaluate(LATER)["metrics"]["auc"] for each in (card(), small()))
    assert of_card > of_tree + 0.02


def test_each_form_shows_the_other_on_the_same_folds():
    tree = whytree.fit(BOOK.head(600), "bad", folds=2)
    points = scorecard(BOOK.head(600), folds=2)
    beside_tree, beside_points = (
        {each["name"]: each["metrics"]["auc"] for each in model.report()["readability_cost"]}
        for model in (tree, points)
    )
    for beside in (beside_tree, beside_points):
        assert beside["scorecard"] == points.report()["validation"]["metrics"]["auc"]
        assert beside["tree"] == tree.report()["validation"]["metrics"]["auc"]


def test_points_move_one_way_along_each_amount():
    oracle = Oracle(model := scorecard())
    for name, sign in {"score": 1, "debt_ratio": -1, "late_payments": -1}.items():
        amounts = [each for each in oracle.values(name) if not oracle.is_unstated(name, each)]
        points = [sign * oracle.points(name, each) for each in sorted(amounts)]
        assert all(low < high for low, high in pairwise(points))
    assert "balance" not in {each.name for each in model.summary.inputs}


def test_each_line_agrees_with_its_rows():
    for each in scorecard().report()["points"]:
        adverse = round(each["adverse_rate"] * each["rows"])
        low, high = binomtest(adverse, each["rows"]).proportion_ci(0.99)
        assert low <= each["risk"] <= high


def test_a_wide_table_stays_within_40_questions_and_15_features():
    table = noise(4000, 60)
    log_odds = table.drop("bad").to_numpy()[:, :25].sum(axis=1) / 2
    is_bad = np.random.default_rng(1).logistic(size=4000) < log_odds - 1
    summary = scorecard(table.with_columns(bad=is_bad.astype(int))).summary
    assert 5 < len(summary.inputs) <= 15
    assert summary.scorecard.questions <= 40


def test_the_limits_and_the_scale_can_be_set():
    scale = {"base_score": 200, "base_odds": 20, "points_to_double": 40}
    model = scorecard(max_questions=5, max_features=2, min_score=70, **scale)
    facts, oracle = model.summary.scorecard, Oracle(model)
    assert (facts.questions, len(model.summary.inputs), facts.declines_below) == (5, 2, 70)
    assert oracle.scale == scale
    mean_risk = np.mean([oracle.risk(oracle.score(each)) for each in applicants(BOOK)])
    assert mean_risk == pytest.approx(BOOK["bad"].mean(), abs=0.005)


@pytest.mark.parametrize("rows", [4, 30, 1000])
def test_noise_gives_no_question(rows):
    model = scorecard(noise(rows, 4).with_columns(bad=np.arange(rows) % 2), folds=2)
    assert model.summary.scorecard.questions == 0
    assert model.decide({}).score == model.summary.scorecard.lowest_score
    for format in ("text", "policy", "table", "svg", "sql", "pmml"):
        assert model.export(format)
    assert model.id in model.document()


def test_a_column_that_parts_the_labels_gets_finite_points():
    table = pl.DataFrame({"x": range(400), "bad": [0] * 200 + [1] * 200})
    model = scorecard(table, allow=["x"])
    assert [model.decide({"x": x}).decision for x in (199, 200)] == ["approved", "declined"]


def test_weights_count():
    weighted = BOOK.with_columns(w=1 + 3 * pl.col("bad"))
    risks = scorecard(weighted, weight="w").estimates(BOOK)[:, 1]
    expected = np.average(weighted["bad"], weights=weighted["w"])
    assert np.average(risks, weights=weighted["w"]) == pytest.approx(expected, abs=0.005)


def test_the_order_of_rows_and_columns_changes_nothing():
    shuffled = BOOK.sample(fraction=1, shuffle=True, seed=1).select(BOOK.columns[::-1])
    assert scorecard(shuffled).export("table") == scorecard().export("table")


@pytest.mark.parametrize(
    ("table", "target", "options", "words"),
    [
        (iris(), "species", {}, "scorecard"),
        (line()[0], "y", {}, "scorecard"),
        (BOOK, "bad", {"max_depth": 3}, "max_depth"),
        (BOOK, "bad", {"max_questions": 41}, "max_questions"),
    ],
    ids=["classes", "regression", "depth", "too many"],
)
def test_what_does_not_fit_a_scorecard_is_refused(table, target, options, words):
    with pytest.raises(whytree.InvalidInput, match=words):
        scorecard(table, target, **options)


def test_only_a_scorecard_takes_the_new_format():
    assert json.loads(small().export())["format_version"] == 1
    assert json.loads(card().export())["format_version"] == 2
    assert whytree.load(card().export().encode()) == card()


def _first_leaf(document):
    return next(node for node in document["nodes"] if "points" in node)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda model: model.update(format_version=1), "format"),
        (lambda model: model.pop("scale"), "cannot be read"),
        (lambda model: _first_leaf(model).pop("points"), "points"),
        (lambda model: _first_leaf(model).update(points=1.5), "points"),
        (lambda model: _first_leaf(model).update(points=10**9), "points"),
        (lambda model: _first_leaf(model).update(points=3), "its id|score"),
        (lambda model: model["nodes"][1]["question"].update(feature="balance"), "feature"),
    ],
)
def test_an_unsound_scorecard_is_refused(damage, words):
    document = json.loads(card().export())
    damage(document)
    with pytest.raises(whytree.InvalidInput, match=words):
        whytree.load(json.dumps(document).encode())
