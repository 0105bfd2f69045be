"""The estimates of an `auto` tree: in order, true to their rows, and consistent up the tree."""

import numpy as np

from whytree.learn.distill.candidates import Prior
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.learn.refine.monotone import inherited_limits, ordered_pairs, pooled
from whytree.learn.refine.refitting import refitted
from whytree.model.intervals import wilson_limits
from whytree.model.types import Bools, Floats, Ints

# Narrower than Wilson's 99% (2.58), so that a risk is inside the exact 99% interval as well.
_STANDARD_ERRORS = 2.2


def settled(
    tree: NodeArrays, prior: Prior, problem: Problem, rows: Ints, directions: Ints
) -> tuple[NodeArrays, Floats]:
    """The tree without the questions that its estimates cannot justify, and those estimates."""
    while True:
        estimate = prior.updated(tree.value, tree.rows)
        if problem.labels == 2:
            pairs = ordered_pairs(tree, problem.data, directions)
            limits = RiskLimits(tree.value[:, 1], tree.rows, pairs)
            if len(conflicted := limits.conflicted):
                smallest = int(conflicted[tree.rows[conflicted].argmin()])
                tree, stays = tree.without_leaf(smallest)
                tree, prior = refitted(tree, problem, rows), prior.of(stays)
                continue
            risks = limits.nearest(estimate[:, 1], tree.weight)
            estimate = np.column_stack([1 - risks, risks])
        matters = _questions_that_matter(tree, estimate)
        if (matters == tree.is_split).all():
            return tree, _with_parents_as_means(tree, estimate)
        tree, prior = tree.cut(matters), prior.of(tree.survivors(matters))


class RiskLimits:
    """The risks that leaves may have, by their own rows and by the order of the directions.

    Say leaf A may not be riskier than leaf B, and their rows allow 30-70% and 10-40%. Then B
    inherits A's floor and A inherits B's ceiling, and both lie in 30-40%. Had B's rows allowed
    only 10-20%, each floor would be above its ceiling, and both leaves would be `conflicted`.
    """

    def __init__(self, observed: Floats, rows: Floats, pairs: tuple[Ints, Ints]) -> None:
        self.pairs = pairs
        self.own_floor, self.own_ceiling = wilson_limits(observed, rows, _STANDARD_ERRORS)
        self.floor, self.ceiling = inherited_limits(self.own_floor, self.own_ceiling, *pairs)
        # Leaves that only lie between two conflicted ones are not to blame.
        is_conflicted = (self.own_floor > self.ceiling) | (self.floor > self.own_ceiling)
        self.conflicted = np.flatnonzero(is_conflicted)

    def nearest(self, risks: Floats, weights: Floats) -> Floats:
        in_order = pooled(np.clip(risks, self.own_floor, self.own_ceiling), weights, *self.pairs)
        return np.clip(in_order, self.floor, self.ceiling)


def _questions_that_matter(tree: NodeArrays, estimate: Floats) -> Bools:
    """A question is idle if pooling left every leaf below it with the same estimate."""
    least, most = estimate.copy(), estimate.copy()
    for nodes in reversed(tree.generations):
        lefts, rights = nodes[::2], nodes[1::2]
        least[tree.parent[lefts]] = np.minimum(least[lefts], least[rights])
        most[tree.parent[lefts]] = np.maximum(most[lefts], most[rights])
    return np.asarray((least < most).any(axis=1))


def _with_parents_as_means(tree: NodeArrays, estimate: Floats) -> Floats:
    means = tree.totals(estimate * tree.weight[:, None]) / tree.totals(tree.weight)[:, None]
    return np.where(tree.is_split[:, None], means, estimate)
