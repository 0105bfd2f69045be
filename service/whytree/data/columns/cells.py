"""One column's cells, with the work on repeated text done once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whytree.data.columns import amounts
from whytree.data.columns.amounts import MARKS, Mark
from whytree.model.spelling import tidy
from whytree.model.types import Bools, Floats, Ints

_PROBE_ROWS = 4000
_PIECE_ROWS = 1 << 16


class Cells:
    """A column as *entries*: its distinct texts where they repeat, or else all its cells.

    Entries keep the file's order, so that a message names the first line at fault.
    """

    def __init__(self, series: pl.Series) -> None:
        self.name, self.rows = series.name, len(series)
        self.is_text = series.dtype == pl.String
        self._index: Ints | None = None
        if self.is_text:
            series = series.fill_null("") if series.has_nulls() else series
            distinct = series.head(_PROBE_ROWS).unique(maintain_order=True)
            if len(distinct) < _PROBE_ROWS / 2 and len(series) > 1:
                coded = series.cast(pl.Enum(distinct), strict=False)
                if coded.has_nulls():  # texts that the first rows lack
                    distinct = series.unique(maintain_order=True)
                    coded = series.cast(pl.Enum(distinct))
                self._index, series = coded.to_physical().to_numpy(), distinct
        self.entries = series

    @cached_property
    def counts(self) -> Ints:
        """The rows of each entry."""
        if self._index is None:
            return np.ones(self.rows, np.intp)
        parts = [np.bincount(self._index[at], minlength=len(self.entries)) for at in self._pieces]
        return np.asarray(np.sum(parts, axis=0))

    def by_row[Entry: np.generic](self, by_entry: NDArray[Entry]) -> NDArray[Entry]:
        if self._index is None:
            return by_entry
        # NumPy widens the index first, which in pieces stays in the cache.
        by_row = np.empty(self.rows, by_entry.dtype)
        for piece in self._pieces:
            by_entry.take(self._index[piece], out=by_row[piece], mode="clip")
        return by_row

    @property
    def _pieces(self) -> list[slice]:
        return [slice(start, start + _PIECE_ROWS) for start in range(0, self.rows, _PIECE_ROWS)]

    def first_row(self, entries: Bools) -> int:
        return int(self.by_row(entries).argmax())

    def text(self, row: int) -> str:
        return str(self.entries[row if self._index is None else int(self._index[row])])

    def tally(self, entries: Bools | None = None, most: int | None = None) -> dict[str, int] | None:
        """Rows by tidied text, or None if there are more than `most` texts."""
        table = pl.DataFrame({"text": self.entries, "rows": self.counts})
        if entries is not None:
            table = table.filter(entries)
        table = table.group_by("text").sum()
        if most is not None and len(table) > most:
            return None
        rows: dict[str, int] = {}
        for text, count in table.iter_rows():
            rows[tidy(text)] = rows.get(tidy(text), 0) + count
        return rows

    @cached_property
    def bare(self) -> pl.Series:
        return amounts.stripped(self.entries)

    @cached_property
    def readable(self) -> dict[Mark, Bools]:
        dot = amounts.readable(self.bare, ".")
        # With a decimal comma, a dot has three digits after it. Amounts with cents are spared.
        has_cents = self.bare.str.tail(3).str.starts_with(".").fill_null(False).to_numpy()
        return {".": dot, ",": self.matching(amounts.amount_pattern(","), ~(dot & has_cents))}

    @cached_property
    def are_numbers(self) -> Bools:
        return self.readable["."] | self.readable[","]

    @cached_property
    def are_filled(self) -> Bools:
        return (self.bare != "").to_numpy()

    def matching(self, pattern: str, among: Bools) -> Bools:
        found = np.zeros(len(among), bool)
        if among.all():
            return self.bare.str.contains(pattern).to_numpy(writable=True)
        if among.any():
            found[among] = self.bare.filter(among).str.contains(pattern).to_numpy()
        return found

    @cached_property
    def bare_dashes(self) -> Bools:
        return self.matching(f"^{amounts.DASH}$", ~self.are_numbers)

    @cached_property
    def dash_is_zero(self) -> bool:
        """An accounting format shows every 0 as a dash, so none is left among its amounts."""
        if not self.is_text or not self.bare_dashes.any():
            return False
        has_zero = self.matching("^[^1-9]*$", self.are_numbers).any()
        return bool(not has_zero and self.matching(amounts.FORMATTED, self.are_numbers).any())

    @cached_property
    def zero_dashes(self) -> Bools:
        with_currency = self.matching(amounts.CURRENCY_DASH, ~self.are_numbers)
        return with_currency | (self.bare_dashes & self.dash_is_zero)

    @cached_property
    def mixes_thousands_and_units(self) -> bool:
        """As 3.500 does beside 950. A program that kept three decimals would write 950.000."""
        if not self.is_text or not self.ambiguous.any():
            return False
        has_spare_zero = self.matching(r"\.[0-9]{2}0", self.ambiguous).any()
        return bool(has_spare_zero and self.matching("^[^.,]*[1-9][^.,]*$", self.are_numbers).any())

    def each_distinct(self, read: Callable[[str], object], among: Bools | None = None) -> Floats:
        """`read` of each entry, called once for each different text."""
        texts = self.entries if among is None else self.entries.filter(among)
        distinct = texts.unique()
        index = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return np.asarray(np.array([read(text) for text in distinct], float)[index])

    @cached_property
    def marks(self) -> set[Mark]:
        """The decimal marks that some cell proves."""
        if not self.is_text:
            return {"."} if self.entries.dtype.is_float() and _has_fraction(self.entries) else set()
        dot, comma = (self.readable[mark] for mark in MARKS)
        if not (self.counts @ (dot | comma)) * 2 > self.counts @ (self.bare != "").to_numpy() / 5:
            return set()  # text, in which a stray number proves nothing
        return {
            mark
            for mark, only in zip(MARKS, (dot & ~comma, comma & ~dot), strict=True)
            if only.any()
        }

    @cached_property
    def ambiguous(self) -> Bools:
        """The entries that each mark reads as another number."""
        return self.matching(amounts.AMBIGUOUS, self.readable["."] & self.readable[","])

    def parsed(self, mark: Mark) -> tuple[Floats, dict[str, Bools]]:
        """By entry: the amounts, with NaN for the rest, and which carry each unit."""
        if not self.is_text:
            return self._numbers, {}
        if mark not in self._parsed:
            self._parsed[mark] = amounts.parse(self.bare, mark, self.readable[mark])
        return self._parsed[mark]

    @cached_property
    def _numbers(self) -> Floats:
        # NumPy joins the chunks in a third of the time, as it asks for huge memory pages.
        chunks = [chunk.to_numpy() for chunk in self.entries.get_chunks()]
        return np.concatenate([np.zeros(0), *chunks], dtype=float)

    @cached_property
    def _parsed(self) -> dict[Mark, tuple[Floats, dict[str, Bools]]]:
        return {}


def _has_fraction(series: pl.Series) -> bool:
    head = series.head(_PROBE_ROWS).to_numpy()
    return bool((head > np.floor(head)).any())
