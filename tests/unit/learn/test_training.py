"""Published answers, options and the report."""

import json
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics as oracle

from tests import generated
from tests.live import LOANS, as_csv, refused, rows_of
from tests.shared_data import shared_file


def test_published_applicants_tree(library):
    data = shared_file("applicants.csv")
    model = library.train(data, "approved", max_depth=2)
    assert model["rules"] == [
        "income < 3.6? yes: declined",
        "income < 3.6? no: years < 2.5? yes: declined",
        "income < 3.6? no: years < 2.5? no: approved",
    ]
    assert (model["task"], model["adverse"], model["rows"], model["leaves"]) == (
        "decision",
        "0",
        50,
        3,
    )
    assert model["metrics"]["train"]["accuracy"] == 0.96
    impurities = [point["impurity"] for point in library.report(model)["by_depth"]]
    assert impurities == pytest.approx([0.497, 0.222, 0.073], abs=5e-4)
    assert library.train(data, "approved", max_depth=1)["metrics"]["train"]["accuracy"] == 0.86
    deeper = library.train(data, "approved", max_depth=3, thresholds="data")
    assert "income < 7.4?" in " ".join(deeper["rules"])
    assert deeper["metrics"]["train"]["accuracy"] == 0.98


def test_published_three_classes(library):
    data, test = generated.three_classes()
    models = [
        library.train(data, test_file=test, thresholds="midpoint", max_depth=d) for d in range(1, 6)
    ]
    assert [model["metrics"]["test"]["accuracy"] for model in models] == [
        0.525,
        0.9,
        0.9,
        0.825,
        0.725,
    ]
    alphas = [point["alpha"] for point in library.report(models[1])["pruning_path"]]
    assert alphas == pytest.approx([0, 0.0199728261, 0.1317665257, 0.2003236607], abs=1e-10)
    assert [library.train(data, max_depth=2, ccp_alpha=alpha)["leaves"] for alpha in alphas] == [
        4,
        3,
        2,
        1,
    ]


def test_published_line(library):
    data, test = generated.line()
    model = library.train(data, test_file=test, thresholds="midpoint", max_depth=3)
    assert model["metrics"]["test"] == pytest.approx({"r2": 0.930, "mse": 529.467}, abs=5e-4)


def test_published_iris(library):
    importances = library.train(generated.iris(), "species", max_depth=3)["importances"]
    assert list(importances.values()) == pytest.approx([0.585616, 0.414384, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("low", "high", "style", "printed"),
    [
        ("300000.00", "300000.01", "round", "300000.01"),
        (0.431, 0.437, "round", "0.434"),
        (8, 13, "round", "10"),
        (-3, 40, "round", "0"),
        (-0.27, -0.12, "round", "-0.2"),
        (1, 2, "round", "2"),
        (1, 1.0000000000000002, "midpoint", "1.0000000000000002"),
        (1, 2, "midpoint", "1.5"),
        (8, 13, "data", "13"),
    ],
)
def test_the_printed_threshold_is_the_real_one(library, low, high, style, printed):
    model = library.train(as_csv("x,y", [(low, 0), (high, 1)]), adverse="1", thresholds=style)
    assert model["rules"] == [f"x < {printed}? yes: approved", f"x < {printed}? no: declined"]
    near = [
        np.nextafter(float(printed), -np.inf),
        float(printed),
        np.nextafter(float(printed), np.inf),
    ]
    expected = ["approved", "declined", "declined"]
    assert [library.predict(model, {"x": x})["decision"] for x in near] == expected
    assert [
        row["decision"] for row in library.batch(model, as_csv("x", [[float(x)] for x in near]))
    ] == expected


@pytest.mark.parametrize(
    "options",
    [
        {"target": "defaulted", "folds": 0},
        {"target": "defaulted", "max_leaves": 9, "holdout": 0.2},
        {"target": "defaulted", "method": "auto", "folds": 2},
        {"target": "debt_ratio", "max_depth": 5, "weight": "income"},
        {"target": "housing", "criterion": "entropy", "max_depth": 5},
    ],
)
def test_the_order_of_rows_and_columns_changes_nothing(library, options):
    header, *rows = [line.split(",") for line in LOANS.decode().splitlines()[:600]]
    table = np.array([[*header, "twin"], *([*row, row[4]] for row in rows)])
    shuffled = np.vstack([table[:1], np.random.default_rng(0).permutation(table[1:])])[:, ::-1]
    first, second = (
        library.train(as_csv(list(each[0]), each[1:]), **options) for each in (table, shuffled)
    )
    assert first == second
    if options.get("method") != "auto":
        assert first["importances"]["twin"] == 0  # ties go by name


def test_blanks_get_a_learned_branch(library):
    model = library.train(as_csv("x,y", [(5, 0), (5, 0), ("", 1), ("", 1)]), adverse="1")
    assert model["rules"] == ["x is missing? yes: declined", "x is missing? no: approved"]
    answer = library.predict(model, {"x": None})
    assert "learned for blanks" in answer["path"][0]["note"]
    assert answer["principal_reasons"][0]["text"] == "x is missing"
    for label, question in ((0, "x < 2 or missing?"), (1, "x < 2 (no if missing)?")):
        model = library.train(as_csv("x,y", [(1, 0), (2, 1), ("", label)]), adverse="1")
        assert model["rules"][0] == f"{question} yes: approved"


def test_categories_are_asked_about_as_subsets(library):
    rows = [(job, int(job in "bd")) for job in "abcde" * 3]
    assert (
        library.train(as_csv("job,y", rows), adverse="1")["rules"][0]
        == "job in {b, d}? yes: declined"
    )


@pytest.mark.parametrize("scale", [1, 1e-9, 1e12])
def test_regression_does_not_depend_on_scale(library, scale):
    rows = [(x, y * scale) for x, y in enumerate([0, 0, 1, 1])]
    model = library.train(as_csv("x,y", rows), task="regression")
    assert (model["leaves"], model["rules"][0]) == (2, "x < 2? yes: 0")
    assert library.predict(model, {"x": 3})["prediction"] == scale


@pytest.mark.parametrize("method", ["cart", "auto"])
def test_a_constant_target_gives_one_leaf_and_no_r2(library, method):
    model = library.train(
        as_csv("x,y", [(x, 0.1) for x in range(7)]), task="regression", method=method
    )
    assert model["leaves"] == 1
    assert model["metrics"]["validation"]["r2"] is None
    assert library.predict(model, {})["prediction"] == pytest.approx(0.1)


def test_weights_count_as_rows(library):
    cells = [(1, 0, 400), (1, 1, 100), (2, 1, 500), (3, 0, 0)]
    weighted = library.train(as_csv("x,y,w", cells), adverse="1", weight="w")
    repeated = library.train(
        as_csv("x,y", [(x, y) for x, y, w in cells for _ in range(w)]), adverse="1"
    )
    assert weighted["rules"] == repeated["rules"]
    assert [library.predict(model, {"x": 1})["risk"] for model in (weighted, repeated)] == [
        0.2,
        0.2,
    ]
    refused(
        library.try_training(as_csv("x,y,w", [(1, 0, 1), (2, 1, -1)]), adverse="1", weight="w"),
        422,
        "line 3",
        "negative",
    )


@pytest.mark.parametrize(("good", "bad"), [("good", "bad"), ("1", "2"), ("2", "1"), ("0", "1")])
@pytest.mark.parametrize("step", [1, -1])
def test_the_spelling_of_labels_changes_no_decision(library, good, bad, step):
    rows = [(1, good), (2, good), (3, bad), (3, good), (4, bad)][::step]
    model = library.train(as_csv("x,y", rows), adverse=bad)
    assert [library.predict(model, {"x": x})["risk"] for x in (1, 3, 4)] == [0, 0.5, 1]


def test_a_special_code_is_never_an_amount(library):
    columns = {"x": {"special": {"-7": "never late", "-8": "no file"}}}
    model = library.train(as_csv("x,y", [(-7, 0), (2, 1), (60, 0)]), adverse="1", columns=columns)
    assert model["rules"][0] == "x < 30 (no if never late)? yes: declined"
    decisions = [library.predict(model, {"x": x})["decision"] for x in (-7, "-7.0", -6, -8)]
    assert decisions == ["approved", "approved", "declined", "referred"]
    flipped = library.train(as_csv("x,y", [(-7, 1), (2, 0), (60, 0)]), adverse="1", columns=columns)
    assert library.predict(flipped, {"x": -7})["principal_reasons"][0]["text"] == "x is never late"


@pytest.mark.parametrize("method", ["cart", "auto"])
def test_a_declared_direction_holds_across_the_tree(library, method):
    cells = [(600, "owner", 4), (600, "renter", 10), (700, "owner", 5), (700, "renter", 1)]
    rows = [(score, home, int(at < bad)) for score, home, bad in cells for at in range(10)]
    columns = {"score": {"direction": "risk_falls"}}
    model = library.train(as_csv("score,home,y", rows), adverse="1", columns=columns, method=method)
    low, high = (
        library.predict(model, {"score": score, "home": "owner"})["risk"] for score in (600, 700)
    )
    assert high <= low
    assert model["directions"]["score"] == {"direction": "risk_falls", "source": "declared"}


def test_the_out_of_time_holdout_is_the_latest_rows(library):
    # The rule flips in December, so a test on December alone gets everything wrong.
    rows = [
        (f"{13 + x}/{month:02}/2025", x, int((x > 1) != (month == 12)))
        for month in (2, 9, 10, 12)
        for x in range(4)
    ]
    model = library.train(as_csv("day,x,y", rows), adverse="1", split_by="day", holdout=0.25)
    assert model["rows"] == 12
    assert (model["metrics"]["train"]["accuracy"], model["metrics"]["test"]["accuracy"]) == (1, 0)
    swappable = as_csv(
        "day,x,y", [("01/02/2025", 1, 0), ("02/01/2025", 2, 1)] * 2 + [("03/03/2025", 1, 0)]
    )
    options = {"adverse": "1", "split_by": "day", "holdout": 0.2}
    refused(library.try_training(swappable, **options), 422, "date_format", "line 2")
    assert library.train(swappable, date_format="%d/%m/%Y", **options)["rows"] == 4


def test_a_category_seen_only_in_the_holdout_stays_unseen(library):
    rows = [(1, "a", 0), (2, "b", 1), (3, "a", 0), (4, "new", 1)]
    model = library.train(as_csv("t,c,y", rows), adverse="1", split_by="t", holdout=0.25)
    assert library.predict(model, {"c": "new"})["decision"] == "referred"
    assert model["metrics"]["test"]["accuracy"] is None
    assert "1 test row(s)" in model["warnings"][0]


def test_the_report_agrees_with_scikit_learn(library):
    header, *lines = LOANS.splitlines()
    learn, test = (b"\n".join([header, *part]) for part in (lines[:1400], lines[1400:]))
    model = library.train(
        learn, "defaulted", test_file=test, max_depth=3, min_leaf_rows=40, weight="income"
    )
    report, answers, rows = (
        library.report(model),
        library.batch(model, test),
        rows_of(test.decode()),
    )
    truth = np.array([row["defaulted"] == "yes" for row in rows])
    risk = np.array([float(row["risk"]) for row in answers])
    declined, weights = risk >= model["cutoff"], np.array([float(row["income"]) for row in rows])
    weighted = {"sample_weight": weights}
    false_alarms, hits, _ = oracle.roc_curve(truth, risk, **weighted)
    assert report["test"]["metrics"] == pytest.approx(
        {
            "accuracy": oracle.accuracy_score(truth, declined, **weighted),
            "precision": oracle.precision_score(truth, declined, **weighted),
            "recall": oracle.recall_score(truth, declined, **weighted),
            "auc": oracle.roc_auc_score(truth, risk, **weighted),
            "ks": np.abs(hits - false_alarms).max(),
            "log_loss": oracle.log_loss(truth, risk, **weighted),
            "brier": oracle.brier_score_loss(truth, risk, **weighted),
        }
    )
    assert (
        report["test"]["confusion_matrix"]
        == oracle.confusion_matrix(truth, declined, **weighted).tolist()
    )
    for point in report["test"]["cutoffs"][1:]:
        approved = risk < point["cutoff"]
        assert point["approval_rate"] == pytest.approx(np.average(approved, weights=weights))
        assert point["adverse_rate_approved"] == pytest.approx(
            np.average(truth[approved], weights=weights[approved])
        )
    assert all(
        each["actual"] == pytest.approx(each["predicted"])
        for each in report["train"]["calibration"]
    )
    assert all(
        leaf["interval"][0] < leaf["risk"] < leaf["interval"][1] for leaf in report["leaves"]
    )
    assert [leaf["rule"] for leaf in report["leaves"]] == model["rules"]


@pytest.mark.parametrize(
    ("target", "metric", "field"), [("housing", "brier", "brier"), ("debt_ratio", "mse", "error")]
)
def test_the_curves_are_the_figures_of_shallower_trees(library, target, metric, field):
    report = library.report(library.train(LOANS, target, max_depth=4))
    for depth in (1, 3):
        metrics = library.train(LOANS, target, max_depth=depth)["metrics"]
        for rows in ("train", "validation"):
            assert report["by_depth"][depth][f"{rows}_{field}"] == pytest.approx(
                metrics[rows][metric]
            )
    assert all(a["leaves"] > b["leaves"] for a, b in pairwise(report["pruning_path"]))


def test_a_tree_stops_at_the_depth_cap(library):
    model = library.train(
        as_csv("x,y", [(x + 0.5, x % 2) for x in range(150)]), adverse="1", folds=0
    )
    assert max(rule.count("?") for rule in model["rules"]) == 100
    assert "depth" in model["warnings"][0]
    assert len(json.loads(library.export(model, "json"))["nodes"]) == 201
