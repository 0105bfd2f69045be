"""Features, and columns of their values.

A value is either an *amount*, which is ordered, or a *level*, which is not. A category feature has
only levels. A number feature has amounts, and levels for its blanks and special values.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from whytree.model.levels import AMOUNT, BLANK, FIRST_LEVEL, UNSEEN, slot_count, slot_of
from whytree.model.spelling import (
    BLANK_IN_NUMBERS,
    BLANK_IN_TEXT,
    DASHES,
    level_codes,
    without_leading_zeros,
)
from whytree.model.types import Bools, Floats, Frozen, Ints

MAX_LEVELS = 1000
MAX_AMOUNT = 1e100  # keeps sums of squares finite
_FEW_VALUES = 40
_PIECE = 1 << 15


class Band(Frozen):
    """A range written as text, such as `20%-<30%`, and its place among the amounts."""

    text: str
    value: float = Field(description="The amount that stands for the band.")
    top: float | None = Field(None, description="No threshold lies above `value` and below this.")


class Feature(Frozen):
    name: str
    type: Literal["number", "category"]
    levels: tuple[str, ...] = Field(
        (), max_length=MAX_LEVELS, description="The categories or special values seen in training."
    )
    blanks: bool = Field(False, description="Whether training saw a blank.")
    special: dict[str, str] = Field(
        {}, description="Codes and words that are never amounts, each with its meaning."
    )
    bands: tuple[Band, ...] = ()
    decimal: Literal[".", ","] = Field(".", description="Settles text such as `1,299`.")
    unit: str | None = Field(None, description="The sign or word written beside the amounts.")
    minimum: float | None = None
    maximum: float | None = None
    whole: bool = Field(False, description="Whether every amount in training was a whole number.")
    values: tuple[float, ...] = Field((), description="The amounts in training, if they were few.")
    coded: bool = Field(False, description="Categories that were numbers, so 01 and 1 are one.")
    ignores_leading_zeros: bool = Field(False, description="Where just one category then fits.")
    blank_words: tuple[str, ...] = Field(
        (), description="Such as `na`, if the file's numbers use it."
    )
    dash: Literal["zero", "blank", "unseen"] = Field(
        "blank", description="What `-` was in training. If it was unseen, each file settles it."
    )
    order: tuple[str, ...] = Field((), description="Categories from best to worst.")

    def level(self, code: int) -> str:
        return self.levels[code - FIRST_LEVEL]

    @property
    def codes(self) -> dict[str, int]:
        """By level."""
        return {level: code for code, level in enumerate(self.levels, FIRST_LEVEL)}

    def codes_of(self, levels: Iterable[str]) -> list[int]:
        return list(map(self.codes.__getitem__, levels))

    def level_text(self, code: int) -> str:
        """A level as a person reads it."""
        if code == BLANK:
            return "missing"
        level = self.level(code)
        # Quotes keep a category that is spelled "missing" apart from a blank.
        text = self.special.get(level, level)
        return f'"{text}"' if text.casefold() == "missing" or "," in text else text

    def as_seen_in(self, column: Column) -> Feature:
        """With only the levels that these rows have, and with their range."""
        facts: dict[str, object] = {"levels": (), "blanks": False}
        if column.levels is not None:
            rows = np.bincount(slot_of(column.levels), minlength=slot_count(len(self.levels)))
            _, blanks, *seen = (rows > 0).tolist()
            levels = tuple(compress(self.levels, seen))
            order = tuple(level for level in self.order if level in levels)
            facts = {"levels": levels, "blanks": blanks, "order": order}
        if (amounts := column.amounts) is not None:
            low, high = float(np.fmin.reduce(amounts)) + 0.0, float(np.fmax.reduce(amounts)) + 0.0
            values = _few_values(amounts)
            pieces = [np.array(values)] if values else _pieces(amounts)
            whole = not any((piece > np.floor(piece)).any() for piece in pieces)
            facts |= {"minimum": low, "maximum": high, "whole": whole, "values": values}
            if np.isnan(low):
                facts |= {"minimum": None, "maximum": None}
        return self.model_copy(update=facts)

    def can_judge(self, column: Column) -> Bools:
        """By row, whether training saw such a value."""
        if column.levels is None:
            return np.ones(len(column), bool)
        return np.asarray((column.levels == AMOUNT) | (column.levels >= self.level_codes.start))

    @property
    def is_numeric(self) -> bool:
        """Whether its values are written as numbers, be they amounts or codes."""
        return self.type == "number" or self.coded

    @property
    def is_zero_or_one(self) -> bool:
        """Its levels read as no and yes, so they need no meaning."""
        return self.levels == ("0", "1")

    @property
    def blank_texts(self) -> frozenset[str]:
        if not self.is_numeric:
            return BLANK_IN_TEXT.union(self.blank_words)
        return BLANK_IN_NUMBERS - DASHES if self.dash == "zero" else BLANK_IN_NUMBERS

    @property
    def unpadded_codes(self) -> dict[str, int]:
        """By their digits without leading zeros, but for those that two share, as 7 and 007 do."""
        codes = level_codes(self.levels) if self.ignores_leading_zeros else {}
        bare = {key: without_leading_zeros(key) for key in codes if key.isdigit()}
        fits = Counter(bare.values())
        return {digits: codes[key] for key, digits in bare.items() if fits[digits] == 1}

    @property
    def meaningless_levels(self) -> list[str]:
        """The special values of a number that have no declared meaning."""
        if self.type != "number":
            return []
        return [level for level in self.levels if self.special.get(level, level) == level]

    @property
    def ordered_codes(self) -> list[int]:
        """From best to worst. They rise by one, and follow the codes of unordered levels."""
        return self.codes_of(self.order)

    @property
    def level_codes(self) -> range:
        """The codes of the levels that training saw."""
        return range(BLANK if self.blanks else FIRST_LEVEL, FIRST_LEVEL + len(self.levels))


@dataclass(frozen=True, slots=True)
class Column:
    """One feature's values. `amounts` is NaN exactly where `levels` is not `AMOUNT`."""

    amounts: Floats | None  # None for a category feature
    levels: NDArray[np.int16] | None  # None when every value is an amount

    def __len__(self) -> int:
        values = self.levels if self.amounts is None else self.amounts
        assert values is not None
        return len(values)

    def take(self, rows: Ints | slice) -> Column:
        return Column(
            None if self.amounts is None else self.amounts[rows],
            None if self.levels is None else self.levels[rows],
        )

    def recoded(self, old: Feature, new: Feature) -> Column:
        """With the level codes of `new`. A level that it lacks becomes `UNSEEN`."""
        if self.levels is None or old.levels == new.levels:
            return self
        codes = new.codes
        by_slot = np.array(
            [UNSEEN, BLANK, *(codes.get(each, UNSEEN) for each in old.levels)], np.int16
        )
        recoded = by_slot.take(slot_of(self.levels))
        return Column(self.amounts, np.where(self.levels == AMOUNT, self.levels, recoded))


def _pieces(amounts: Floats) -> Iterator[Floats]:
    """Small enough to stay in the cache for several passes."""
    return (amounts[start : start + _PIECE] for start in range(0, len(amounts), _PIECE))


def _few_values(amounts: Floats) -> tuple[float, ...]:
    """The distinct amounts, if they are few and recur, as terms of 36 and 60 months do."""
    distinct = np.unique(amounts[:1000])
    if len(distinct) > _FEW_VALUES + 1:
        return ()
    # Striking out the values of the first rows is several times as fast as a sort.
    others = []
    for piece in _pieces(amounts):
        is_other = piece == piece
        for value in distinct:
            is_other &= piece != value
        others.append(piece[is_other])
    distinct = np.unique(np.concatenate([distinct, *others]))
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) > _FEW_VALUES:
        return ()
    recur = 2 * len(distinct) <= np.count_nonzero(amounts == amounts)
    return tuple((distinct + 0.0).tolist()) if recur else ()


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")
