"""The ways to share a node's levels between its two sides."""

from functools import cache

import numpy as np

from whytree.learn.engine.criteria import Criterion
from whytree.model.types import Bools, Floats, Ints

EVERY_SUBSET_OF_CATEGORIES = 8
EVERY_SUBSET_OF_SPECIALS = 2
_MOST_ORDERINGS = 8


class LevelOptions:
    """`left` is (channels, columns, nodes, options): what each option sends to the left."""

    def __init__(self, sums: Floats, criterion: Criterion, beside_amounts: bool, thorough: bool):
        slots = sums.shape[-1]
        self.present = criterion.rows(sums) > 0
        self._subsets: Bools | None = None
        if _tries_every_subset(slots, criterion, beside_amounts, thorough):
            self._subsets = _subsets(slots, beside_amounts)
            self.left = np.zeros((*sums.shape[:-1], 1))
            for slot in range(0 if beside_amounts else 1, slots):
                self.left = np.concatenate([self.left, self.left + sums[..., slot, None]], axis=-1)
            return
        means = criterion.means(sums)
        if len(means) > _MOST_ORDERINGS:  # the node's commonest labels
            commonest = np.argsort(-criterion.means(sums.sum(axis=-1)), axis=0, kind="stable")
            means = np.take_along_axis(means, commonest[:_MOST_ORDERINGS, ..., None], axis=0)
        if beside_amounts:  # the amounts fix which side is left, so either end may join it
            means = np.concatenate([means, -means])
        # (columns, nodes, orderings, slots)
        self._orders = np.moveaxis(np.where(self.present, means, np.inf), 0, 2).argsort(
            kind="stable"
        )
        ordered = np.take_along_axis(sums[:, :, :, None], self._orders[None], axis=-1)
        self.left = running_sums(ordered).reshape(*sums.shape[:-1], -1)

    def goes_left(self, column: Ints, node: Ints, option: Ints) -> Bools:
        """(choices, slots)"""
        if self._subsets is not None:
            return self._subsets[option]
        ordering, taken = np.divmod(option, self._orders.shape[-1] + 1)
        is_taken: Bools = self._orders[column, node, ordering].argsort() < taken[:, None]
        return is_taken


def option_count(slots: int, criterion: Criterion, beside_amounts: bool, thorough: bool) -> int:
    if _tries_every_subset(slots, criterion, beside_amounts, thorough):
        return len(_subsets(slots, beside_amounts))
    orderings = 1 if criterion.has_one_ordering else min(criterion.layers, _MOST_ORDERINGS)
    return orderings * (1 + beside_amounts) * (slots + 1)


def _tries_every_subset(
    slots: int, criterion: Criterion, beside_amounts: bool, thorough: bool
) -> bool:
    if beside_amounts:
        return slots <= EVERY_SUBSET_OF_SPECIALS + 1
    return slots <= EVERY_SUBSET_OF_CATEGORIES + 1 and (thorough or not criterion.has_one_ordering)


def running_sums(sums: Floats) -> Floats:
    """Sums along the last axis before each entry, and after the last."""
    running = np.zeros((*sums.shape[:-1], sums.shape[-1] + 1), sums.dtype)
    np.cumsum(sums, axis=-1, out=running[..., 1:])
    return running.astype(float, copy=False)


@cache
def _subsets(slots: int, beside_amounts: bool) -> Bools:
    # Without amounts, a subset and its complement are the same split.
    numbers = np.arange(1 << slots) if beside_amounts else np.arange(1 << (slots - 1)) << 1
    return (numbers[:, None] >> np.arange(slots) & 1).astype(bool)
