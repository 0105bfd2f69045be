"""The codes of a feature's levels, and sets of them. Only this file does arithmetic on either.

For a feature with the levels ("own", "rent"):

    value      unseen   blank   own   rent   an amount
    code         -2       0      1     2        -1
    slot          0       1      2     3

A *slot* is a code's place in any table or bit mask that has one entry for each level.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from whytree.model.types import Bools, Ints

UNSEEN = -2  # a category or special value that training never saw in this column
AMOUNT = -1
BLANK = 0
FIRST_LEVEL = 1


def slot_of(codes: Ints) -> Ints:
    """An amount, which is no level, also gets slot 0."""
    return np.asarray(np.maximum(codes + 1, 0))


def code_of(slots: Ints) -> Ints:
    return np.where(slots == 0, UNSEEN, slots - 1)


def slot_count(levels: int) -> int:
    return levels + 2


class LevelSet(int):
    """A set of codes as a bit mask of their slots, so that arrays can hold and intersect them."""

    @classmethod
    def of(cls, codes: Iterable[int]) -> Self:
        return cls(sum(1 << max(code + 1, 0) for code in set(codes)))

    @classmethod
    def of_slots(cls, is_held: Bools) -> Self:
        return cls(bit_mask(is_held))

    @classmethod
    def of_each_row(cls, holds_code: Bools) -> list[Self]:
        """From a table whose columns are the codes from `BLANK` up."""
        packed = np.packbits(np.pad(holds_code, ((0, 0), (1, 0))), axis=1, bitorder="little")
        return [cls.from_bytes(row.tobytes(), "little") for row in packed]

    def __contains__(self, code: int) -> bool:
        return bool(self >> max(code + 1, 0) & 1)

    def __iter__(self) -> Iterator[int]:
        """Lowest first."""
        return (code for code in (UNSEEN, *range(BLANK, self.bit_length())) if code in self)


def hold(sets: Ints, codes: Ints | int) -> Bools:
    """`code in set`, for arrays that broadcast together."""
    slots: Any = slot_of(np.asarray(codes)).astype(sets.dtype)
    return np.asarray(((sets >> slots) & 1) != 0)


def array_type(most_slots: int) -> type:
    """For `LevelSet`s. Python's own integers are slower, and have any width."""
    return np.int64 if most_slots < 63 else object


def bit_mask(is_set: Bools) -> int:
    return int.from_bytes(np.packbits(is_set, bitorder="little").tobytes(), "little")
