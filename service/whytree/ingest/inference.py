"""What kind of feature a column is, judged from all its cells."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from whytree.errors import InvalidInput
from whytree.ingest.amounts import MARKS, PLAIN, Mark
from whytree.ingest.bands import band_range, place_bands
from whytree.ingest.cells import Cells
from whytree.ingest.codes import as_codes, holds_codes, with_special_values
from whytree.ingest.conversion import Converter
from whytree.ingest.names import listed, shown
from whytree.ingest.options import ColumnOptions
from whytree.ingest.table import Table
from whytree.tree.features import MAX_LEVELS, Column, Feature, number_text
from whytree.tree.spelling import (
    BLANK_IN_NUMBERS,
    BLANK_IN_TEXT,
    TRUTH,
    is_truth,
    level_codes,
    text_key,
)
from whytree.tree.types import Bools, Floats

MAX_SPECIAL_VALUES = 32
_MANY_AMOUNTS = 10  # more distinct numbers than this are amounts, not codes
_ABBREVIATED = re.compile(r"\W?[0-9][0-9.,]* ?(k|m|mn|mio|bn)")


class TooManyCategories(InvalidInput):
    pass


@dataclass(frozen=True)
class Inference:
    """`file_marks` are the decimal marks that any column of the table proves."""

    table: Table
    file_marks: set[Mark]

    def typed(self, cells: Cells, options: ColumnOptions) -> tuple[Feature, Column]:
        feature = None if options.declares_category else self._number_feature(cells, options)
        feature = feature or category_feature(cells, options)
        column = Converter(feature).convert(cells, feature.decimal)
        seen = feature.as_seen_in(column)
        column = column.recoded(feature, seen)
        if column.amounts is None or options.type == "number":
            return seen, column
        if not options.declares_amounts and holds_codes(seen, column.amounts):
            return as_codes(seen, column)
        return with_special_values(seen, column)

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
        )

    def _mark(self, cells: Cells) -> Mark | None:
        if self.table.decimal:
            return self.table.decimal
        for marks in (cells.marks, self.file_marks):
            if len(marks) == 1:
                return next(iter(marks))
        return "." if self.table.layout.separator == "," and "," not in self.file_marks else None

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


def category_feature(
    cells: Cells, options: ColumnOptions, blank: frozenset[str] = BLANK_IN_TEXT
) -> Feature:
    rows = cells.tally(most=20 * MAX_LEVELS)
    kept = {text: count for text, count in (rows or {}).items() if text_key(text) not in blank}
    levels = commonest_spellings(kept, by_truth=is_truth({text_key(text) for text in kept}))
    if rows is None or len(levels) > MAX_LEVELS:
        raise TooManyCategories(
            "too_many_categories",
            f"Column {shown(cells.name)} has over {MAX_LEVELS:,} different texts, which is the "
            "limit. Group them, or leave the column out with `exclude`.",
        )
    meanings = {text_key(code): meaning for code, meaning in options.special.items()}
    special = {level: meanings[text_key(level)] for level in levels if text_key(level) in meanings}
    order = _order(cells.name, list(levels), options.order, special) if options.order else ()
    return Feature(
        name=cells.name,
        type="category",
        levels=(*(level for level in levels if level not in order), *order),
        blanks=True,
        special=special,
        order=order,
    )


def _order(
    name: str, levels: list[str], given: tuple[str, ...], special: dict[str, str]
) -> tuple[str, ...]:
    """The `order`, as the file spells its values."""
    codes = level_codes(levels)
    order = tuple(levels[codes[text_key(value)] - 1] for value in given if text_key(value) in codes)
    if unknown := [value for value in given if text_key(value) not in codes]:
        fault = f"lists {listed(unknown)}, but its values are {listed(levels)}"
    elif len(set(order)) < len(order):
        fault = "lists a value twice"
    elif left_out := [level for level in levels if level not in order and level not in special]:
        fault = f"leaves out {listed(left_out)}. List each, or give it a meaning under `special`"
    else:
        return order
    raise InvalidInput("invalid_order", f"In `columns`, the `order` of {shown(name)} {fault}.")


def commonest_spellings(rows: dict[str, int], by_truth: bool = False) -> dict[str, int]:
    """Rows by text, with texts that mean the same joined under one spelling, in key order."""
    groups: dict[str, Counter[str]] = {}
    for text, count in sorted(rows.items()):
        key = str(TRUTH[text_key(text)]) if by_truth else text_key(text)
        groups.setdefault(key, Counter())[text] = count
    return {group.most_common(1)[0][0]: group.total() for _, group in sorted(groups.items())}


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


def _has_digit(text: str) -> bool:
    # Spreadsheet errors such as #DIV/0! are words.
    return any(map(str.isdigit, text)) and not text.startswith("#")


def _mixed(cells: Cells, fault: str) -> InvalidInput:
    return InvalidInput(
        "mixed_column",
        f"Column {shown(cells.name)} {fault}. Mend the cell, or in `columns` declare it under "
        '`special` or set the `type` to "category", or leave the column out with `exclude`.',
    )


def special_value_note(feature: Feature, options: ColumnOptions) -> str | None:
    declared = set(map(_special_text, options.special))
    found = [level for level in feature.levels if level not in declared]
    if feature.type == "number" and found:
        return f"Column {shown(feature.name)} is numbers, with the special values {listed(found)}."
    return None
