"""Fitting the bins' effects to the real rows, and making whole points of them."""

from collections.abc import Sequence

import numpy as np

from whytree.learn.scorecard.bins import Characteristic
from whytree.learn.scorecard.cells import Cells
from whytree.model.scale import WIDEST_RANGE, Scale, risks_of
from whytree.model.types import Floats, Ints, Targets

# A bin leans on the effect that it came with as on about 100 rows, of which a fifth are adverse.
_PRIOR_WEIGHT = 16.0
_MOST_ROUNDS = 25
_SETTLED, _SMALL_MOVE, _LARGEST_MOVE = 2e-3, 0.3, 2.0  # of a row's log odds in one round
_SHIFTS = np.linspace(-0.5, 0.5, 41)[:-1, None]


def bin_cells(card: Sequence[Characteristic], bins: Sequence[Ints], rows: int) -> Cells:
    """The first cell holds every row, and carries the constant."""
    sizes = [1, *(len(each.bins) for each in card)]
    return Cells(np.array([np.zeros(rows, np.int16), *bins]), [0] * len(sizes), sizes)


def fitted_effects(
    card: Sequence[Characteristic], cells: Cells, target: Targets, weights: Floats
) -> Floats:
    """By cell: logistic regression by Newton's method, with each direction and order kept."""
    prior = np.array([0, *(each.effect for one in card for each in one.bins)])
    mean = (weights @ target + 0.5) / (weights.sum() + 1)
    prior[0] = np.log(mean / (1 - mean)) - prior @ cells.sums(weights) / weights.sum()
    precision, pairs = 1e-3 * np.eye(cells.count), []
    for one, span in zip(card, cells.spans[1:], strict=True):
        precision[span.cells, span.cells] += _PRIOR_WEIGHT * (np.eye(span.size) - 1 / span.size)
        pairs += [(span.start + low, span.start + high) for low, high in one.ordered_pairs()]
    effects, log_odds, moved = prior, cells.totals(prior), np.inf
    one_fold = np.zeros(len(target), np.intp)
    for _ in range(_MOST_ROUNDS):
        risks = risks_of(log_odds)
        if moved > _SMALL_MOVE:  # else the curvature, which costs most, has hardly changed
            variances = weights * risks * (1 - risks)
            curvature = cells.by_fold(variances, variances, one_fold)[0].curvature + precision
        slope = cells.sums(weights * (target - risks)) - precision @ (effects - prior)
        best = _best_in_order(curvature, curvature @ effects + slope, pairs)
        move = cells.totals(best - effects)
        if (moved := float(np.abs(move).max())) < _SETTLED:
            break
        share = min(_LARGEST_MOVE / moved, 1)
        effects, log_odds = effects + share * (best - effects), log_odds + share * move
    return best


def _best_in_order(curvature: Floats, pull: Floats, pairs: list[tuple[int, int]]) -> Floats:
    """While a pair is out of order, the worst is tied together and all are solved again."""
    lower, upper = np.array(pairs, np.intp).reshape(-1, 2).T
    group = np.arange(len(pull))
    while True:
        members = (group[:, None] == np.unique(group)).astype(float)
        effects = members @ np.linalg.solve(members.T @ curvature @ members, pull @ members)
        excess = effects[lower] - effects[upper]
        if excess.max(initial=0) <= 0:
            return np.asarray(effects)
        worst = excess.argmax()
        group[group == group[upper[worst]]] = group[lower[worst]]


def whole_points(effects: Floats, cells: Cells, weights: Floats, scale: Scale) -> Ints:
    """By cell. Every tree's worst bin gets about the same, and the first cell what is left over.

    Adding the same to all of a tree's points changes nothing if the constant takes it back. So each
    tree is shifted to where rounding does least harm: 10.4 and 20.5 become 10 and 20, not 21.
    """
    shares = cells.sums(weights) / weights.sum()
    exact = -effects * scale.points_a_log_odd
    points, constant = np.zeros(cells.count, np.intp), float(scale.scores(effects[:1])[0])
    for span in cells.spans[1:]:
        own, share = exact[span.cells], shares[span.cells]
        constant += own.min()
        own = np.minimum(own - own.min(), WIDEST_RANGE - 2)
        errors = np.floor(own + _SHIFTS + 0.5) - own
        mean = errors @ share
        left_over = constant - mean
        harm = (errors - mean[:, None]) ** 2 @ share + (left_over - left_over.round()) ** 2
        best = int(harm.round(9).argmin())
        points[span.cells], constant = (own + errors[best]).round(), left_over[best]
    points[0], trees = round(constant), cells.spans[1:]
    for at, span in enumerate(trees):
        points[span.cells] += (round(constant) + len(trees) - 1 - at) // len(trees)
        points[0] = 0
    return points
