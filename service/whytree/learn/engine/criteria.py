"""What a task must tell the grower: what to add up, a cut's gain, and a bound on gains in a bin.

*Sums* have their channels on the first axis. A *gain* is the fall in weight times impurity. Each
gain is convex in the left side's sums, so over a region of sums it is greatest at a corner.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from whytree.learn.engine.samples import Sample
from whytree.model.types import Bools, Floats, Ints
from whytree.parallel import map_threads

TIE = 1e-12  # gains this close, as a share of the node's impurity, are tied
_TINY = 1e-200


@dataclass(frozen=True)
class NodeStats:
    """Arrays by node. `value` is (nodes, labels) of shares, or (nodes, 1) of means."""

    rows: Floats
    weight: Floats
    value: Floats
    impurity: Floats


@dataclass(frozen=True)
class Addends:
    """What each row adds to a histogram: every plane, in the layer of its label."""

    layer: Ints | None
    planes: list[Floats | None]  # None counts rows

    def cells(self, cell: Ints, cells: int) -> Ints:
        """Each row's place among (layers, cells)."""
        return cell if self.layer is None else self.layer * np.intp(cells) + cell


class Criterion(ABC):
    layers = 1
    # Whole counts subtract exactly, so a sibling's histogram can come from its parent's.
    counts_only = False
    # Whether ordering levels by their mean is sure to contain the best subset.
    has_one_ordering = True

    def tally(self, addends: Addends, cell: Ints, cells: int) -> Floats:
        """Sums by cell, as (channels, cells)."""
        key = addends.cells(cell, cells)
        planes = [np.bincount(key, plane, self.layers * cells) for plane in addends.planes]
        sums: Floats = np.array(planes, dtype=None)
        return self.channels(sums.reshape(len(planes), self.layers, cells))

    @abstractmethod
    def describe(self, pieces: list[Sample], nodes: int) -> NodeStats:
        """Rows whose node is `nodes` are finished, and are ignored."""

    @abstractmethod
    def addends(self, sample: Sample, stats: NodeStats, for_bounds: bool) -> Addends: ...

    @abstractmethod
    def channels(self, planes: Floats) -> Floats:
        """From (planes, layers, ...) to (channels, ...)."""

    @abstractmethod
    def rows(self, sums: Floats) -> Floats: ...

    @abstractmethod
    def means(self, sums: Floats) -> Floats:
        """Orderings to try on the first axis. The last is the one that directions speak of."""

    @abstractmethod
    def gain(self, left: Floats, total: Floats) -> Floats: ...

    @abstractmethod
    def bound(self, before: Floats, inside: Floats, total: Floats) -> Floats:
        """With the gains at a bin's two edges, an upper bound on every cut inside it."""

    @abstractmethod
    def tolerance(self, stats: NodeStats) -> Floats: ...

    def agrees(self, left: Floats, total: Floats, direction: Ints) -> Bools:
        """Whether the mean moves from left to right as `direction` (1, -1 or 0) allows."""
        rise = self.means(total)[-1] - self.means(left)[-1]
        return np.asarray(rise * direction >= 0)


class _Labels(Criterion):
    """Channels: the weight of each label, then the row count if rows are weighted."""

    def __init__(self, labels: int, weighted: bool) -> None:
        self.layers = labels
        self.counts_only = not weighted
        self.has_one_ordering = labels == 2

    @abstractmethod
    def impurity(self, shares: Floats) -> Floats: ...

    @abstractmethod
    def _term(self, label: Floats, side: Floats, label_total: Floats, weight: Floats) -> Floats:
        """One label's part of the gain: never negative, and convex in (`label`, `side`)."""

    def describe(self, pieces: list[Sample], nodes: int) -> NodeStats:
        parts = map_threads(lambda p: self.tally(self._addends(p), p.node, nodes + 1), pieces)
        sums = np.asarray(sum(parts), float)[:, :nodes]
        weight = sums[: self.layers].sum(axis=0)
        shares = sums[: self.layers] / weight
        return NodeStats(self.rows(sums), weight, shares.T, self.impurity(shares))

    def _addends(self, sample: Sample) -> Addends:
        return Addends(sample.target, [None] if self.counts_only else [sample.weights, None])

    def addends(self, sample: Sample, stats: NodeStats, for_bounds: bool) -> Addends:
        return self._addends(sample)

    def channels(self, planes: Floats) -> Floats:
        if self.counts_only:
            return np.asarray(planes[0])
        return np.concatenate([planes[0], planes[1].sum(axis=0, keepdims=True)])

    def _weight(self, sums: Floats) -> Floats:
        return np.asarray(
            sums[0] + sums[1] if self.layers == 2 else sums[: self.layers].sum(axis=0)
        )

    def rows(self, sums: Floats) -> Floats:
        return self._weight(sums) if self.counts_only else sums[-1]

    def means(self, sums: Floats) -> Floats:
        first = 1 if self.layers == 2 else 0
        return sums[first : self.layers] / (self._weight(sums) + _TINY)

    def _gain(self, labels: Floats, side: Floats, total: Floats) -> Floats:
        terms = self._term(labels, side, total[: self.layers], self._weight(total))
        return np.asarray(terms.sum(axis=0))

    def gain(self, left: Floats, total: Floats) -> Floats:
        return self._gain(left[: self.layers], self._weight(left), total)

    def bound(self, before: Floats, inside: Floats, total: Floats) -> Floats:
        labels, added = before[: self.layers], inside[: self.layers]
        side = self._weight(before)
        if self.layers == 2:
            return np.maximum(*self._two_corners(labels, added, side, total))
        # All 2^labels corners are too many, so each label's term is bounded alone.
        after, whole = labels + added, side + self._weight(inside)
        corners = [(labels, side), (after, side + added), (labels, whole - added), (after, whole)]
        label_totals, weight = total[: self.layers], self._weight(total)
        terms = [self._term(label, size, label_totals, weight) for label, size in corners]
        return np.asarray(np.maximum.reduce(terms).sum(axis=0))

    def _two_corners(
        self, labels: Floats, added: Floats, side: Floats, total: Floats
    ) -> tuple[Floats, Floats]:
        return (
            self._gain(np.stack([labels[0] + added[0], labels[1]]), side + added[0], total),
            self._gain(np.stack([labels[0], labels[1] + added[1]]), side + added[1], total),
        )

    def tolerance(self, stats: NodeStats) -> Floats:
        return stats.weight * (TIE * stats.impurity + 1e-13)


class Gini(_Labels):
    def impurity(self, shares: Floats) -> Floats:
        return np.asarray((shares * (1 - shares)).sum(axis=0))

    def _term(self, label: Floats, side: Floats, label_total: Floats, weight: Floats) -> Floats:
        return _between_squares(label, side, label_total, weight)

    # With two labels both terms are equal, so one is enough.
    def _gain(self, labels: Floats, side: Floats, total: Floats) -> Floats:
        if self.layers > 2:
            return super()._gain(labels, side, total)
        return _between_squares(labels[1], side, total[1], total[0] + total[1], 2)

    def _two_corners(
        self, labels: Floats, added: Floats, side: Floats, total: Floats
    ) -> tuple[Floats, Floats]:
        weight = total[0] + total[1]
        return (
            _between_squares(labels[1], side + added[0], total[1], weight, 2),
            _between_squares(labels[0], side + added[1], total[0], weight, 2),
        )


class Entropy(_Labels):
    def impurity(self, shares: Floats) -> Floats:
        return np.asarray(np.abs(_times_log(shares, shares).sum(axis=0)))

    def _term(self, label: Floats, side: Floats, label_total: Floats, weight: Floats) -> Floats:
        other = np.maximum(label_total - label, 0)
        return (
            _times_log(label, label / (side + _TINY))
            + _times_log(other, other / np.maximum(weight - side, other + _TINY))
            - _times_log(label_total, label_total / weight)
        )


class SquaredError(Criterion):
    """Channels: rows, then weight if rows are weighted, residual, and for bounds its square.

    Residuals are taken from each node's own mean, so precision does not depend on other nodes.
    """

    def __init__(self, weighted: bool) -> None:
        self._weight = int(weighted)
        self._residual = self._weight + 1

    def describe(self, pieces: list[Sample], nodes: int) -> NodeStats:
        def sums_around(centre: Floats, squares: bool) -> Floats:
            parts = [
                self.tally(self._addends(piece, centre, squares), piece.node, nodes + 1)
                for piece in pieces
            ]
            return np.asarray(sum(parts))[:, :nodes]

        # Centring on one of the node's own targets makes a constant node exactly pure.
        centre = np.zeros(nodes + 1)
        for piece in pieces:
            centre[piece.node] = piece.target
        sums = sums_around(centre, squares=True)
        weight = sums[self._weight]
        shift = sums[self._residual] / weight
        mean, spread = centre[:nodes] + shift, sums[-1] / weight - shift**2
        if (spread < 1e-3 * shift**2).any():  # an outlier was the centre, and digits were lost
            sums = sums_around(mean, squares=True)
            mean, spread = mean + sums[self._residual] / weight, sums[-1] / weight
        return NodeStats(sums[0], weight, mean[:, None], spread)

    def _addends(self, sample: Sample, centre: Floats, squares: bool) -> Addends:
        residual = sample.target - centre.take(sample.node, mode="clip")
        weighted = residual if sample.weights is None else residual * sample.weights
        planes = [None, weighted] if sample.weights is None else [None, sample.weights, weighted]
        return Addends(None, [*planes, weighted * residual] if squares else planes)

    def addends(self, sample: Sample, stats: NodeStats, for_bounds: bool) -> Addends:
        return self._addends(sample, stats.value[:, 0], for_bounds)

    def channels(self, planes: Floats) -> Floats:
        return planes[:, 0]

    def rows(self, sums: Floats) -> Floats:
        return np.asarray(sums[0])

    def means(self, sums: Floats) -> Floats:
        return np.asarray((sums[self._residual] / (sums[self._weight] + _TINY))[None])

    def gain(self, left: Floats, total: Floats) -> Floats:
        residual, weight = self._residual, self._weight
        return _between_squares(left[residual], left[weight], total[residual], total[weight])

    def bound(self, before: Floats, inside: Floats, total: Floats) -> Floats:
        residual, weight = self._residual, self._weight
        # By Cauchy-Schwarz, a running sum strays at most this far from a straight line.
        spread = inside[-1] * inside[weight] * (1 + 1e-9) - inside[residual] ** 2
        stray = 0.5 * np.sqrt(np.maximum(spread, 0))
        mean = total[residual] / total[weight]
        ends = []
        for sums in (before, before + inside):
            furthest = np.abs(sums[residual] - mean * sums[weight]) + stray
            ends.append(_between_squares(furthest, sums[weight], np.zeros(1), total[weight]))
        return np.maximum(*ends)

    def tolerance(self, stats: NodeStats) -> Floats:
        return TIE * stats.weight * stats.impurity


def make_criterion(name: str, labels: int, weighted: bool) -> Criterion:
    if name == "squared_error":
        return SquaredError(weighted)
    return {"gini": Gini, "entropy": Entropy}[name](labels, weighted)


def _between_squares(
    part: Floats, side: Floats, total: Floats, weight: Floats, times: int = 1
) -> Floats:
    """The fall in squared error when rows of weight `side`, which sum to `part`, are split off."""
    excess = part - side * (total / weight)
    excess *= excess
    sizes = weight - side
    sizes *= side
    np.maximum(sizes, weight * weight * 1e-18, out=sizes)
    excess /= sizes
    excess *= times * weight
    return excess


def _times_log(factor: Floats, ratio: Floats) -> Floats:
    return factor * np.log2(ratio + _TINY)
