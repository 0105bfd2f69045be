"""A coarse copy of some rows, on which many trees can be grown cheaply."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whytree.learn.engine.binning import FEW_VALUES
from whytree.learn.engine.trees import NodeArrays
from whytree.model.arrays import steps_of
from whytree.model.features import Column
from whytree.model.levels import BLANK
from whytree.model.types import Floats, Ints

_MOST_CATEGORIES = 64
_MOST_GUIDED_EDGES = 8


class Coarsening:
    """Amounts become one of 32 steps, and the rarest categories become one.

    Edges are quantiles, and the thresholds of the exact tree `guide`. So a sharp limit in the
    data, such as an old cut-off score, keeps its exact place.
    """

    def __init__(self, columns: list[Column], guide: NodeArrays) -> None:
        self.edges: list[Floats] = []  # an amount on an edge is in the upper step
        self.level_maps: list[Ints | None] = []
        splits = np.flatnonzero(guide.is_split & (guide.threshold < np.inf))
        splits = splits[np.argsort(-guide.gain[splits], kind="stable")]
        for feature, column in enumerate(columns):
            guided = guide.threshold[splits[guide.feature[splits] == feature][:_MOST_GUIDED_EDGES]]
            self.edges.append(_edges(column.amounts, guided))
            self.level_maps.append(_level_map(column, guide.level_goes_right.shape[1]))

    def apply(self, columns: Iterable[Column]) -> list[Column]:
        coarse = []
        for column, edges, level_map in zip(columns, self.edges, self.level_maps, strict=True):
            amounts, levels = column.amounts, column.levels
            if amounts is not None:
                amounts = np.where(np.isnan(amounts), np.nan, steps_of(amounts, edges))
            if level_map is not None and levels is not None:
                levels = level_map[levels].astype(np.int16)
            coarse.append(Column(amounts, levels))
        return coarse

    def restore(self, tree: NodeArrays, level_slots: int) -> NodeArrays:
        """A tree grown on the coarse copy, as one that asks about the real values."""
        threshold, sides = tree.threshold.copy(), np.zeros((len(tree), level_slots), bool)
        for node in np.flatnonzero(tree.is_split):
            feature, coarse_sides = tree.feature[node], tree.level_goes_right[node]
            if threshold[node] < np.inf:
                threshold[node] = self.edges[feature][int(threshold[node]) - 1]
            level_map = self.level_maps[feature]
            known = coarse_sides[:level_slots] if level_map is None else coarse_sides[level_map]
            sides[node, : len(known)] = known
        return replace(tree, threshold=threshold, level_goes_right=sides)


def _edges(amounts: Floats | None, guided: Floats) -> Floats:
    ordered = np.zeros(0) if amounts is None else np.sort(amounts[~np.isnan(amounts)])
    distinct = ordered[np.diff(ordered, prepend=np.nan) != 0]
    if len(distinct) <= FEW_VALUES:
        return distinct[1:]
    count = FEW_VALUES - len(guided)
    # Quantiles of the rows miss the tail of a count that is mostly 0; those of the values do not.
    edges = np.unique(ordered[np.arange(1, count) * len(ordered) // count])
    edges = edges[edges > distinct[0]]
    spare = count - len(edges)
    return np.union1d(
        np.union1d(edges, guided), distinct[np.arange(1, spare) * len(distinct) // spare]
    )


def _level_map(column: Column, slots: int) -> Ints | None:
    if (
        column.amounts is not None
        or column.levels is None
        or column.levels.max() <= _MOST_CATEGORIES
    ):
        return None
    rows = np.bincount(column.levels, minlength=slots)
    common = 1 + np.argsort(-rows[1:], kind="stable")[: _MOST_CATEGORIES - 1]
    level_map = np.full(slots, column.levels.max() and _MOST_CATEGORIES)
    level_map[BLANK], level_map[common] = BLANK, np.arange(1, _MOST_CATEGORIES)
    return level_map
