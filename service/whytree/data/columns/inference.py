"""What kind of feature a column is, judged from all its cells."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whytree.data.columns.amounts import GROUPED, LIKE_A_CODE, MARKS, PLAIN, WRAPPED, Mark
from whytree.data.columns.bands import band_range, place_bands
from whytree.data.columns.categories import category_feature, commonest_spellings
from whytree.data.columns.cells import Cells
from whytree.data.columns.codes import as_codes, holds_codes, with_special_values
from whytree.data.columns.conversion import Converter
from whytree.data.names import listed, shown
from whytree.data.options import ColumnOptions
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.features import MAX_LEVELS, Column, Feature, number_text
from whytree.model.spelling import BLANK_IN_NUMBERS, BLANK_IN_TEXT, is_truth, text_key
from whytree.model.types import Bools, Floats

MAX_SPECIAL_VALUES = 32
_MANY_AMOUNTS = 10  # more distinct numbers than this are amounts, not codes
_NOT_AVAILABLE = r"(?i)^(na|n/a|n\.a\.?|\.)$"
_ABBREVIATED = re.compile(r"\W?[0-9][0-9.,]* ?(k|m|mn|mio|bn)")


@dataclass(frozen=True)
class Inference:
    """`file_marks` are the decimal marks that any column of the table proves."""

    table: Table
    file_marks: set[Mark]
    blank_words: frozenset[str] = frozenset()  # those that stand for a blank among its numbers

    def typed(self, cells: Cells, options: ColumnOptions) -> tuple[Feature, Column]:
        feature = None if options.declares_category else self._number_feature(cells, options)
        feature = feature or self._category_feature(cells, options)
        column = Converter(feature).convert(cells, feature.decimal)
        seen = feature.as_seen_in(column)
        column = column.recoded(feature, seen)
        if column.amounts is None or options.type == "number":
            return seen, column
        if not options.declares_amounts and holds_codes(seen, column.amounts):
            return as_codes(seen, column)
        return with_special_values(seen, column)

    def _category_feature(self, cells: Cells, options: ColumnOptions) -> Feature:
        if not options.declares_category:
            self._refuse_wrapped_amounts(cells)
        words = self.blank_words - set(map(text_key, (*options.special, *options.order)))
        feature = category_feature(cells, options, BLANK_IN_TEXT | words)
        has_digits = any(map(str.isdigit, feature.levels))
        facts = {"blank_words": tuple(sorted(words)), "ignores_leading_zeros": has_digits}
        return feature.model_copy(update=facts)

    def _refuse_wrapped_amounts(self, cells: Cells) -> None:
        if not (wrapped := cells.matching(WRAPPED, ~cells.are_numbers)).any():
            return
        if not _is_mostly(cells, wrapped | cells.are_numbers):
            return
        wrapped[wrapped] = cells.each_distinct(lambda text: not band_range(text, "."), wrapped) > 0
        if wrapped.any() and _is_mostly(cells, wrapped | cells.are_numbers):
            raise _mixed(
                cells,
                f"is mostly amounts, but {self._cell(cells, wrapped)} has an unclear sign or unit",
            )

    def _number_feature(self, cells: Cells, options: ColumnOptions) -> Feature | None:
        special = {_special_text(code): meaning for code, meaning in options.special.items()}
        mark = self._mark(cells)
        amounts, units = cells.parsed(mark or ".")
        ranges: dict[str, tuple[float, float]] = {}
        if cells.is_text:
            # A number with the other decimal mark is no word: `_check_marks` refuses it.
            own, other = (cells.readable[each] for each in (MARKS[::-1] if mark == "," else MARKS))
            is_amount = ~np.isnan(amounts) | (other & ~own)
            if options.type is None and not is_amount.any():
                return None
            is_amount |= cells.zero_dashes
            words = _words(cells, ~is_amount, special)
            ranges = {w: found for w in words if (found := band_range(w, mark or ".")) is not None}
            strays = {word: rows for word, rows in words.items() if word not in ranges}
            if options.type is None and _is_category(cells, amounts, units, words, strays):
                return None
            self._check_strays(cells, ~is_amount, strays)
            self._check_marks(cells, mark)
            self._check_units(cells, amounts, units)
            special |= {word: word for word in strays}
        codes = [float(code) for code in special if PLAIN.fullmatch(code)]
        bands = (
            place_bands(ranges, amounts[~np.isnan(amounts) & ~np.isin(amounts, codes)])
            if ranges
            else []
        )
        placed = {band.text for band in bands}
        special |= {text: text for text in ranges if text not in placed}
        if len(special) > MAX_SPECIAL_VALUES:
            raise _mixed(cells, f"has over {MAX_SPECIAL_VALUES} special values beside its numbers")
        return Feature(
            name=cells.name,
            type="number",
            levels=tuple(sorted(special, key=text_key)),
            blanks=True,
            special=dict(sorted(special.items())),
            bands=tuple(bands),
            decimal=mark or ".",
            unit=next(iter(units), None),
            dash=_dash(cells),
        )

    def _mark(self, cells: Cells) -> Mark | None:
        if self.table.decimal:
            return self.table.decimal
        for marks in (cells.marks, self.file_marks):
            if len(marks) == 1:
                return next(iter(marks))
        if self.table.separator != "," or "," in self.file_marks:
            return None
        return None if _may_be_thousands(cells) else "."

    def _cell(self, cells: Cells, entries: Bools) -> str:
        row = cells.first_row(entries)
        return f"{shown(cells.text(row).strip())} on line {self.table.line(row)}"

    def _check_strays(self, cells: Cells, words: Bools, strays: dict[str, int]) -> None:
        """A word beside numbers is a special value only if it recurs and is no mistyped number."""
        odd = {text_key(word) for word, rows in strays.items() if rows == 1 or _has_digit(word)}
        if odd:
            spellings = [
                text for text in cells.entries.filter(words).unique() if text_key(text) in odd
            ]
            where = self._cell(cells, cells.entries.is_in(spellings).to_numpy())
            raise _mixed(cells, f"holds numbers, but {where} is not one")

    def _check_marks(self, cells: Cells, mark: Mark | None) -> None:
        dot, comma = (cells.readable[each] for each in MARKS)
        only = {".": dot & ~comma, ",": comma & ~dot}
        if len(cells.marks) == 2:
            raise InvalidInput(
                "ambiguous_number",
                f"Column {shown(cells.name)} mixes decimal marks: {self._cell(cells, only['.'])} "
                f"and {self._cell(cells, only[','])}. Write all its numbers one way.",
            )
        if mark and (against := only["," if mark == "." else "."]).any():
            raise InvalidInput(
                "ambiguous_number",
                f"Column {shown(cells.name)} has {self._cell(cells, against)}, which is no number "
                f"with the decimal mark {mark!r}. Mend it, or change `decimal`.",
            )
        if mark is None and cells.ambiguous.any():
            raise InvalidInput(
                "ambiguous_number",
                f"Column {shown(cells.name)} has {self._cell(cells, cells.ambiguous)}, where the "
                "mark "
                'may be for decimals or for thousands. Set `decimal` to "." or ",".',
            )

    def _check_units(self, cells: Cells, amounts: Floats, units: dict[str, Bools]) -> None:
        kinds = list(units.values())
        if "%" in units:  # 0.137 beside 13.7% is on another scale
            bare = ~np.isnan(amounts) & ~units["%"] & (amounts != 0)
            if bare.any() and np.abs(amounts[bare]).max() <= 1 < np.median(amounts[units["%"]]):
                kinds.append(bare)
        if len(kinds) > 1:
            examples = " and ".join(self._cell(cells, having) for having in kinds[:2])
            raise _mixed(cells, f"mixes units: {examples}")


def _dash(cells: Cells) -> Literal["zero", "blank", "unseen"]:
    if not cells.is_text or not (cells.bare_dashes | cells.zero_dashes).any():
        return "unseen"
    return "blank" if cells.bare_dashes.any() and not cells.dash_is_zero else "zero"


def _may_be_thousands(cells: Cells) -> bool:
    """Commas between cells speak for a decimal point, but not against 3.500 beside 950."""
    if not cells.is_text:
        return False
    dotted = cells.matching(r"\.", cells.ambiguous)
    needs_three_decimals = cells.matching(r"\.[0-9]{2}[1-9]", dotted).any()
    return bool(cells.mixes_thousands_and_units or (dotted.any() and not needs_three_decimals))


def _is_mostly(cells: Cells, entries: Bools) -> bool:
    """Of the filled rows, and with more values than a list of plans or bands would have."""
    filled = cells.counts @ cells.are_filled
    is_varied = cells.bare.filter(entries).head(10_000).n_unique() > _MANY_AMOUNTS
    is_varied |= bool(cells.matching(GROUPED, entries).any())
    return bool(2 * (cells.counts @ entries) > filled and is_varied)


def blank_words_in(cells: Cells) -> set[str]:
    """Such as `na`, if the column is numbers and has it."""
    if not cells.is_text or not cells.are_numbers.any():
        return set()
    others = ~cells.are_numbers & ~cells.bare_dashes
    if not (is_word := cells.matching(_NOT_AVAILABLE, others)).any():
        return set()
    is_text = others & ~is_word & cells.are_filled
    if cells.counts @ is_text >= cells.counts @ cells.are_numbers:
        return set()
    return set(map(text_key, cells.bare.filter(is_word).unique()))


def _special_text(code: str) -> str:
    return number_text(float(code)) if PLAIN.fullmatch(code.strip()) else code.strip()


def _words(cells: Cells, entries: Bools, declared: dict[str, str]) -> dict[str, int]:
    """Rows by text, for the cells that are not numbers, blanks or declared special values."""
    rows = cells.tally(entries, most=20 * MAX_LEVELS)
    if rows is None:  # far too many to be special values; a sample shows their kind
        rows = cells.tally(entries & (entries.cumsum() <= MAX_LEVELS * 20)) or {}
    known = BLANK_IN_NUMBERS | set(map(text_key, declared))
    return commonest_spellings({t: count for t, count in rows.items() if text_key(t) not in known})


def _is_category(
    cells: Cells,
    amounts: Floats,
    units: dict[str, Bools],
    words: dict[str, int],
    strays: dict[str, int],
) -> bool:
    if any(map(str.isalpha, units)) and _are_like_codes(cells):
        return True
    if not words and len(units) < 2:
        return False
    is_amount = ~np.isnan(amounts)
    numbers = int(cells.counts @ is_amount)
    distinct = len(np.unique(amounts[is_amount][:100_000]))
    if len(units) > 1:  # such as terms of `6 months` and `2 years`
        return distinct <= _MANY_AMOUNTS and all(unit.isalpha() for unit in units)
    if not strays:
        return False
    if is_truth({text_key(word) for word in strays}) and np.isin(amounts[is_amount], (0, 1)).all():
        return True
    stray_rows = sum(strays.values())
    coded = {word: rows for word, rows in strays.items() if _has_digit(word)}
    if (
        distinct > _MANY_AMOUNTS
        and coded
        and all(_ABBREVIATED.fullmatch(text_key(w)) for w in coded)
    ):
        return False
    if len(strays) > MAX_SPECIAL_VALUES:
        return numbers < 4 * stray_rows
    if not coded:
        return distinct <= _MANY_AMOUNTS and numbers + sum(words.values()) <= 2 * stray_rows
    if distinct <= 3 * _MANY_AMOUNTS:
        padded = cells.bare.str.contains("^0[0-9]+$").any()
        return padded or min(coded.values()) > 1 or numbers <= stray_rows
    return 3 * len(coded) >= distinct


def _are_like_codes(cells: Cells) -> bool:
    return bool((cells.matching(LIKE_A_CODE, cells.are_numbers) == cells.are_numbers).all())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _mixed(cells: Cells, fault: str) -> InvalidInput:
    return InvalidInput(
        "mixed_column",
        f"Column {shown(cells.name)} {fault}. Mend the cell, or in `columns` declare it under "
        '`special` or set the `type` to "category", or leave the column out with `exclude`.',
    )


def typing_note(cells: Cells, feature: Feature, options: ColumnOptions) -> str | None:
    name, declared = shown(feature.name), set(map(_special_text, options.special))
    found = [level for level in feature.levels if level not in declared]
    if feature.type == "number":
        return (
            f"Column {name} is numbers, with the special values {listed(found)}." if found else None
        )
    if options.declares_category or feature.coded:
        return None
    after_a_word = cells.matching(r"^[^0-9]+ [0-9]{4,}$", ~cells.are_numbers)
    if _is_mostly(cells, after_a_word | cells.are_numbers):
        return (
            f"Column {name} is mostly numbers, but was read as categories for the texts among "
            "them. If it holds amounts, mend those."
        )
    return None
