"""CSV and its relatives as columns of cells, with every row accounted for."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whytree.data.columns.amounts import AMBIGUOUS, PLAIN
from whytree.data.files.layout import Layout, find_layout
from whytree.data.files.records import Record, unclosed_quote
from whytree.data.options import FileOptions
from whytree.data.table import Table, Wanted, are_finite, check_size
from whytree.errors import InvalidInput
from whytree.model.spelling import text_key
from whytree.model.types import Ints
from whytree.parallel import THREADS, map_threads

_PIECE = 1 << 18
Schema = dict[str, pl.DataType]
Faults = dict[int, InvalidInput]  # by record


def read_delimited(text: bytes, options: FileOptions, wanted: Wanted) -> Table:
    layout = find_layout(text, options, wanted)
    as_text = replace(wanted, as_text=[*wanted.as_text, *wanted.decimal_commas])
    schema = _schema(layout, options, as_text.text_columns(layout.names))
    faults: Faults = {}
    body, places = _Body(text[: layout.end], layout.start, layout.separator), None
    frame = _read_regular(body, schema) if layout.is_regular else None
    if frame is None:
        body, places = _rewritten(text, layout, faults if wanted.every_row else None)
        frame = _parse(body, schema)
    table = Table(
        frame,
        layout.names,
        line_of_record=lambda place: next(islice(layout.rows(text), place, None)).line,
        unnamed=layout.unnamed,
        separator=layout.separator,
        header_line=layout.header.line if layout.header else 0,
        decimal=options.decimal,
        notes=layout.notes,
        skipped=layout.skipped,
        records=places,
    )
    if body.has_quotes and body.lines > len(frame):
        _refuse_swallowed_rows(table, layout.separator)
    faults |= _drop_rows_without_data(table, layout.header)
    if wanted.every_row and faults:
        keys = set(map(text_key, wanted.names))
        needed = [name for name in layout.names if text_key(name) in keys] or layout.names[:1]
        table.frame = pl.DataFrame([table.frame[name] for name in needed])
        table.restore(faults)
    return table


@dataclass(frozen=True)
class _Body:
    """The rows, which begin at `start`. Slicing them out would copy the whole file."""

    text: bytes
    start: int
    separator: str

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text, np.uint8)[self.start :]

    @cached_property
    def has_quotes(self) -> bool:
        return self.text.find(b'"', self.start) >= 0

    @cached_property
    def _counts(self) -> list[int]:
        def count(starts: range) -> list[int]:
            """Both characters in one pass, while a piece is in the cache."""
            lines = separators = 0
            for start in starts:
                piece = self.codes[start : start + _PIECE]
                lines += int(np.count_nonzero(piece == ord("\n")))
                separators += int(np.count_nonzero(piece == ord(self.separator)))
            return [lines, separators]

        shares = [range(at * _PIECE, len(self.codes), THREADS * _PIECE) for at in range(THREADS)]
        return list(map(sum, zip(*map_threads(count, shares, len(self.codes)), strict=True)))

    @property
    def lines(self) -> int:
        return self._counts[0] + (not self.text.endswith(b"\n"))

    @property
    def separators(self) -> int:
        return self._counts[1]


def _schema(layout: Layout, options: FileOptions, as_text: set[str]) -> Schema:
    """Reading a column straight into numbers is fast. It is a bet, which `_parse` checks."""
    has_commas = re.search("[0-9],[0-9]", " ".join(map(" ".join, layout.head)))
    columns = [
        [row[place] for row in layout.head if row[place]] for place in range(len(layout.names))
    ]
    are_plain = [
        bool(cells) and name not in as_text and all(map(PLAIN.fullmatch, cells))
        for name, cells in zip(layout.names, columns, strict=True)
    ]
    not_whole = [
        [cell for cell in cells if not cell.lstrip("+-").isdigit() or len(cell) > 18] * is_plain
        for cells, is_plain in zip(columns, are_plain, strict=True)
    ]
    # A cell such as 0.5 shows that the dot is no mark of thousands, as it could be in 1.299.
    prove_dot = [any(not re.match(AMBIGUOUS, cell) for cell in cells) for cells in not_whole]
    file_proves_dot = any(prove_dot) and not has_commas
    schema: Schema = {}
    for place, name in enumerate(layout.names):
        is_proven = options.decimal is None and (prove_dot[place] or file_proves_dot)
        if are_plain[place] and (options.decimal == "." or is_proven):
            schema[name] = pl.Float64()
        elif are_plain[place] and not not_whole[place]:
            schema[name] = pl.Int64()
        else:
            schema[name] = pl.String()
    return schema


def _parse(body: _Body, schema: Schema) -> pl.DataFrame:
    check_size(body.lines, len(schema))
    if not len(body.codes):
        return pl.DataFrame(schema=schema)
    # polars would take text that starts like a zlib stream for one, and would let an empty cell
    # too many pass at the very end. A line end at either place prevents that.
    before = b"\n" * body.text.startswith((b"x\x01", b"x^", b"x\xda"))
    text = before + body.text + b"\n" * body.text.endswith(body.separator.encode())
    skipped = text.count(b"\n", 0, len(before) + body.start)

    def read(types: Schema) -> pl.DataFrame:
        return pl.read_csv(
            text, has_header=False, separator=body.separator, schema=types, skip_lines=skipped
        )

    # A column whose first rows are whole numbers is the likeliest to have lost the bet.
    warier: Schema = {n: pl.String() if kind == pl.Int64 else kind for n, kind in schema.items()}
    for types in [schema, warier][: 1 + (warier != schema)]:
        with suppress(pl.exceptions.ComputeError):
            frame = read(types)
            if are_finite(frame):
                return frame
    return read({name: pl.String() for name in schema})


def _read_regular(body: _Body, schema: Schema) -> pl.DataFrame | None:
    """None unless quotes are in their places and every row has all its cells.

    polars pads a short row in silence, so the separators are counted.
    """
    if body.has_quotes and not _quotes_are_regular(body.codes, body.separator):
        return None
    if len(schema) == 1 and re.compile(rb"(?m)^\s*\n").search(body.text, body.start):
        return None
    # Padding many short lines would take memory out of all step with the file.
    if 2 * body.separators < body.lines * (len(schema) - 1):
        return None
    try:
        frame = _parse(body, schema)
    except pl.exceptions.PolarsError:
        return None
    separators = body.separators
    if body.has_quotes:
        inside = pl.col(pl.String).str.count_matches(body.separator, literal=True).sum()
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


def _rewritten(text: bytes, layout: Layout, faults: Faults | None) -> tuple[_Body, Ints]:
    """The whole rows as regular CSV, and their places among the records.

    Slower, but it can name the line that is wrong.
    """
    out, places = io.StringIO(), []
    separator = layout.separator if layout.separator.isascii() else ","
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    for place, record in enumerate(layout.rows(text)):
        if (cells := layout.named_cells(record)) is not None:
            writer.writerow(cells)
            places.append(place)
        elif faults is not None:
            faults[place] = _ragged(record, layout) if record.filled else _empty_row()
        elif record.filled:
            raise _ragged(record, layout)
    return _Body(out.getvalue().encode(), 0, separator), np.array(places, np.intp)


def _ragged(record: Record, layout: Layout) -> InvalidInput:
    first = f"the header on line {layout.header.line}" if layout.header else "the first row"
    return InvalidInput(
        "ragged_row",
        f"The row on line {record.line} has {len(record.cells)} cell(s), but {first} has "
        f"{len(layout.names)}. Mend the row, and quote cells that hold the separator. If the file "
        "was misjudged, set `separator` or `header_line`.",
    )


def _empty_row() -> InvalidInput:
    return InvalidInput("empty_row", "The row is empty.")


def _refuse_swallowed_rows(table: Table, separator: str) -> None:
    """Two stray quotes in one column make a valid cell out of the rows between them."""
    width = table.frame.width
    for place, series in enumerate(table.frame):
        if series.dtype == pl.String and width > 1:
            for row in series.str.contains("\n", literal=True).arg_true():
                first, *middle, last = (line.count(separator) for line in series[row].split("\n"))
                if (first, last) == (width - 1 - place, place) and set(middle) <= {0, width - 1}:
                    raise unclosed_quote(table.line(row))


def _drop_rows_without_data(table: Table, header: Record | None) -> Faults:
    """Empty rows, which it gives back, and the header again where exports were joined."""
    frame = table.frame
    names = [cell.strip() for cell in header.cells] if header else [""] * frame.width
    first = min(frame, key=lambda series: (series.dtype == pl.String, series.null_count()))
    suspects = first.is_null()
    if first.dtype == pl.String:
        suspects |= first.str.strip_chars().is_in(["", names[frame.get_column_index(first.name)]])
    rows = suspects.fill_null(True).arg_true().to_numpy()
    if not len(rows) or frame.width == 1:
        return {}
    part = [series.cast(pl.String).fill_null("").str.strip_chars() for series in frame[rows]]
    empty = rows[np.all([(cells == "").to_numpy() for cells in part], axis=0)]
    is_header = [(cells == name).to_numpy() for cells, name in zip(part, names, strict=True)]
    empty_records = empty if table.records is None else table.records[empty]
    if len(dropped := np.union1d(empty, rows[np.all(is_header, axis=0)])):
        table.keep(np.delete(np.arange(len(frame)), dropped))
    return dict.fromkeys(empty_records.tolist(), _empty_row())
