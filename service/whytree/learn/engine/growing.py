"""The one grower. It splits all nodes of one depth at a time, in any number of trees."""

from dataclasses import dataclass, fields

import numpy as np

from whytree.learn.engine.binning import Binned, power_of_two
from whytree.learn.engine.criteria import Addends, Criterion, NodeStats
from whytree.learn.engine.histograms import Slots
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.splitting import ABSENT, RIGHT, BlockSearch, Search, Splits, first_best
from whytree.learn.engine.trees import PIECE_ROWS, NodeArrays, Step
from whytree.learn.refine.pruning import best_first
from whytree.model.nodes import MAX_DEPTH
from whytree.model.types import Bools, Floats, Ints
from whytree.parallel import map_threads

_FRONTIER_CELLS = 1 << 23  # a frontier with more histogram cells than this is split in halves


@dataclass(frozen=True)
class Limits:
    max_depth: int = MAX_DEPTH
    max_leaves: int | None = None
    min_leaf_rows: int = 1
    directions: Ints | None = None  # by feature: 1 if the mean may only rise, -1 fall, 0 free
    thorough: bool = False  # try every subset of few levels, as a leaf size limit may need
    level_price: float = 0.0  # handicaps subsets of many categories, which fit noise easily
    feature_share: float = 1.0  # each node sees a random share of the features


@dataclass
class _Frontier:
    """Nodes of one depth. Rows name them by position; one past the last means finished."""

    ids: Ints
    tree: Ints
    depth: int
    stats: NodeStats
    least_gain: Floats  # the least gain on the way here
    pieces: list[Sample]
    parents: list[tuple[int, Floats]] | None = None  # by block: bins and histogram of each pair


def grow(data: Binned, criterion: Criterion, sample: Sample, limits: Limits) -> NodeArrays:
    """One tree for each value of `sample.node`. Thresholds are the least amount that went right."""
    grown = _Grower(data, criterion, limits).grow(sample)
    return grown if limits.max_leaves is None else best_first(grown, limits.max_leaves)


class _Grower:
    def __init__(self, data: Binned, criterion: Criterion, limits: Limits) -> None:
        self.data, self.criterion, self.limits = data, criterion, limits
        self.random = np.random.default_rng(0) if limits.feature_share < 1 else None
        self.level_slots = data.level_slots
        self.nodes: list[tuple[Ints, Ints, Ints, Floats, Floats, Floats, Floats]] = []
        self.splits: list[tuple[Ints, Ints, Ints, Floats, Floats, Floats, Bools]] = []
        self.count = 0
        self.strengths, self.strength_trees = np.zeros(0), np.zeros(0, np.intp)

    def grow(self, sample: Sample) -> NodeArrays:
        trees = int(sample.node.max()) + 1
        roots, pieces = np.arange(trees), sample.pieces(PIECE_ROWS)
        waiting = [self._new_frontier(np.full(trees, -1), roots, 0, np.full(trees, np.inf), pieces)]
        while waiting:
            frontier = waiting.pop()
            if frontier.depth < self.limits.max_depth and (is_open := self._open(frontier)).any():
                waiting += self._advance(frontier, is_open)
        nodes = [np.concatenate(part) for part in zip(*self.nodes, strict=True)]
        splits = [
            np.full(self.count, -1),
            np.zeros(self.count, np.intp),
            *np.zeros((3, self.count)),
            np.zeros((self.count, self.level_slots), bool),
        ]
        for ids, *found in self.splits:
            for into, part in zip(splits, found, strict=True):
                into[ids] = part
        return NodeArrays(*nodes, *splits)

    def _new_frontier(
        self,
        parent: Ints,
        tree: Ints,
        depth: int,
        least_gain: Floats,
        pieces: list[Sample],
    ) -> _Frontier:
        stats = self.criterion.describe(pieces, len(parent))
        depths = np.full(len(parent), depth)
        self.nodes.append(
            (parent, tree, depths, stats.rows, stats.weight, stats.value, stats.impurity)
        )
        self.count += len(parent)
        ids = np.arange(self.count - len(parent), self.count)
        return _Frontier(ids, tree, depth, stats, least_gain, pieces)

    def _open(self, frontier: _Frontier) -> Bools:
        stats, most = frontier.stats, self.limits.max_leaves
        is_open = (stats.rows >= 2 * self.limits.min_leaf_rows) & (stats.impurity > 0)
        if most is not None and len(self.strengths) >= most - 1:
            # Best-first growth reaches a node only after every split with a stronger way to it.
            for tree in np.unique(frontier.tree):
                strengths = np.sort(self.strengths[self.strength_trees == tree])
                if len(strengths) >= most - 1:
                    is_open &= (frontier.tree != tree) | (
                        frontier.least_gain >= strengths[1 - most]
                    )
        return is_open

    def _advance(self, frontier: _Frontier, is_open: Bools) -> list[_Frontier]:
        open_rows, all_rows = frontier.stats.rows[is_open], sum(map(len, frontier.pieces))
        if open_rows.sum() < 0.6 * all_rows or 2 * len(open_rows) < len(is_open):
            frontier, is_open = _narrowed(frontier, is_open), np.ones(len(open_rows), bool)
        # More bins mean more cells to score, and fewer rows to scan. The balance was measured.
        bins = min(max(power_of_two(0.35 * open_rows.mean() ** 0.75), 2), self.data.width)
        slots = [
            Slots(block, bins if block.fixed_bins is None else block.fixed_bins)
            for block in self.data.blocks
        ]
        cells = sum(each.cost(self.criterion, self.limits.thorough) for each in slots)
        if cells * len(is_open) > _FRONTIER_CELLS and len(open_rows) > 1:
            small = np.zeros(len(is_open), bool)
            small[np.flatnonzero(is_open)[open_rows.argsort()[: len(open_rows) // 2]]] = True
            return [_narrowed(frontier, small), _narrowed(frontier, is_open & ~small)]
        splits, histograms = self._search(frontier, is_open, slots)
        if not len(splits.node):
            return []
        children = self._divide(frontier, splits)
        if self.criterion.counts_only and children.depth < self.limits.max_depth:
            children.parents = [
                (each.bins, histogram.take(splits.node, axis=2))
                for each, histogram in zip(slots, histograms, strict=True)
            ]
        return [children]

    def _search(
        self, frontier: _Frontier, is_open: Bools, slots: list[Slots]
    ) -> tuple[Splits, list[Floats]]:
        criterion, limits, stats, nodes = self.criterion, self.limits, frontier.stats, len(is_open)
        allowed = np.broadcast_to(is_open, (self.data.features, nodes))
        if self.random is not None:
            draws = self.random.random(allowed.shape).argsort(axis=0)
            allowed = allowed & (draws < limits.feature_share * self.data.features)
        search = Search(
            criterion, frontier.pieces, stats, criterion.tolerance(stats), allowed,
            limits.min_leaf_rows, limits.directions, limits.thorough, limits.level_price,
        )  # fmt: skip
        parents = frontier.parents
        if parents and any(had < each.bins for (had, _), each in zip(parents, slots, strict=True)):
            parents = None
        pieces, counted = frontier.pieces, np.arange(nodes)
        if parents:  # count the smaller of two siblings; the other is what remains of the parent
            counted = np.arange(0, nodes, 2) + (stats.rows[1::2] < stats.rows[::2])
            pieces = _rows_of(counted, nodes, pieces)
        for_bounds = any(each.block.mixed for each in slots)

        def prepare(piece: Sample) -> tuple[Sample, Addends]:
            addends = criterion.addends(piece, stats, for_bounds)
            return piece.moved(addends.cells(piece.node, len(counted) + 1)), addends

        addends = map_threads(prepare, pieces)
        cells = sum(map(len, frontier.pieces)) * self.data.features

        def score_edges(block: int) -> tuple[BlockSearch, Floats]:
            histogram = part = slots[block].histogram(criterion, addends, len(counted))
            if parents:
                histogram = np.empty((*part.shape[:2], nodes, part.shape[3]), part.dtype)
                histogram[:, :, counted] = part
                histogram[:, :, counted ^ 1] = slots[block].merged(parents[block][1]) - part
            return BlockSearch(slots[block], histogram, search), histogram

        scored = map_threads(score_edges, range(len(slots)), cells)
        best_edge = np.maximum.reduce([block.best_edge for block, _ in scored])
        floor = np.maximum(best_edge, 0) - search.tolerance
        found = map_threads(lambda pair: pair[0].finish(floor), scored, cells)
        return self._best_of(found, search.tolerance), [histogram for _, histogram in scored]

    def _best_of(self, found: list[Splits], tolerance: Floats) -> Splits:
        node, gain, feature, low, high = (
            np.concatenate([getattr(each, field.name) for each in found])
            for field in fields(Splits)[:-1]
        )
        sides, start = np.full((len(node), self.level_slots), ABSENT, np.int8), 0
        for each in found:
            sides[start : start + len(each.node), : each.sides.shape[1]] = each.sides
            start += len(each.node)
        best = first_best(node, gain, tolerance, (feature,))
        gain = np.where(gain[best] > tolerance[node[best]], gain[best], 0)
        return Splits(node[best], gain, feature[best], low[best], high[best], sides[best])

    def _divide(self, frontier: _Frontier, splits: Splits) -> _Frontier:
        size, at, children = len(frontier.ids) + 1, splits.node, 2 * len(splits.node)
        feature, threshold = np.zeros(size, np.intp), np.full(size, np.inf)
        goes_right, child = np.zeros((size, self.level_slots), bool), np.full(size, children)
        feature[at], threshold[at] = splits.feature, splits.high
        goes_right[at], child[at] = splits.sides == RIGHT, np.arange(0, children, 2)
        step = Step(self.data, feature, threshold, goes_right, child)
        pieces = map_threads(lambda p: p.moved(step(p.row_numbers, p.node)), frontier.pieces)
        least_gain = np.minimum(frontier.least_gain[at], splits.gain)
        if self.limits.max_leaves is not None:
            self.strengths = np.append(self.strengths, least_gain)
            self.strength_trees = np.append(self.strength_trees, frontier.tree[at])
        ids, tree = frontier.ids[at], frontier.tree[at]
        new = self._new_frontier(
            ids.repeat(2), tree.repeat(2), frontier.depth + 1, least_gain.repeat(2), pieces
        )
        # A level that no row of the node had goes with most of the weight.
        right_is_heavier = new.stats.weight[1::2] > new.stats.weight[::2]
        exists = np.arange(self.level_slots) < self.data.level_counts[splits.feature, None]
        absent_right = (splits.sides == ABSENT) & exists & right_is_heavier[:, None]
        self.splits.append(
            (ids, new.ids[::2], splits.feature, splits.gain, splits.low, splits.high,
             goes_right[at] | absent_right)
        )  # fmt: skip
        return new


def _rows_of(chosen: Ints, nodes: int, pieces: list[Sample]) -> list[Sample]:
    """The rows of the chosen nodes, which are renumbered from 0."""
    place = np.full(nodes + 1, -1)
    place[chosen] = np.arange(len(chosen))
    wanted = place >= 0

    def select(piece: Sample) -> Sample:
        kept = piece.take(np.flatnonzero(wanted.take(piece.node)))
        return kept.moved(place.take(kept.node))

    groups: list[list[Sample]] = [[]]
    for piece in map_threads(select, pieces):
        if groups[-1] and sum(map(len, groups[-1])) + len(piece) > PIECE_ROWS:
            groups.append([])
        groups[-1].append(piece)
    return [Sample.joined(group) for group in groups if any(map(len, group))]


def _narrowed(frontier: _Frontier, keep: Bools) -> _Frontier:
    stats = NodeStats(*(getattr(frontier.stats, field.name)[keep] for field in fields(NodeStats)))
    pieces = _rows_of(np.flatnonzero(keep), len(keep), frontier.pieces)
    return _Frontier(
        frontier.ids[keep],
        frontier.tree[keep],
        frontier.depth,
        stats,
        frontier.least_gain[keep],
        pieces,
    )
