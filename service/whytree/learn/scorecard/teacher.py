"""The scorecard's teacher: a smooth sum of effects on the log odds, with one for every cell.

Boosting would take longer than all the rest, and a sum cannot use its interactions. So this is
logistic regression with a prior: an amount's effect is a slope and a random walk, and each level's
stands alone. How far a feature's effects may stray from 0 is learned from the rows.
"""

from dataclasses import dataclass

import numpy as np

from whytree.learn.scorecard.cells import Cells, Quadratic, Span
from whytree.model.scale import risks_of
from whytree.model.types import Floats, Ints, Targets

# Prior variances, in log odds. Accuracy hardly moves if any of them is three times as large.
_WALK, _LEVEL, _SHARED = 0.5, 0.3, 10.0
_SCALES = np.geomspace(0.01, 100, 13)
_SPREAD_OF_SCALES = 1.5  # of their logarithm
_MOST_ROUNDS = 8
_SETTLED = 0.002  # the gain in log-likelihood that is left, by row
_LARGEST_MOVE = 4.0  # of a row's log odds in one round


@dataclass(frozen=True)
class Teacher:
    precision: Floats  # of the prior
    folds: list[Quadratic]
    whole: Quadratic

    def effects(self, rows: Quadratic) -> Floats:
        return np.asarray(np.linalg.solve(rows.curvature + self.precision, rows.pull))


def teach(cells: Cells, target: Targets, weights: Floats, fold: Ints) -> Teacher:
    """Newton's method, with the prior's scales chosen anew in each round."""
    rows, mean = cells.sums(weights), (weights @ target + 0.5) / (weights.sum() + 1)
    shapes = [_prior_shape(span, rows[span.cells]) for span in cells.spans]
    effects = np.full(cells.count, np.log(mean / (1 - mean)) / len(shapes))
    log_odds, precision = cells.totals(effects), np.zeros((cells.count, cells.count))
    for round_ in range(_MOST_ROUNDS):
        risks = risks_of(log_odds)
        curvature = weights * risks * (1 - risks)
        folds = cells.by_fold(curvature, curvature * log_odds + weights * (target - risks), fold)
        whole = sum(folds[1:], folds[0])
        unexplained = whole.pull - whole.curvature @ effects
        for span, shape in zip(cells.spans, shapes, strict=True):
            own, weight = span.cells, whole.curvature.diagonal()[span.cells]
            prior = _scaled(shape, span, weight, unexplained[own] + weight * effects[own])
            precision[own, own] = np.linalg.inv(prior + _SHARED)
        teacher = Teacher(precision, folds, whole)
        step = teacher.effects(whole) - effects
        move = cells.totals(step)
        if round_ and curvature @ move**2 < _SETTLED * curvature.sum():
            break
        share = min(_LARGEST_MOVE / max(np.quantile(np.abs(move), 0.999), 1e-9), 1)
        effects, log_odds = effects + share * step, log_odds + share * move
    return teacher


def _prior_shape(span: Span, rows: Floats) -> Floats:
    """The covariance of a feature's effects."""
    shape = _LEVEL * np.eye(span.size)
    if count := span.amounts:
        shares = rows[:count] / max(rows[:count].sum(), 1e-9)
        # Mostly by rank; but the rare, high values of a count must not all fall on one spot.
        place = 0.7 * (shares.cumsum() - shares / 2) + 0.3 * (np.arange(count) + 0.5) / count
        curve = np.outer(place, place) + _WALK * np.minimum.outer(place, place)
        centred = np.eye(count) - shares
        shape[:count, :count] = centred @ curve @ centred.T + 1e-5 * np.eye(count)
    return shape


def _scaled(shape: Floats, span: Span, weight: Floats, pull: Floats) -> Floats:
    """Its amounts, and its levels, each at the scale under which the rows are likeliest."""
    pull, scaled = pull - weight * pull.sum() / max(weight.sum(), 1e-300), shape.copy()
    for part in (slice(span.amounts), slice(span.amounts, None)):
        if (root := np.sqrt(weight[part])).any():
            signal, directions = np.linalg.eigh(root[:, None] * shape[part, part] * root)
            seen = (directions.T @ (pull[part] / np.maximum(root, 1e-9))) ** 2
            variance = 1 + np.outer(_SCALES, np.maximum(signal, 0))
            surprise = (np.log(variance) + seen / variance).sum(axis=1)
            scaled[part, part] *= _SCALES[
                (surprise + (np.log(_SCALES) / _SPREAD_OF_SCALES) ** 2).argmin()
            ]
    return scaled
