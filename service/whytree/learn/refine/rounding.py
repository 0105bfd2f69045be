"""Thresholds that a person would write, wherever the rows cannot tell the difference.

Questions that share a threshold move together, and none passes another on the same feature.
Otherwise leaves that were apart would overlap by a sliver, and have to be in order.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whytree.learn.distill.candidates import least_real_rows
from whytree.learn.distill.transfer import TransferSet
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.refine.estimates import RiskLimits
from whytree.learn.refine.monotone import ordered_pairs
from whytree.model.arrays import sum_by
from whytree.model.types import Bools, Floats, Ints

NOISE = 2.0  # in log-likelihood: the usual margin within which two fits count as equal
SLIVER = 0.0005  # of all that the tree gains, for large files, where noise is next to nothing
LEAST_KEPT = 0.7  # of each leaf's rows, so that it still stands for the same applicants


def rounded(
    tree: NodeArrays, estimate: Floats, directions: Ints, transfer: TransferSet
) -> NodeArrays:
    """From the root down, each threshold moves to the roundest number that costs only noise.

    For 40.348 it tries 40 and 50, then 40 and 45, then 40 and 41, then 40 and 40.5, and so on.
    The rows that change sides are walked to their new leaves, and the first try that leaves them
    about as well predicted wins. A sharp limit, such as a score of 553, fails every rounder try.
    """
    rounder, problem = _Rounder(tree, estimate, directions, transfer), transfer.problem
    for node in np.flatnonzero(tree.is_split & (tree.threshold < np.inf)).tolist():
        is_settled = rounder.tree.threshold[node] != tree.threshold[node]
        if problem.features[tree.feature[node]].type == "number" and not is_settled:
            rounder.round(tree.feature[node], tree.threshold[node])
    return rounder.tree


def round_neighbours(threshold: float) -> Iterator[tuple[float, float]]:
    """The multiples on each side, of ever finer steps, until the threshold is one itself."""
    if not threshold:
        return
    coarsest = -math.floor(math.log10(abs(threshold)))
    for digits in range(coarsest, min(coarsest + 15, 300)):
        unit = 10.0**-digits
        for step in (unit, unit / 2):
            below = math.floor(threshold / step) * step
            neighbours = round(below, digits + 1), round(below + step, digits + 1)
            if threshold in neighbours:
                return
            yield neighbours


class _Rounder:
    """Holds the leaf of each row while the thresholds of `tree` move."""

    def __init__(
        self, tree: NodeArrays, estimate: Floats, directions: Ints, transfer: TransferSet
    ) -> None:
        problem, rows, least = transfer.problem, transfer.sampled_rows, least_real_rows(transfer)
        self.tree, self.estimate, self.problem, self.rows = tree, estimate, problem, rows
        self.leaf = tree.leaves(problem.data, rows)
        self.target = problem.target[rows]
        weights = problem.weights_of(rows)
        self.weights = weights / weights.mean()
        sizes = np.bincount(self.leaf, minlength=len(tree))
        self.least_sizes = np.minimum(sizes, np.maximum(LEAST_KEPT * sizes, least))
        self.pairs = ordered_pairs(tree, problem.data, directions)
        self.rows_per_sampled = len(transfer.rows) / len(rows)
        self.conflicts = self._conflicts(self.leaf)
        everyone = np.arange(len(rows))
        loss = self._losses(everyone, self.leaf).sum()
        gain = self._losses(everyone, np.zeros_like(self.leaf)).sum() - loss
        # Squared errors become log-likelihoods when they are divided by twice their mean.
        noise = NOISE if problem.labels else NOISE * 2 * loss / len(rows)
        self.allowance = max(noise, SLIVER * gain)

    def _losses(self, at: Ints, leaf: Ints) -> Floats:
        if self.problem.labels:
            given = self.estimate[leaf, self.target[at]]
            return np.asarray(-self.weights[at] * np.log(given + 1e-9))
        return np.asarray(self.weights[at] * (self.estimate[leaf, 0] - self.target[at]) ** 2)

    def _conflicts(self, leaf: Ints) -> int:
        """The leaves whose rows would rule out the order of the directions."""
        if not len(self.pairs[0]):
            return 0
        rows, weight, adverse = (
            sum_by(leaf, values, len(self.tree))
            for values in (None, self.weights, self.weights * self.target)
        )
        observed = np.minimum(adverse / np.maximum(weight, 1e-300), 1)
        rows = np.maximum(rows, 1) * self.rows_per_sampled
        return len(RiskLimits(observed, rows, self.pairs).conflicted)

    def _keeps_the_leaves(self, leaf: Ints) -> bool:
        sizes = np.bincount(leaf, minlength=len(self.tree))
        return bool((sizes >= self.least_sizes).all()) and self._conflicts(leaf) <= self.conflicts

    def _moved(self, nodes: Bools, threshold: float) -> NodeArrays:
        return replace(self.tree, threshold=np.where(nodes, threshold, self.tree.threshold))

    def round(self, feature: int, threshold: float) -> None:
        tree, data = self.tree, self.problem.data
        if not (tries := list(round_neighbours(float(threshold)))):
            return
        asks_feature = tree.is_split & (tree.feature == feature)
        nodes, others = asks_feature & (tree.threshold == threshold), tree.threshold[asks_feature]
        low = others[others < threshold].max(initial=tries[0][0])
        high = others[others > threshold].min(initial=tries[0][1])
        amounts = data.values[data.places[feature], self.rows]
        # No other threshold lies between, so every try that passes a row gives it the same leaf.
        new_leaf = self.leaf.copy()
        for end in (low, high):
            passed = (amounts < end) != (amounts < threshold)
            new_leaf[passed] = self._moved(nodes, end).leaves(data, self.rows[passed])
        movers = np.flatnonzero(new_leaf != self.leaf)
        costs = self._losses(movers, new_leaf[movers]) - self._losses(movers, self.leaf[movers])
        for neighbours in tries:
            options: list[tuple[float, float, Ints]] = []
            for candidate in neighbours:
                is_passed = (amounts[movers] < candidate) != (amounts[movers] < threshold)
                if low <= candidate <= high and (cost := costs[is_passed].sum()) <= self.allowance:
                    leaf = self.leaf.copy()
                    leaf[movers[is_passed]] = new_leaf[movers[is_passed]]
                    if self._keeps_the_leaves(leaf):
                        options.append((cost, candidate, leaf))
            if options:
                _, candidate, self.leaf = min(options, key=lambda option: option[:2])
                self.tree = self._moved(nodes, candidate)
                return
