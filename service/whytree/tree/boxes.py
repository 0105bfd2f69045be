"""Each node as a box: for every feature, an interval of amounts and a set of levels.

A set of levels is a bit mask. Bit 0 stands for values that training never saw, bit 1 for a blank,
and so on by level code.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from whytree.tree.types import Bools, Floats, Ints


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
        forks = self.forks
        splits = np.flatnonzero(forks.first >= 0)
        splits = splits[across[forks.feature[splits]]]
        pairs = np.array([forks.first[splits], forks.second[splits], forks.feature[splits]])
        for side in (0, 1):
            settled = [pairs[:, :0]]
            while pairs.size:
                is_leaf = forks.first[pairs[side]] < 0
                settled.append(pairs[:, is_leaf])
                parents = pairs[side, ~is_leaf]
                pairs, asked = np.tile(pairs[:, ~is_leaf], 2), np.tile(forks.feature[parents], 2)
                pairs[side] = np.concatenate([forks.first[parents], forks.second[parents]])
                pairs = pairs[:, (asked == pairs[2]) | self._overlap(pairs[0], pairs[1], asked)]
            pairs = np.concatenate(settled, axis=1)
        return pairs[0], pairs[1], pairs[2]

    def _overlap(self, one: Ints, other: Ints, feature: Ints) -> Bools:
        low = np.maximum(self.low[one, feature], self.low[other, feature])
        high = np.minimum(self.high[one, feature], self.high[other, feature])
        return np.asarray(
            (low < high) | (self.levels[one, feature] & self.levels[other, feature] != 0)
        )
