"""The one conversion from cells to a feature's values, for training, batches and requests."""

import math
import re
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whytree.data.columns.amounts import CURRENCY_DASH, PLAIN, Mark
from whytree.data.columns.bands import band_key
from whytree.data.columns.cells import Cells
from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT, BLANK, UNSEEN
from whytree.model.spelling import (
    BLANK_IN_NUMBERS,
    DASHES,
    level_codes,
    text_key,
    tidy,
    without_leading_zeros,
)
from whytree.model.types import Bools, Floats

INVALID = -3  # stands among the level codes for a cell that cannot be read
MAX_TEXT = 1000


class Converter:
    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self._codes = dict.fromkeys(map(text_key, feature.special), UNSEEN)
        if feature.type == "category":
            self._codes |= level_codes(feature.levels)
        else:
            self._codes |= {text_key(level): code for level, code in feature.codes.items()}
        self._unpadded = feature.unpadded_codes
        self._bands = {band_key(band.text): band.value for band in feature.bands}

    @cached_property
    def special_amounts(self) -> dict[float, int]:
        return {float(key): code for key, code in self._codes.items() if PLAIN.fullmatch(key)}

    @cached_property
    def longest_text(self) -> int:
        """Of an applicant's value. It is recorded, so it needs a limit."""
        return max([MAX_TEXT, *map(len, self.feature.levels)])

    def category(self, text: str) -> int:
        key = text_key(text)
        if key in self._codes:
            return self._codes[key]
        if self.feature.coded and PLAIN.fullmatch(key):
            return self.special_amounts.get(float(key), UNSEEN)
        if key.isdigit():
            return self._unpadded.get(without_leading_zeros(key), UNSEEN)
        return BLANK if key in self.feature.blank_texts else UNSEEN

    def word(self, text: str, dash_is_zero: bool) -> tuple[float, int]:
        """The amount and level code of text in a number column that is no number."""
        key = text_key(text)
        if key in self._codes:
            return math.nan, self._codes[key]
        if band_key(key) in self._bands:
            return self._bands[band_key(key)], AMOUNT
        if (dash_is_zero and key in DASHES) or re.match(CURRENCY_DASH, tidy(text)):
            return 0.0, AMOUNT
        return math.nan, BLANK if key in BLANK_IN_NUMBERS else INVALID

    def convert(self, cells: Cells, mark: Mark, doubtful: bool = False) -> Column:
        """Cells that cannot be read get `INVALID`; with `doubtful`, so do those like `1.299`."""
        if self.feature.type == "category":
            codes = cells.each_distinct(self.category).astype(np.int16)
            return Column(None, cells.by_row(codes))
        amounts, units = cells.parsed(mark)
        levels: NDArray[np.int16] | None = None
        if cells.is_text or cells.entries.has_nulls() or self.special_amounts:
            amounts, absent = amounts.copy(), np.isnan(amounts)
            levels = np.where(absent, np.int16(BLANK), np.int16(AMOUNT))
            if cells.is_text:
                self._read_words(cells, absent, amounts, levels)
                for unit, having in units.items():
                    if self.feature.unit not in (None, unit):
                        levels[having] = INVALID
                if doubtful:
                    levels[cells.ambiguous] = INVALID
            for amount, code in self.special_amounts.items():
                levels[(amounts == amount) & ~absent & (levels == AMOUNT)] = code
            amounts[levels != AMOUNT] = np.nan
            levels = None if (levels == AMOUNT).all() else cells.by_row(levels)
        return Column(cells.by_row(amounts), levels)

    def _read_words(
        self, cells: Cells, words: Bools, amounts: Floats, levels: NDArray[np.int16]
    ) -> None:
        if words.any():
            dash = self.feature.dash
            dash_is_zero = cells.dash_is_zero if dash == "unseen" else dash == "zero"
            read = cells.each_distinct(lambda text: self.word(text, dash_is_zero), words)
            amounts[words], levels[words] = read[:, 0], read[:, 1]
