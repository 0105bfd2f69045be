"""Each node as a box: for every feature, an interval of amounts and a set of levels.

A set of levels is a bit mask. Bit 0 stands for values that training never saw, bit 1 for a blank,
and so on by level code.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from whytree.model.types import Bools, Floats, Ints

_PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Forks:
    """A tree's shape, by node. Parents come before their children."""

    first: Ints  # -1 at a leaf
    second: Ints
    feature: Ints
    threshold: Floats  # amounts below it go to the first child
    first_levels: list[int]
    second_levels: list[int]


def level_mask(codes: Iterable[int]) -> int:
    return sum(2 << code for code in set(codes))


def bit_mask(is_set: Bools) -> int:
    return int.from_bytes(np.packbits(is_set, bitorder="little").tobytes(), "little")


def level_masks(has_code: Bools) -> list[int]:
    packed = np.packbits(has_code, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") << 1 for row in packed]


class Boxes:
    """Arrays of (nodes, features). An interval holds `low` and not `high`."""

    def __init__(self, forks: Forks, is_number: Bools, level_counts: Ints) -> None:
        self.forks = forks
        nodes = len(forks.first)
        kind = np.int64 if level_counts.max(initial=0) < 62 else object
        self.low = np.full((nodes, len(is_number)), -np.inf)
        self.high = np.tile(np.where(is_number, np.inf, -np.inf), (nodes, 1))
        everything = np.array([(2 << int(count)) - 1 for count in level_counts], kind)
        self.levels = np.tile(everything, (nodes, 1))
        masks = np.array([forks.first_levels, forks.second_levels], kind)
        is_root = np.ones(nodes, bool)
        is_root[forks.first[forks.first >= 0]] = is_root[forks.second[forks.first >= 0]] = False
        parents = np.flatnonzero(is_root & (forks.first >= 0))
        while len(parents):
            asked, threshold = forks.feature[parents], forks.threshold[parents]
            first, second = forks.first[parents], forks.second[parents]
            for child, mask in zip((first, second), masks, strict=True):
                for part in (self.low, self.high, self.levels):
                    part[child] = part[parents]
                self.levels[child, asked] &= mask[parents]
            self.high[first, asked] = np.minimum(self.high[first, asked], threshold)
            self.low[second, asked] = np.maximum(self.low[second, asked], threshold)
            children = np.concatenate([first, second])
            parents = children[forks.first[children] >= 0]

    def has_amounts(self, node: Ints, feature: Ints) -> Bools:
        return self.low[node, feature] < self.high[node, feature]

    def neighbours(self, across: Bools) -> tuple[Ints, Ints, Ints]:
        """The pairs of leaves that an applicant moves between by changing one feature alone.

        Gives the leaf on the first side of the fork that parts them, the other, and the feature.
        Only the features marked in `across` are tried.
        """
        pairs = self.sides_of_forks(across)
        one, other, feature = np.hstack([pairs[:, :0], *self.neighbours_below(pairs)])
        return one, other, feature

    def sides_of_forks(self, across: Bools) -> Ints:
        """As `pairs` for `neighbours_below`, for the features marked in `across`."""
        forks = self.forks
        splits = np.flatnonzero(forks.first >= 0)
        splits = splits[across[forks.feature[splits]]]
        return np.array([forks.first[splits], forks.second[splits], forks.feature[splits]])

    def neighbours_below(
        self, pairs: Ints, is_wanted: Callable[[Ints], Bools] | None = None
    ) -> Iterator[Ints]:
        """Takes each pair of nodes down to its pairs of neighbouring leaves.

        `pairs` has a row for each node, one for the feature that parts them, and any more that
        ride along. It goes depth first, so that what it has yielded can narrow `is_wanted`.
        """
        forks, waiting = self.forks, [pairs]
        while waiting:
            pairs = waiting.pop()
            pairs = pairs[:, is_wanted(pairs)] if is_wanted else pairs
            if pairs.shape[1] > _PAIRS_AT_ONCE:
                waiting += np.array_split(pairs, 2, axis=1)
                continue
            is_leaf = forks.first[pairs[:2]] < 0
            are_leaves = is_leaf.all(axis=0)
            if are_leaves.any():
                yield pairs[:, are_leaves]
            if not are_leaves.all():
                waiting.append(self._one_step_down(pairs[:, ~are_leaves]))

    def _one_step_down(self, pairs: Ints) -> Ints:
        """Puts each child in the place of the first node, or of the second if that is a leaf."""
        forks = self.forks
        pairs = pairs.repeat(2, axis=1)
        place = np.arange(pairs.shape[1])
        side = (forks.first[pairs[0]] < 0).astype(np.intp)
        parent = pairs[side, place]
        pairs[side, place] = np.where(place % 2, forks.second[parent], forks.first[parent])
        asked = forks.feature[parent]
        return pairs[:, (asked == pairs[2]) | self._overlap(pairs[0], pairs[1], asked)]

    def _overlap(self, one: Ints, other: Ints, feature: Ints) -> Bools:
        low = np.maximum(self.low[one, feature], self.low[other, feature])
        high = np.minimum(self.high[one, feature], self.high[other, feature])
        return np.asarray(
            (low < high) | (self.levels[one, feature] & self.levels[other, feature] != 0)
        )
