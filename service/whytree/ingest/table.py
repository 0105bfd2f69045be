"""A CSV file as columns of cells, with every row accounted for."""

import csv
import io
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from bs4.dammit import UnicodeDammit
from numpy.typing import NDArray

from whytree.errors import InvalidInput
from whytree.ingest.amounts import AMBIGUOUS, PLAIN, Mark
from whytree.ingest.layout import Layout, find_layout, records, unclosed_quote
from whytree.ingest.options import FileOptions
from whytree.parallel import map_threads
from whytree.tree.features import MAX_AMOUNT
from whytree.tree.spelling import text_key
from whytree.tree.types import Ints

MAX_ROWS = 50_000_000
_PIECE = 1 << 19


@dataclass
class Table:
    """Columns are text, or already numbers where every cell is a plain decimal or empty."""

    frame: pl.DataFrame
    layout: Layout
    text: bytes
    decimal: Mark | None
    records: Ints | None = None  # each row's place among the file's records, once some are dropped
    faults: dict[int, InvalidInput] = field(default_factory=dict)  # by row

    def keep(self, rows: Ints) -> None:
        self.frame = self.frame[rows]
        self.records = rows if self.records is None else self.records[rows]
        self.faults = {int(rows.searchsorted(row)): fault for row, fault in self.faults.items()}

    def line(self, row: int) -> int:
        """Counted only when a message needs it."""
        place = row if self.records is None else int(self.records[row])
        header = self.layout.header
        found = records(self.text, self.layout.separator, header.end, self.layout.end, 1)
        return _first_line(self.layout) - 1 + next(islice(found, place, None)).line


def read_table(
    data: bytes,
    options: FileOptions,
    wanted: Collection[str],
    as_text: Collection[str] = (),
    is_code: Callable[[str], bool] = lambda name: False,
    keep_faults: bool = False,
) -> Table:
    """With `keep_faults`, a ragged or empty row becomes blanks and an entry in `faults`."""
    text = _as_utf8(data)
    layout = find_layout(text, options, wanted)
    texts = {text_key(name) for name in (*as_text, *filter(is_code, layout.names))}
    schema = _schema(layout, options, texts)
    faults: dict[int, InvalidInput] = {}
    body = _Body(text[: layout.end], layout.header.end)
    frame = _read_regular(body, layout, schema)
    if frame is None:
        body = _Body(_rewritten(text, layout, faults if keep_faults else None), 0)
        frame = _parse(body, layout, schema)
    table = Table(frame, layout, text, options.decimal, faults=faults)
    if body.has_quotes and body.lines > len(frame):
        _refuse_swallowed_rows(table)
    _drop_rows_without_data(table, keep_faults)
    return table


@dataclass(frozen=True)
class _Body:
    """The rows, which begin at `start`. Slicing them out would copy the whole file."""

    text: bytes
    start: int

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text, np.uint8)[self.start :]

    @cached_property
    def has_quotes(self) -> bool:
        return self.text.find(b'"', self.start) >= 0

    @cached_property
    def lines(self) -> int:
        return self.count("\n") + (not self.text.endswith(b"\n"))

    def count(self, character: str) -> int:
        pieces = (self.codes[at : at + _PIECE] for at in range(0, len(self.codes), _PIECE))
        return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def _as_utf8(data: bytes) -> bytes:
    """With plain line ends."""
    if not data.isascii():  # ASCII is UTF-8 as it stands
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        data = (decoded or "").encode()
    if b"\0" in data:
        raise InvalidInput(
            "not_text",
            "The file is not text: it may be a workbook, an archive, or UTF-16 without a byte "
            "order mark. Save it as CSV in UTF-8.",
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _first_line(layout: Layout) -> int:
    return layout.header.line + 1 + sum(cell.count("\n") for cell in layout.header.cells)


def _schema(layout: Layout, options: FileOptions, as_text: set[str]) -> dict[str, pl.DataType]:
    """Reading a column straight into numbers is fast. It is a bet, which `_parse` checks."""
    has_commas = re.search("[0-9],[0-9]", " ".join(map(" ".join, layout.head)))
    dot_is_decimal = options.decimal == "." or (
        options.decimal is None and layout.separator == "," and not has_commas
    )
    schema: dict[str, pl.DataType] = {}
    for place, name in enumerate(layout.names):
        cells = [row[place] for row in layout.head if row[place]]
        dotted = [cell for cell in cells if "." in cell]
        if not cells or text_key(name) in as_text or not all(map(PLAIN.fullmatch, cells)):
            schema[name] = pl.String()
        elif dot_is_decimal or (
            options.decimal is None and any(not re.match(AMBIGUOUS, cell) for cell in dotted)
        ):
            schema[name] = pl.Float64()
        else:
            schema[name] = pl.String() if dotted else pl.Int64()
    return schema


def _parse(body: _Body, layout: Layout, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    if len(body.codes) > MAX_ROWS * len(schema) and body.lines > MAX_ROWS:
        raise InvalidInput("too_many_rows", f"The file has over {MAX_ROWS:,} rows. Send a sample.")
    if not len(body.codes):
        return pl.DataFrame(schema=schema)
    # polars would take text that starts like a zlib stream for one, and would let an empty cell
    # too many pass at the very end. A line end at either place prevents that.
    before = b"\n" * body.text.startswith((b"x\x01", b"x^", b"x\xda"))
    text = before + body.text + b"\n" * body.text.endswith(layout.separator.encode())
    skipped = text.count(b"\n", 0, len(before) + body.start)

    def read(types: dict[str, pl.DataType]) -> pl.DataFrame:
        return pl.read_csv(
            text, has_header=False, separator=layout.separator, schema=types, skip_lines=skipped
        )

    try:
        frame = read(schema)
        floats = [series for series in frame if series.dtype == pl.Float64]
        if all(map_threads(_is_finite, floats, len(frame) * len(floats))):
            return frame
    except pl.exceptions.ComputeError:
        pass
    return read({name: pl.String() for name in schema})


def _is_finite(series: pl.Series) -> bool:
    ends: tuple[Any, Any] = series.nan_max(), series.min()
    return all(end is None or abs(end) <= MAX_AMOUNT for end in ends)


def _read_regular(
    body: _Body, layout: Layout, schema: dict[str, pl.DataType]
) -> pl.DataFrame | None:
    """None unless quotes are in their places and every row has all its cells.

    polars pads a short row in silence, so the separators are counted.
    """
    quoted = body.has_quotes
    if quoted and not _quotes_are_regular(body.codes, layout.separator):
        return None
    if len(schema) == 1 and re.compile(rb"(?m)^\s*\n").search(body.text, body.start):
        return None
    try:
        frame = _parse(body, layout, schema)
    except pl.exceptions.PolarsError:
        return None
    separators = body.count(layout.separator)
    if quoted:
        inside = pl.col(pl.String).str.count_matches(layout.separator, literal=True).sum()
        separators -= int(frame.select(inside).to_numpy().sum())
    return frame if separators == len(frame) * (len(schema) - 1) else None


def _quotes_are_regular(codes: NDArray[np.uint8], separator: str) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    is_border = np.zeros(256, bool)
    is_border[[ord(separator), ord("\n"), ord('"')]] = True
    seen = 0
    for start in range(0, len(codes), _PIECE):
        quotes = start + np.flatnonzero(codes[start : start + _PIECE] == ord('"'))
        outside = np.concatenate([quotes[seen % 2 :: 2] - 1, quotes[1 - seen % 2 :: 2] + 1])
        if not is_border[codes.take(outside, mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _rewritten(text: bytes, layout: Layout, faults: dict[int, InvalidInput] | None) -> bytes:
    """The rows as regular CSV. Slower, but it can name the line that is wrong."""
    width, out = len(layout.names), io.StringIO()
    writer = csv.writer(out, delimiter=layout.separator, lineterminator="\n")
    found = records(text, layout.separator, layout.header.end, layout.end, _first_line(layout))
    for row, record in enumerate(found):
        if len(record.cells) == width:
            writer.writerow(record.cells)
            continue
        if record.filled:
            fault = InvalidInput(
                "ragged_row",
                f"The row on line {record.line} has {len(record.cells)} cell(s), but the header on "
                f"line {layout.header.line} has {width}. Mend the row, and quote cells that hold "
                "the separator. If the file was misjudged, set `separator` or `header_line`.",
            )
            if faults is None:
                raise fault
            faults[row] = fault
        writer.writerow([""] * width)
    return out.getvalue().encode()


def _refuse_swallowed_rows(table: Table) -> None:
    """Two stray quotes in one column make a valid cell out of the rows between them."""
    width, separator = table.frame.width, table.layout.separator
    for place, series in enumerate(table.frame):
        if series.dtype == pl.String and width > 1:
            for row in series.str.contains("\n", literal=True).arg_true():
                first, *middle, last = (line.count(separator) for line in series[row].split("\n"))
                if (first, last) == (width - 1 - place, place) and set(middle) <= {0, width - 1}:
                    raise unclosed_quote(table.line(row))


def _drop_rows_without_data(table: Table, keep_faults: bool) -> None:
    """Empty rows, and the header again where exports were joined."""
    frame = table.frame
    first = min(frame, key=lambda series: (series.dtype == pl.String, series.null_count()))
    suspects = first.is_null()
    if first.dtype == pl.String:
        cells = first.str.strip_chars()
        suspects |= (cells == "") | (
            cells == table.layout.header.cells[frame.get_column_index(first.name)].strip()
        )
    rows = suspects.fill_null(True).arg_true().to_numpy()
    if not len(rows) or frame.width == 1:
        return
    part = [series.cast(pl.String).fill_null("").str.strip_chars() for series in frame[rows]]
    header = [cell.strip() for cell in table.layout.header.cells]
    empty = rows[np.all([(cells == "").to_numpy() for cells in part], axis=0)]
    dropped = rows[
        np.all([(c == name).to_numpy() for c, name in zip(part, header, strict=True)], axis=0)
    ]
    if keep_faults:  # an answer must line up with its applicant, so the row keeps its place
        fault = InvalidInput("empty_row", "The row is empty.")
        table.faults = dict.fromkeys(empty.tolist(), fault) | table.faults
    else:
        dropped = np.union1d(dropped, empty)
    if len(dropped):
        table.keep(np.delete(np.arange(len(frame)), dropped))
