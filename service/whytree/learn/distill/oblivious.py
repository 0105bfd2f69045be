"""The teacher's trees. Each level asks all its nodes one question, so a tree is a short list:

    level 1   debt in slots 20 and up?     row:  yes   1
    level 2   job in {self, other}?              no    0
    level 3   late in slots 2 and up?            yes   1     so the row is in leaf 0b101

That takes one lookup a level and no walk, and one histogram a level serves all the trees.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from whytree.learn.engine.binning import Binned
from whytree.model.arrays import sum_by
from whytree.model.levels import slot_of
from whytree.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Slots:
    """Coarse rows as small whole numbers.

    A number with blanks or special values is two columns. In the first they take the middle step,
    and the second tells them apart as a category would.
    """

    of_row: NDArray[np.uint8]  # (columns, rows)
    is_ordered: Bools
    directions: Ints
    count: int

    @classmethod
    def of(cls, data: Binned, directions: Ints, learned_rows: int) -> Slots:
        columns: list[tuple[Floats | Ints, bool, int]] = []
        for place in range(data.features):
            column = data.column(place, slice(None))
            if (steps := column.amounts) is not None:
                known = steps[:learned_rows][~np.isnan(steps[:learned_rows])]
                middle = np.median(known) // 1 if len(known) else 0
                columns.append((np.where(np.isnan(steps), middle, steps), True, directions[place]))
            if column.levels is not None:
                columns.append((slot_of(column.levels), False, 0))
        slots, is_ordered, signs = zip(*columns, strict=True)
        of_row = np.array([each.astype(np.uint8) for each in slots])
        return cls(of_row, np.array(is_ordered), np.array(signs), max(int(of_row.max()) + 1, 2))


@dataclass(frozen=True)
class Bag:
    """The rows that each tree learns from, end to end, with their slope and curvature of loss."""

    rows: Ints
    tree: Ints
    slopes: Floats
    curvatures: Floats


@dataclass(frozen=True)
class ObliviousTrees:
    columns: Ints  # (levels, trees)
    goes_right: Bools  # (levels, trees, slots)
    # (trees, leaves). Where a question would go against a direction, both answers share a leaf.
    shared_leaf: Ints

    def leaves(self, slots: Slots, tree: int) -> Ints:
        """Before any are shared."""
        leaf = np.zeros(slots.of_row.shape[1], np.uint8)
        for column, goes_right in zip(self.columns[:, tree], self.goes_right[:, tree], strict=True):
            own = slots.of_row[column]
            leaf += leaf
            # A comparison is quicker than a lookup.
            first_right = int(np.count_nonzero(~goes_right))
            leaf += own >= first_right if slots.is_ordered[column] else goes_right.take(own)
        return leaf.astype(np.intp)


def grow_oblivious(
    slots: Slots, columns: Ints, bag: Bag, trees: int, depth: int, penalty: float
) -> ObliviousTrees:
    """On these columns. `penalty` is added to each leaf's curvature."""
    width, every_tree = len(columns) * slots.count, np.arange(trees)
    own_slots = slots.of_row[columns].take(bag.rows, axis=1)
    keys = own_slots + slots.count * np.arange(len(columns))[:, None]
    addends = [np.tile(each, len(columns)) for each in (bag.slopes, bag.curvatures)]
    signs, unordered = slots.directions[columns, None], np.flatnonzero(~slots.is_ordered[columns])
    node, shared_leaf = bag.tree, np.zeros((trees, 1), np.intp)
    asked, answers = [], []
    for level in range(depth):
        cells, at = (trees << level) * width, (keys + node * width).ravel()
        sums = np.array([sum_by(at, each, cells) for each in addends])
        sums = sums.reshape(2, trees, -1, len(columns), slots.count)
        if not level:
            order = _orders(sums[:, :, 0], slots.is_ordered[columns], penalty)
        for tree, place in product(range(trees), unordered):
            sums[:, tree, :, place] = sums[:, tree, :, place].take(order[tree, place], axis=-1)
        gains = _gains(sums, signs, penalty)
        best = gains.sum(axis=1).reshape(trees, -1).argmax(axis=1)
        column, last_left = np.divmod(best, slots.count)
        goes_right = order[every_tree, column].argsort() > last_left[:, None]
        is_split = gains[every_tree, :, column, last_left] > 0
        asked.append(columns[column])
        answers.append(goes_right)
        right = np.take_along_axis(is_split, shared_leaf, axis=1)
        shared_leaf = np.stack([2 * shared_leaf, 2 * shared_leaf + right], -1).reshape(trees, -1)
        if level + 1 < depth:
            slot = own_slots.take(column.take(bag.tree) * len(node) + np.arange(len(node)))
            says_yes = goes_right.take(bag.tree * slots.count + slot)
            node = 2 * node + (says_yes & is_split.take(node))
    return ObliviousTrees(np.array(asked), np.array(answers), shared_leaf)


def _orders(sums: Floats, is_ordered: Bools, penalty: float) -> Ints:
    """(trees, columns, slots): steps as they are, and levels by the effect that they would get."""
    effects = sums[0] / (sums[1] + penalty)
    return np.asarray(np.where(is_ordered[:, None], 0, effects).argsort(kind="stable"))


def _gains(sums: Floats, signs: Ints, penalty: float) -> Floats:
    """(trees, nodes, columns, slots): of a cut after each slot; 0 against a direction."""
    left = sums.cumsum(axis=-1)
    whole = left[..., -1:]
    right = whole - left
    left_effect, right_effect = left[0] / (left[1] + penalty), right[0] / (right[1] + penalty)
    gains = left[0] * left_effect + right[0] * right_effect - whole[0] ** 2 / (whole[1] + penalty)
    gains *= (right_effect - left_effect) * signs >= 0
    return np.asarray(np.maximum(gains, 0))
