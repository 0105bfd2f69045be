"""Gradient boosting on the one grower: the teacher of `method=auto`."""

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import SquaredError
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.model.arrays import sum_by
from whytree.model.types import Floats, Ints, Targets

MOST_LABELS = 12  # each label needs its own trees
_MOST_ROUNDS = 90
_RATE = 0.2
_PATIENCE = 6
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
    truth: Floats = np.asarray(target, float)[None]
    if labels:
        truth = (target == np.arange(labels)[-outputs:, None]).astype(float)
    weight = np.ones(count) if weights is None else weights / weights.mean()
    teaches = fold != np.arange(folds)[:, None]
    scores = np.empty((folds, outputs, data.rows))
    means = ((teaches * weight) @ truth.T + 0.5 * bool(labels)) / (teaches @ weight + bool(labels))[
        :, None
    ]
    scores[:] = (np.log(means / (1 - means if labels == 2 else 1)) if labels else means)[:, :, None]
    depth = 2 if count < 2000 else 4 if count < 5000 else 5
    least = int(np.clip(count // 25, 1, 10))
    random, criterion = np.random.default_rng(0), SquaredError(weights is not None)
    every_row = np.tile(np.arange(data.rows), folds * outputs)
    every_tree = np.repeat(np.arange(folds * outputs), data.rows)
    learners = [np.flatnonzero(each) for each in teaches for _ in range(outputs)]
    best, best_loss, stale = scores.copy(), np.inf, 0
    for round_ in range(_MOST_ROUNDS):
        predicted = _link(scores[:, :, :count], labels)
        loss = float(weight @ _losses(predicted[fold, :, np.arange(count)].T, truth, labels))
        stale += 1
        if loss < best_loss:
            best[:], best_loss, stale = scores, loss, stale * (loss > best_loss * (1 - 2e-4))
        if stale > _PATIENCE:
            break
        share = min(0.6 if count > 200 else 1, _ROWS_A_TREE * scarcity(target, labels) / count)
        drawn = random.random(count) < share
        bags = [rows[drawn[rows]] for rows in learners]
        bags = [bag if len(bag) else rows for bag, rows in zip(bags, learners, strict=True)]
        rows, tree = np.concatenate(bags), np.repeat(np.arange(len(bags)), list(map(len, bags)))
        residual = (truth - predicted).reshape(-1, count)
        sample = Sample(rows, tree, residual[tree, rows], None if weights is None else weight[rows])
        feature_share = 0.5 if data.features > 4 else 1
        limits = Limits(depth, None, least, directions, False, 1.0, feature_share, round_)
        forest = grow(data, criterion, sample, limits)
        leaf = forest.leaves(data, every_row, every_tree).reshape(folds, outputs, -1)
        # A Newton step, from all of each model's rows.
        used, at = (teaches * weight)[:, None], leaf[:, :, :count].ravel()
        slope = sum_by(at, (residual.reshape(predicted.shape) * used).ravel(), len(forest))
        curve = used * (predicted * (1 - predicted) if labels else np.ones_like(predicted))
        step = slope / (sum_by(at, curve.ravel(), len(forest)) + 5 * min(count / 1000, 1))
        scores += (_RATE * np.clip(step, -4, 4) if labels else _RATE * step).take(leaf)
    predicted = _link(best, labels)
    if labels == 2:
        predicted = np.concatenate([1 - predicted, predicted], axis=1)
    return predicted.transpose(0, 2, 1)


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
