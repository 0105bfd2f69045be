"""The parts of `auto` on their own: folds, the teacher, the choice of size, and what they earn."""

import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import isotonic_regression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import whytree
from whytree.evaluate.folds import content_order, latest_share, stratified_folds, stratified_share
from whytree.learn.distill.auto import sizes_worth_trying
from whytree.learn.distill.teacher import boost
from whytree.learn.distill.transfer import transfer_set
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import make_criterion
from whytree.learn.problem import Problem
from whytree.learn.refine.monotone import pooled_chain
from whytree.model.arrays import steps_of
from whytree.model.features import Column, Feature
from whytree.model.scale import DEFAULT_SCALE
from whytree.model.training import Settings


def smooth_book(rows, seed=0):
    """Amounts, their true risks, and outcomes."""
    random = np.random.default_rng(seed)
    table = random.normal(size=(rows, 6)).round(1)
    risk = 1 / (1 + np.exp(1 - table @ [1, -0.8, 0.6, 0.4, 0, 0]))
    return table, risk, (random.random(rows) < risk).astype(np.intp)


def binned(table):
    return Binned([Column(amounts.copy(), None) for amounts in table.T])


def test_every_fold_and_holdout_gets_its_share_of_a_rare_label():
    target = np.random.default_rng(0).permutation(np.arange(1003) < 21).astype(int)
    fold = stratified_folds(target, 5)
    assert set(np.bincount(fold)) == {200, 201} and set(np.bincount(fold, target)) == {4, 5}
    held = stratified_share(target, 1 / 3)
    assert (held.sum(), target[held].sum()) == (334, 7)


def test_the_latest_rows_are_held_out_by_whole_dates():
    times = np.repeat([1.0, 2, 3, 4], [50, 28, 12, 10])
    assert set(times[latest_share(times, 0.2)]) == {3, 4}


def test_the_order_of_a_file_is_forgotten_and_equal_rows_are_not_dealt_evenly():
    random = np.random.default_rng(0)
    amounts, target = random.integers(4, size=2000).astype(float), random.integers(2, size=2000)
    orders = []
    for rows in (np.arange(2000), random.permutation(2000)):
        order = rows[content_order([Column(amounts[rows], None)], target[rows], None)]
        orders.append((amounts[order].tolist(), target[order].tolist()))
    assert orders[0] == orders[1]
    fold = stratified_folds(target[order], 5)
    assert np.ptp(np.bincount(fold[(amounts[order] == 0) & (target[order] == 1)])) > 1


def coarse(table):
    """In 32 steps, as a teacher gets it."""
    edges = np.quantile(table, np.arange(1, 32) / 32, axis=0)
    return binned((table[:, None] >= edges).sum(axis=1).astype(float))


def test_the_teacher_finds_the_true_risks():
    table, risk, target = smooth_book(2500)
    fold, directions = stratified_folds(target, 3), np.array([1, -1, 1, 1, 0, 0])
    predicted = boost(coarse(table), target, None, 2, fold, directions)
    out_of_fold = predicted[fold, np.arange(2500), 1]
    assert predicted.sum(axis=2) == pytest.approx(1)
    assert np.abs(out_of_fold - risk).mean() < 0.07 < np.abs(target.mean() - risk).mean() / 2


def test_a_teacher_is_blind_to_its_own_fold():
    table, _, target = smooth_book(900)
    fold = np.arange(900) % 3
    target = np.where(fold == 0, table[:, 5] > 0, target).astype(np.intp)  # a tell in fold 0 alone
    predicted = boost(coarse(table), target, None, 2, fold, np.zeros(6, int))[:, fold == 0, 1]
    blind, *seeing = (roc_auc_score(target[fold == 0], each) for each in predicted)
    assert blind == pytest.approx(0.5, abs=0.08) and min(seeing) > 0.75


@pytest.mark.parametrize(
    ("steps", "size"), [([0.3], 1), ([0.1, 0.6], 2), ([0.05, 0.35, 0.65, 0.95], 4)]
)
def test_the_size_is_that_of_the_true_tree(steps, size):
    random = np.random.default_rng(1)
    table = random.integers(12, size=(1500, 3)).astype(float)
    target = random.random(1500) < np.take(steps, table[:, 0].astype(int) * len(steps) // 12)
    problem = Problem(
        binned(table),
        [Feature(name=name, type="number") for name in "abc"],
        target.astype(np.intp),
        weights=None,
        labels=2,
        is_decision=True,
        criterion=make_criterion("gini", 2, False),
        settings=Settings(method="auto", criterion="gini", thresholds="round", folds=0),
        directions={},
        scale=DEFAULT_SCALE,
    )
    assert sizes_worth_trying(transfer_set(problem, np.arange(1500), np.arange(0)))[0] == size


def test_auto_ranks_new_applicants_better_than_the_best_textbook_tree():
    table, _, target = smooth_book(1500)
    new, risk, outcome = smooth_book(20_000, seed=1)
    names = list("abcdef")
    model = whytree.fit(pl.DataFrame(table, names).with_columns(bad=target), "bad", folds=0)
    ours = roc_auc_score(outcome, model.decide_all(pl.DataFrame(new, names))["risk"])
    textbook = max(
        roc_auc_score(outcome, tree.fit(table, target).predict_proba(new)[:, 1])
        for leaves in (8, 16, 32)
        for least in (5, 20, 50)
        for tree in [
            DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=least, random_state=0)
        ]
    )
    assert textbook + 0.01 < ours < roc_auc_score(outcome, risk)


def test_a_chain_is_pooled_as_isotonic_regression_does():
    means, weights = np.random.default_rng(0).random((2, 40))
    expected = isotonic_regression(means, sample_weight=weights)
    assert pooled_chain(means, weights) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [3, 20_000])
def test_steps_are_counted_alike_for_few_rows_and_many(rows):
    amounts, edges = np.random.default_rng(0).integers(12, size=rows) / 2, np.array([1, 2.5, 4])
    assert steps_of(amounts, edges).tolist() == np.digitize(amounts, edges).tolist()


def test_the_teacher_keeps_to_a_direction_that_the_rows_go_against():
    table, _, target = smooth_book(2500)
    table[1250:, 1:] = table[:1250, 1:]
    directions = np.array([-1, 0, 0, 0, 0, 0])
    predicted = boost(coarse(table), target, None, 2, np.arange(2500) % 3, directions)[0, :, 1]
    rise = (predicted[1250:] - predicted[:1250]) * np.sign(table[1250:, 0] - table[:1250, 0])
    assert np.quantile(rise, 0.95) < 0.01
