"""Gradient boosting on the one grower: the teacher of `method=auto`."""

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import SquaredError
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.model.arrays import sum_by
from whytree.model.types import Bools, Floats, Ints, Targets

MOST_LABELS = 12  # each label needs its own trees
_MOST_ROUNDS = 90
_RATE = 0.2
_PATIENCE = 6
_LEAST_GAIN = 2e-4  # of the loss
_ROWS_A_TREE = 12_000


def boost(
    data: Binned,
    target: Targets,
    weights: Floats | None,
    labels: int,
    fold: Ints,
    directions: Ints,
) -> Floats:
    """One model for each fold, blind to it. Gives (folds, all rows of `data`, labels or 1).

    The first `len(target)` rows are learned from. Rounds stop when the folds stop gaining.
    """
    count, folds = len(target), int(fold.max()) + 1
    outputs = labels if labels > 2 else 1
    truth: Floats = np.asarray(target, float)[None]  # (outputs, rows)
    if labels:
        truth = (target == np.arange(labels)[-outputs:, None]).astype(float)
    weight = np.ones(count) if weights is None else weights / weights.mean()
    learns_from = fold != np.arange(folds)[:, None]  # (folds, rows)
    scores = np.empty((folds, outputs, data.rows))
    scores[:] = _first_scores(truth, learns_from, weight, labels)[:, :, None]

    depth = 2 if count < 2000 else 4 if count < 5000 else 5
    least = int(np.clip(count // 25, 1, 10))
    bag_share = min(0.6 if count > 200 else 1, _ROWS_A_TREE * scarcity(target, labels) / count)
    feature_share = 0.5 if data.features > 4 else 1
    random, criterion = np.random.default_rng(0), SquaredError(weights is not None)
    every_row = np.tile(np.arange(data.rows), folds * outputs)
    every_tree = np.repeat(np.arange(folds * outputs), data.rows)
    learners = [np.flatnonzero(each) for each in learns_from for _ in range(outputs)]
    best_scores, best_loss, rounds_without_gain = scores.copy(), np.inf, 0
    for round_ in range(_MOST_ROUNDS):
        predicted = _link(scores[:, :, :count], labels)
        out_of_fold = predicted[fold, :, np.arange(count)].T
        loss = float(weight @ _losses(out_of_fold, truth, labels))
        has_gained = loss < best_loss and loss <= best_loss * (1 - _LEAST_GAIN)
        rounds_without_gain = 0 if has_gained else rounds_without_gain + 1
        if loss < best_loss:
            best_scores[:], best_loss = scores, loss
        if rounds_without_gain > _PATIENCE:
            break
        is_drawn = random.random(count) < bag_share
        bags = [rows[is_drawn[rows]] if is_drawn[rows].any() else rows for rows in learners]
        rows, tree = np.concatenate(bags), np.repeat(np.arange(len(bags)), list(map(len, bags)))
        residual = truth - predicted
        bagged = residual.reshape(-1, count)[tree, rows]
        sample = Sample(rows, tree, bagged, None if weights is None else weight[rows])
        limits = Limits(
            depth,
            None,
            least,
            directions,
            level_price=1.0,
            feature_share=feature_share,
            seed=round_,
        )
        trees = grow(data, criterion, sample, limits)
        leaf = trees.leaves(data, every_row, every_tree).reshape(folds, outputs, -1)
        # A Newton step, from all of each model's rows.
        used, at = (learns_from * weight)[:, None], leaf[:, :, :count].ravel()
        variance = predicted * (1 - predicted) if labels else np.ones_like(predicted)
        slope = sum_by(at, (residual * used).ravel(), len(trees))
        curvature = sum_by(at, (used * variance).ravel(), len(trees))
        step = slope / (curvature + 5 * min(count / 1000, 1))
        scores += (_RATE * np.clip(step, -4, 4) if labels else _RATE * step).take(leaf)
    predicted = _link(best_scores, labels)
    if labels == 2:
        predicted = np.concatenate([1 - predicted, predicted], axis=1)
    return predicted.transpose(0, 2, 1)


def _first_scores(truth: Floats, learns_from: Bools, weight: Floats, labels: int) -> Floats:
    """(folds, outputs): each model's mean. Half a row of each label keeps its logarithm finite."""
    sums, total = (learns_from * weight) @ truth.T, (learns_from @ weight)[:, None]
    if not labels:
        return np.asarray(sums / total)
    shares = (sums + 0.5) / (total + 1)
    return np.asarray(np.log(shares / (1 - shares) if labels == 2 else shares))


def scarcity(target: Targets, labels: int) -> float:
    """How many times the usual rows a sample needs, so that it holds enough of a rare label."""
    rarer = min(float(target.mean()), 1 - float(target.mean())) if labels == 2 else 1.0
    return float(np.clip(0.1 / (rarer + 1e-9), 1, 3))


def _link(scores: Floats, labels: int) -> Floats:
    if labels > 2:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
    return 1 / (1 + np.exp(-scores)) if labels else scores


def _losses(predicted: Floats, truth: Floats, labels: int) -> Floats:
    if not labels:
        return np.asarray((predicted[0] - truth[0]) ** 2)
    right = (predicted * truth).sum(axis=0) if labels > 2 else np.abs(1 - truth[0] - predicted[0])
    return np.asarray(-np.log(right + 1e-15))
