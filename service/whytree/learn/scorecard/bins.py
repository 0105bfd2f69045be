"""A scorecard while it is fitted or edited: for each feature, bins that will become its leaves."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT, slot_count, slot_of
from whytree.model.types import Floats, Ints

NO_BIN = -1


@dataclass(frozen=True)
class Bin:
    """The amounts from `low` to below `high`, and the levels in `codes`. Either may be empty."""

    effect: float  # on the log odds of adverse
    codes: frozenset[int] = frozenset()
    low: float = math.inf
    high: float = -math.inf
    leaves: frozenset[int] = frozenset()  # of the model that is edited

    @property
    def has_amounts(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True)
class Characteristic:
    """One feature's bins: those with amounts from the lowest up, and then the others."""

    feature: Feature
    direction: int  # of its amounts: 1 if risk rises, -1 if it falls, 0 if it is free
    bins: tuple[Bin, ...]

    def with_bins(self, bins: Iterable[Bin]) -> Characteristic:
        kept = (each for each in bins if each.has_amounts or each.codes)
        ordered = sorted(kept, key=lambda each: (each.low, sorted(each.codes)))
        return replace(self, bins=tuple(ordered))

    def with_effects(self, effects: Floats) -> Characteristic:
        pairs = zip(self.bins, effects.tolist(), strict=True)
        return replace(self, bins=tuple(replace(each, effect=effect) for each, effect in pairs))

    @cached_property
    def thresholds(self) -> list[float]:
        return [each.low for each in self.bins if each.has_amounts][1:]

    def with_thresholds(self, thresholds: Sequence[float]) -> Characteristic:
        """As many as before. Each bin of amounts keeps its levels and its place."""
        bounds = pairwise([-math.inf, *thresholds, math.inf])
        moved = [
            replace(e, low=low, high=high)
            for e, (low, high) in zip(self.bins, bounds, strict=False)
        ]
        return replace(self, bins=(*moved, *self.bins[len(moved) :]))

    def apart(self, place: int, other: int) -> float:
        return abs(self.bins[place].effect - self.bins[other].effect)

    def joined(self, places: Iterable[int]) -> Characteristic:
        """With these bins as one, which has the first one's effect."""
        parts = [self.bins[place] for place in places]
        whole = Bin(
            parts[0].effect,
            frozenset[int]().union(*(each.codes for each in parts)),
            min(each.low for each in parts),
            max(each.high for each in parts),
            frozenset[int]().union(*(each.leaves for each in parts)),
        )
        return self.with_bins([whole, *(each for each in self.bins if each not in parts)])

    def joinable_pairs(self) -> list[tuple[int, int]]:
        """Two bins of amounts must be neighbours, and so must two runs of an order."""
        ordered = {place for pair in self.ordered_pairs() for place in pair}
        neighbours = {frozenset(pair) for pair in self.ordered_pairs()}
        if self.feature.type == "number":
            ordered = set(range(len(self.thresholds) + 1))
            neighbours = set(map(frozenset, pairwise(sorted(ordered))))
        pairs = combinations(range(len(self.bins)), 2)
        return [
            pair for pair in pairs if frozenset(pair) in neighbours or not ordered.issuperset(pair)
        ]

    def ordered_pairs(self) -> list[tuple[int, int]]:
        """Pairs of bins of which the first may not have the greater effect."""
        if self.feature.order:
            chain = [
                self._bin_by_slot[slot_of(np.array(code))].item()
                for code in self.feature.ordered_codes
            ]
        else:
            chain = (
                list(range(len(self.thresholds) + 1))[:: self.direction] if self.direction else []
            )
        return [(lower, upper) for lower, upper in pairwise(chain) if lower != upper]

    @cached_property
    def _bin_by_slot(self) -> Ints:
        table = np.full(slot_count(len(self.feature.levels)), NO_BIN, np.int16)
        for place, each in enumerate(self.bins):
            table[slot_of(np.fromiter(each.codes, np.intp))] = place
        return table

    def bin_of_rows(self, column: Column) -> Ints:
        """NO_BIN for a value that training never saw."""
        bins = np.zeros(len(column), np.int16)
        if column.amounts is not None:
            for threshold in self.thresholds:
                bins += column.amounts >= threshold
        if column.levels is not None:
            by_level = self._bin_by_slot.take(slot_of(column.levels))
            np.copyto(bins, by_level, where=column.levels != AMOUNT)
        return bins
