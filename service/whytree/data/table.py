"""The table in which every kind of file ends, so that typing and guards are written once."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from whytree.data.columns.amounts import Mark
from whytree.errors import InvalidInput
from whytree.model.features import MAX_AMOUNT
from whytree.model.spelling import text_key
from whytree.model.types import Ints

MAX_ROWS = 50_000_000
MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of the columns before the file is read."""

    names: Collection[str] = ()  # they tell the header from a title
    as_text: Collection[str] = ()  # to be kept as they were written
    decimal_commas: Collection[str] = ()  # in text, their `1.299` may not be what it seems
    is_code: Callable[[str], bool] = lambda name: False  # by name: more to keep as written
    # For applicants: a row that cannot be read keeps its place, and only `names` are kept.
    every_row: bool = False
    known_texts: Collection[str] = ()  # values of a model, whatever they look like

    def text_columns(self, names: Collection[str]) -> set[str]:
        keys = set(map(text_key, self.as_text))
        return {name for name in names if text_key(name) in keys or self.is_code(name)}


@dataclass
class Table:
    """Columns are text, or already numbers where every cell is a finite number or empty."""

    frame: pl.DataFrame
    names: list[str]  # of all the file's columns
    line_of_record: Callable[[int], int]
    unnamed: frozenset[str] = frozenset()
    separator: str | None = None  # None unless the file is text
    header_line: int | None = None
    decimal: Mark | None = None  # as given
    notes: list[str] = field(default_factory=list)  # what reading skipped or guessed
    skipped: list[str] = field(default_factory=list)  # the titles and footers themselves
    records: Ints | None = None  # each row's place among the file's records, once some are dropped
    faults: dict[int, InvalidInput] = field(default_factory=dict)  # by row

    def keep(self, rows: Ints) -> None:
        self.frame = self.frame[rows]
        self.records = rows if self.records is None else self.records[rows]

    def line(self, row: int) -> int:
        """Counted only when a message needs it."""
        return self.line_of_record(row if self.records is None else int(self.records[row]))

    def restore(self, faults: dict[int, InvalidInput]) -> None:
        """Puts these records back in their places, as blanks, so that answers stay in line."""
        present = np.arange(len(self.frame)) if self.records is None else self.records
        self.records = np.union1d(present, np.fromiter(faults, np.intp))
        source = np.full(len(self.records), len(present))
        source[self.records.searchsorted(present)] = np.arange(len(present))
        self.frame = pl.concat([self.frame, self.frame.clear(1)])[source]
        rows = self.records.searchsorted(list(faults)).tolist()
        self.faults = dict(zip(rows, faults.values(), strict=True))


def are_finite(frame: pl.DataFrame) -> bool:
    """Whether all its floats are amounts. A NaN shows in their sum."""
    floats = pl.col(pl.Float64)
    if frame.select(floats.sum().is_nan()).to_numpy().any():
        return False
    ends = frame.select(floats.max().name.suffix(" \0"), floats.min())
    return all(end is None or abs(end) <= MAX_AMOUNT for series in ends for end in series)


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InvalidInput(
            "too_many_columns",
            f"The header has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.",
        )
    if rows > MAX_ROWS:
        raise InvalidInput("too_many_rows", f"The file has over {MAX_ROWS:,} rows. Send a sample.")
