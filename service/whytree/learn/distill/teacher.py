"""Gradient boosting: the teacher of `method=auto`."""

import numpy as np

from whytree.learn.distill.oblivious import Bag, Slots, grow_oblivious
from whytree.learn.engine.binning import Binned
from whytree.model.arrays import sum_by
from whytree.model.types import Bools, Floats, Ints, Targets

MOST_LABELS = 12  # each label needs its own trees
_MOST_ROUNDS = 60
_RATES = 0.15, 0.24  # on few rows, where rounds cost little; and on more
_FEW_ROWS = 2000
_PATIENCE = 4
_PENALTY = 4  # added to each leaf's curvature
_LEAST_GAIN = 2e-4  # of the loss
_ROWS_A_TREE = 10_000


def boost(
    data: Binned,
    target: Targets,
    weights: Floats | None,
    labels: int,
    fold: Ints,
    directions: Ints,
) -> Floats:
    """One model for each fold, blind to it. Gives (folds, all rows of `data`, labels or 1).

    `data` is coarse, and its first `len(target)` rows are learned from. Rounds stop when the folds
    stop gaining.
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

    depth, rate = (3, _RATES[0]) if count < _FEW_ROWS else (6, _RATES[1])
    bag_share = min(0.6 if count > 200 else 1, _ROWS_A_TREE * scarcity(target, labels) / count)
    random, slots = np.random.default_rng(0), Slots.of(data, directions, count)
    used = np.repeat(learns_from * weight, outputs, axis=0)  # (trees, rows)
    favourite = None
    penalty = _PENALTY * min(count / 1000, 1)
    own_place = (fold * outputs + np.arange(outputs)[:, None]) * count + np.arange(count)
    best_scores, best_loss, rounds_without_gain = scores.copy(), np.inf, 0
    for _ in range(_MOST_ROUNDS):
        predicted = _link(scores[:, :, :count], labels)
        out_of_fold = predicted.take(own_place)
        loss = float(weight @ _losses(out_of_fold, truth, labels))
        has_gained = loss < best_loss and loss <= best_loss * (1 - _LEAST_GAIN)
        rounds_without_gain = 0 if has_gained else rounds_without_gain + 1
        if loss < best_loss:
            best_scores[:], best_loss = scores, loss
        if rounds_without_gain > _PATIENCE:
            break
        slopes = (truth - predicted).reshape(used.shape) * used
        curvatures = (predicted * (1 - predicted)).reshape(used.shape) * used if labels else used
        bag = _bag(np.flatnonzero(random.random(count) < bag_share), used, slopes, curvatures)
        offered = _offered_columns(len(slots.of_row), favourite, random)
        trees = grow_oblivious(slots, offered, bag, len(used), depth, penalty)
        favourite = trees.columns[0, 0]
        for tree, own_scores in enumerate(scores.reshape(len(used), -1)):
            leaf, shared = trees.leaves(slots, tree), trees.shared_leaf[tree]
            # A Newton step, from all of the model's rows.
            slope, curvature = (
                sum_by(shared, sum_by(leaf[:count], each[tree], len(shared)))[shared]
                for each in (slopes, curvatures)
            )
            step = slope / (curvature + penalty)
            own_scores += (rate * (np.clip(step, -4, 4) if labels else step)).take(leaf)
    predicted = _link(best_scores, labels)
    if labels == 2:
        predicted = np.concatenate([1 - predicted, predicted], axis=1)
    return predicted.transpose(0, 2, 1)


def _bag(drawn: Ints, used: Floats, slopes: Floats, curvatures: Floats) -> Bag:
    tree, at = np.nonzero(used.take(drawn, axis=1))
    rows = drawn.take(at)
    places = tree * used.shape[1] + rows
    return Bag(rows, tree, slopes.take(places), curvatures.take(places))


def _offered_columns(count: int, favourite: int | None, random: np.random.Generator) -> Ints:
    """Half of them. The last round's first stays, as other columns often act through it."""
    rank = random.random(count) - (np.arange(count) == favourite)
    return np.sort(rank.argsort()[: (count + 1) // 2 if count > 4 else count])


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
    if not labels:
        return scores
    shares = np.negative(scores)  # then in place, as this runs on every row in every round
    np.exp(shares, out=shares)
    shares += 1
    return np.reciprocal(shares, out=shares)


def _losses(predicted: Floats, truth: Floats, labels: int) -> Floats:
    if not labels:
        return np.asarray((predicted[0] - truth[0]) ** 2)
    right = (predicted * truth).sum(axis=0) if labels > 2 else np.abs(1 - truth[0] - predicted[0])
    return np.asarray(-np.log(right + 1e-15))
