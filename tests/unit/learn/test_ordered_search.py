"""What `auto` promises of a decision tree, checked on the finished model."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from tests.live import as_csv
from whytree.evaluate.folds import content_order, stratified_folds
from whytree.learn.cutoff import default_cutoff
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions
from whytree.model.features import Column
from whytree.score.scorer import Scorer

GRADES = ["fine", "fair", "poor", "awful"]


def fit(header, rows, **options):
    options = TrainingOptions(target="y", adverse="1", folds=0, **options)
    return train(as_csv(header, rows), options)


def risks(model, applicants):
    return np.array([scored.explanation.risk for scored in Scorer(model).score(applicants)])


@pytest.fixture(scope="module", params=range(4))
def wild(request):
    """A model of rows that fight every direction."""
    random = np.random.default_rng(request.param)
    rows = [400, 1500, 6000, 20_000][request.param]
    table = random.integers(0, 6, (rows, 4))
    effects = random.normal(0, 1.2, (6, 6))
    odds = 0.5 * (table[:, 0] - table[:, 1]) + effects[table[:, 0], table[:, 2]] + table[:, 3] % 2
    adverse = (random.logistic(size=rows) < odds - 1).astype(int)
    cells = [
        (a, "" if b == 5 else b, c, GRADES[d % 4], y)
        for (a, b, c, d), y in zip(table, adverse, strict=True)
    ]
    return fit("a,b,c,grade,y", cells, columns={"grade": {"order": GRADES}})


def test_every_amount_and_order_has_one_direction(wild):
    domains = {"a": range(6), "b": [*range(5), None], "c": range(6), "grade": GRADES}
    grid = [dict(zip(domains, each, strict=True)) for each in product(*domains.values())]
    risk = risks(wild, grid).reshape(6, 6, 6, 4)
    assert len(wild.leaves) > 3
    for axis, name in enumerate("abc"):
        sign = {"risk_rises": 1, "risk_falls": -1}[wild.training.directions[name].direction]
        assert (sign * np.diff(risk[:, :5] if name == "b" else risk, axis=axis) >= 0).all()
    assert (np.diff(risk, axis=3) >= 0).all()


def test_a_risk_agrees_with_its_rows(wild):
    for node in wild.nodes:
        if node.question:
            yes, no = wild.nodes[node.yes], wild.nodes[node.no]
            mean = (yes.value[1] * yes.weight + no.value[1] * no.weight) / node.weight
            assert node.value[1] == pytest.approx(mean)
            assert node.rows == yes.rows + no.rows
            continue
        for method in ("wilson", "exact"):
            limits = binomtest(int(node.counts[1]), node.rows).proportion_ci(0.99, method)
            assert limits.low <= node.value[1] <= limits.high


def test_a_question_whose_rows_deny_its_direction_goes():
    cells = [(1, 180), (2, 20), (3, 100)]
    rows = [(x, int(at < bad)) for x, bad in cells for at in range(200)]
    model = fit("x,y", rows, columns={"x": {"direction": "risk_rises"}})
    assert len(model.leaves) == 1


def test_keeping_to_directions_costs_little_where_they_are_true():
    random = np.random.default_rng(0)
    table = random.normal(size=(12_000, 5)).round(2)
    odds = table @ [1.2, -0.9, 0.6, 0.3, 0] + 2.5 * (table[:, 3] > 1.5) - 1.5
    adverse = (random.logistic(size=len(table)) < odds).astype(int)
    model = fit("a,b,c,d,e,y", [(*x, y) for x, y in zip(table[:6000], adverse, strict=False)])
    given = risks(model, [dict(zip("abcde", row, strict=True)) for row in table[6000:].tolist()])
    assert roc_auc_score(adverse[6000:], given) > roc_auc_score(adverse[6000:], odds[6000:]) - 0.04


def test_a_wide_table_is_searched_on_its_telling_features():
    random = np.random.default_rng(0)
    table = random.integers(5, size=(1500, 70))
    adverse = (random.logistic(size=1500) < 2 * (table[:, 69] - table[:, 3])).astype(int)
    model = fit([*(f"x{at:02}" for at in range(70)), "y"], np.column_stack([table, adverse]))
    assert model.asked >= {"x69", "x03"}


def test_thresholds_are_round_unless_a_limit_is_sharp():
    random = np.random.default_rng(0)
    ratio, score = random.uniform(5, 70, 8000).round(3), random.uniform(300, 900, 8000).round(1)
    adverse = random.logistic(size=8000) < 0.08 * (ratio - 50) + 5 * (score < 553.4)
    model = fit("ratio,score,y", zip(ratio, score, adverse.astype(int), strict=True))
    limits = {"ratio": set(), "score": set()}
    for question in filter(None, (node.question for node in model.nodes)):
        limits[question.feature].add(question.below)
    assert len(limits["ratio"]) > 2
    assert all(limit % 0.5 == 0 for limit in limits["ratio"])
    assert any(abs(limit - 553.4) < 0.5 for limit in limits["score"])


@pytest.mark.parametrize(
    ("leaf_risks", "approved"),
    [([0.1, 0.57, 0.9], 1), ([0.1, 0.5, 0.9], 2), ([0.6, 0.9], 0), ([0.7], 0), ([0.2], 1)],
)
def test_the_default_cutoff_approves_no_leaf_over_one_half(leaf_risks, approved):
    leaf_risks = np.array(leaf_risks)
    cutoff = default_cutoff(leaf_risks, np.ones(len(leaf_risks)), adverse_share=0.3)
    assert (leaf_risks < cutoff).sum() == approved


def test_folds_do_not_mirror_each_other():
    random = np.random.default_rng(0)
    cell, target = random.integers(40, size=4000), random.integers(2, size=4000)
    order = content_order([Column(cell.astype(float), None)], target, None)
    fold = stratified_folds(target[order], 5)
    counts = np.bincount((cell * 2 + target)[order] * 5 + fold).reshape(80, 5)
    # Drawn at random, 50 equal rows vary by 10 among five folds. Dealt out, by less than 1.
    assert counts.var(axis=1, ddof=1).mean() == pytest.approx(10, rel=0.25)
