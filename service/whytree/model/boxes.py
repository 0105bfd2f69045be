"""Each node as a box: for every feature, an interval of amounts and a `LevelSet`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whytree.model.levels import LevelSet, array_type
from whytree.model.types import Bools, Floats, Ints

_PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Boxes:
    """By node. An interval holds `low` and not `high`."""

    first: Ints  # the child with the low amounts; -1 at a leaf
    second: Ints
    asked: Ints  # the feature
    low: Floats  # (nodes, features)
    high: Floats
    levels: Ints

    @classmethod
    def of_tree(
        cls,
        children: tuple[Ints, Ints],
        asked: Ints,
        threshold: Floats,
        levels_of_children: tuple[Sequence[LevelSet], Sequence[LevelSet]],
        is_number: Bools,
        slots: Ints,
    ) -> Boxes:
        """The first four are by node, and the last two by feature. There may be several roots."""
        nodes, kind = len(asked), array_type(int(slots.max(initial=0)))
        low = np.full((nodes, len(is_number)), -np.inf)
        high = np.tile(np.where(is_number, np.inf, -np.inf), (nodes, 1))
        everything = [LevelSet.of_slots(np.ones(count, bool)) for count in slots]
        levels: Ints = np.tile(np.array(everything, kind), (nodes, 1))
        sets: Ints = np.array(levels_of_children, kind)
        is_split = children[0] >= 0
        is_child = np.isin(np.arange(nodes), [side[is_split] for side in children])
        parents = np.flatnonzero(is_split & ~is_child)
        while len(parents):  # a child's box is its parent's, cut once
            feature, cut = asked[parents], threshold[parents]
            first, second = (side[parents] for side in children)
            for child, allowed in zip((first, second), sets, strict=True):
                for part in (low, high, levels):
                    part[child] = part[parents]
                levels[child, feature] &= allowed[parents]
            high[first, feature] = np.minimum(high[first, feature], cut)
            low[second, feature] = np.maximum(low[second, feature], cut)
            both = np.concatenate([first, second])
            parents = both[is_split[both]]
        return cls(*children, asked, low, high, levels)

    def has_amounts(self, node: Ints, feature: Ints | int) -> Bools:
        is_open: Bools = self.low[node, feature] < self.high[node, feature]
        return is_open

    def neighbours(self, across: Bools) -> tuple[Ints, Ints, Ints]:
        """The pairs of leaves that an applicant moves between by changing one feature alone.

        Gives the leaf on the first side of the question between them, the other, and the feature.
        Only the features marked in `across` are tried.
        """
        pairs = self.sides_of_questions(across)
        one, other, feature = np.hstack([pairs[:, :0], *self.neighbours_below(pairs)])
        return one, other, feature

    def sides_of_questions(self, across: Bools) -> Ints:
        """As `pairs` for `neighbours_below`, for the features marked in `across`."""
        splits = np.flatnonzero(self.first >= 0)
        splits = splits[across[self.asked[splits]]]
        return np.array([self.first[splits], self.second[splits], self.asked[splits]])

    def neighbours_below(
        self, pairs: Ints, is_wanted: Callable[[Ints], Bools] | None = None
    ) -> Iterator[Ints]:
        """Takes each pair of nodes down to its pairs of neighbouring leaves.

        `pairs` has a row for each node, one for the feature that parts them, and any more that
        ride along. It goes depth first, so that what it has yielded can narrow `is_wanted`.
        """
        waiting = [pairs]
        while waiting:
            pairs = waiting.pop()
            pairs = pairs[:, is_wanted(pairs)] if is_wanted else pairs
            if pairs.shape[1] > _PAIRS_AT_ONCE:
                waiting += np.array_split(pairs, 2, axis=1)
                continue
            is_leaf = self.first[pairs[:2]] < 0
            are_leaves = is_leaf.all(axis=0)
            if are_leaves.any():
                yield pairs[:, are_leaves]
            if not are_leaves.all():
                waiting.append(self._one_step_down(pairs[:, ~are_leaves]))

    def _one_step_down(self, pairs: Ints) -> Ints:
        """Puts each child in the place of the first node, or of the second if that is a leaf."""
        pairs = pairs.repeat(2, axis=1)
        place = np.arange(pairs.shape[1])
        side = (self.first[pairs[0]] < 0).astype(np.intp)
        parent = pairs[side, place]
        pairs[side, place] = np.where(place % 2, self.second[parent], self.first[parent])
        asked = self.asked[parent]
        return pairs[:, (asked == pairs[2]) | self._overlap(pairs[0], pairs[1], asked)]

    def _overlap(self, one: Ints, other: Ints, feature: Ints) -> Bools:
        low = np.maximum(self.low[one, feature], self.low[other, feature])
        high = np.minimum(self.high[one, feature], self.high[other, feature])
        return np.asarray(
            (low < high) | (self.levels[one, feature] & self.levels[other, feature] != 0)
        )
