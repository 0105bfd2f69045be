"""Where the table lies in a file's UTF-8 text: its separator, header, title and footer."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from whytree.errors import InvalidInput
from whytree.ingest.amounts import MARKS, amount_pattern
from whytree.ingest.names import shown
from whytree.ingest.options import FileOptions
from whytree.tree.spelling import text_key, tidy

MAX_COLUMNS = 2000
MAX_CELL_CHARACTERS = 131_072  # the csv module's own limit
_HEAD_RECORDS = 120
_TAIL_LINES = 30
_SEPARATORS = "\t;|,"  # a comma is the likeliest to be inside cells, so it loses ties
_NUMBER = re.compile("|".join(map(amount_pattern, MARKS)))
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b|sum\b|summe\b|gesamt\b")
_NOTE = re.compile(
    r"\b(generated|exported|printed|created|source|notes?|page|end of|rows?|records?|report"
    r"|confidential|copyright|total)\b|^[#*©]|: "
)


@dataclass(frozen=True)
class Record:
    line: int
    end: int  # the offset just past it
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def numbers(self) -> int:
        return sum(bool(_NUMBER.match(tidy(cell))) for cell in self.cells)


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    unnamed: frozenset[str]
    header: Record
    head: list[list[str]]  # the first rows of data
    end: int  # the offset where the data ends
    notes: list[str]


def records(
    text: bytes,
    separator: str,
    start: int = 0,
    end: int | None = None,
    line: int = 1,
    strict: bool = True,
) -> Iterator[Record]:
    """Every record that is not an empty line, with the line it starts on."""
    stop, position = len(text) if end is None else end, start
    space_after_quote = re.compile(f'" +(?=[{separator}\n]|$)')

    def lines() -> Iterator[str]:
        nonlocal position
        while position < stop:
            first, position = position, text.find(b"\n", position, stop) + 1 or stop
            each = text[first:position].decode()
            yield space_after_quote.sub('"', each) if '" ' in each else each

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    at, before = line, start
    try:
        for cells in reader:
            if len(cells) > 1 or text[before:position].strip():
                yield Record(at, position, cells)
            at, before = line + reader.line_num, position
    except csv.Error:
        if strict:
            raise unclosed_quote(at) from None


def unclosed_quote(line: int) -> InvalidInput:
    return InvalidInput(
        "malformed_csv",
        f"The row on line {line} opens a quote that is not closed at the end of its cell, or has a "
        f"cell of over {MAX_CELL_CHARACTERS:,} characters. Close it, and double any within.",
    )


def find_layout(text: bytes, options: FileOptions, wanted: Collection[str]) -> Layout:
    """`wanted` are names that the header is expected to hold."""
    keys = {text_key(name) for name in wanted}
    separators = options.separator.replace("tab", "\t") if options.separator else _SEPARATORS
    start = _offset_of_line(text, options.header_line or 1)
    heads = {
        separator: list(
            islice(
                records(text, separator, start, None, options.header_line or 1, False),
                _HEAD_RECORDS,
            )
        )
        for separator in separators
    }
    separator = max(heads, key=lambda each: _fitness(heads[each], keys))
    head = [record for record in heads[separator] if record.filled]
    if not head:
        next(records(text, separator, start), None)  # names the fault, if a quote is the cause
        where = f" from line {options.header_line} on" if options.header_line else ""
        raise InvalidInput("empty_file", f"The file is empty{where}. Send a header and rows.")
    at = 0 if options.header_line else _header_position(head, keys)
    header = head[at]
    names = _names(header)
    unnamed = frozenset(
        name for name, cell in zip(names, header.cells, strict=True) if not tidy(cell)
    )
    rows = [record.cells for record in head[at + 1 :] if len(record.cells) == len(names)]
    end, footers = _end_of_data(text, separator, header, rows)
    notes = [f"The header is on line {header.line}; the lines above it were skipped."] if at else []
    if footers:
        notes.append(f"{footers} line(s) at the end were skipped as a footer.")
    rows = [r.cells for r in head[at + 1 :] if len(r.cells) == len(names) and r.end <= end + 1]
    return Layout(separator, names, unnamed, header, rows, end, notes)


def _offset_of_line(text: bytes, line: int) -> int:
    offset = 0
    for _ in range(line - 1):
        offset = text.find(b"\n", offset) + 1
        if not offset:
            return len(text)
    return offset


def _usual_width(head: list[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.cells) for record in head if len(record.cells) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _named(record: Record, keys: set[str]) -> int:
    joined = "".join(record.cells).casefold()
    if joined.isascii() and not any(key.partition(" ")[0] in joined for key in keys):
        return 0  # a quick test that spares most rows the slow one
    return len(keys.intersection(map(text_key, record.cells[: MAX_COLUMNS + 1])))


def _fitness(head: list[Record], keys: set[str]) -> tuple[int, int]:
    return max((_named(record, keys) for record in head[:50]), default=0), _usual_width(head)[1]


def _header_position(head: list[Record], keys: set[str]) -> int:
    width, count = _usual_width(head)
    named = [(_named(record, keys), len(record.filled), -at) for at, record in enumerate(head[:50])]
    if max(named)[0]:
        # Among rows that hold the names, a title has fewer cells and a data row has more numbers.
        most = max(named)[0]
        holders = [-at for found, _, at in named if found == most]
        return next((at for at in holders if 2 * len(head[at].filled) > width), holders[0])
    if 2 * count < len(head) < 2 * sum(len(record.cells) == 1 for record in head):
        return 0
    full = (at for at, r in enumerate(head) if len(r.cells) == width and 2 * len(r.filled) > width)
    at = next(full, 0)
    if head[at].numbers and at:  # data, so the header is the line above, with other cells
        return at - 1
    if [bool(record.numbers) for record in head[at : at + 3]] == [False, False, True] and all(
        2 * record.numbers > width for record in head[at + 2 : at + 12]
    ):
        return at + 1  # two rows of names above rows of numbers
    return at


def _names(header: Record) -> list[str]:
    if len(header.cells) > MAX_COLUMNS:
        raise InvalidInput(
            "too_many_columns",
            f"The header has {len(header.cells):,} columns, and the limit is {MAX_COLUMNS:,}.",
        )
    names = [tidy(cell) or f"column {place}" for place, cell in enumerate(header.cells, 1)]
    for key, count in Counter(map(text_key, names)).items():
        if count > 1:
            raise InvalidInput(
                "duplicate_column",
                f"The header on line {header.line} has the duplicate name {shown(key)}. Rename "
                "one, or set `header_line` if the names are on another line.",
            )
    return names


def _end_of_data(
    text: bytes, separator: str, header: Record, rows: list[list[str]]
) -> tuple[int, int]:
    """The offset past the last row of data, and the number of footer lines after it."""
    width, end, footers = len(header.cells), len(text), 0
    starts = Counter(text_key(row[0]) for row in rows)
    tail: list[tuple[int, Record]] = []
    while end > header.end and sum(bool(record.filled) for _, record in tail) < _TAIL_LINES:
        start = max(text.rfind(b"\n", header.end, end - 1) + 1, header.end)
        record = next(records(text, separator, start, end, strict=False), Record(0, end, []))
        if record.filled or not tail or tail[-1][1].filled:
            tail.append((start, record))
        else:
            tail[-1] = (start, record)
        end = start
    end = len(text)
    for place, (start, record) in enumerate(tail):
        if record.filled:
            block = next((at for at in range(place, len(tail)) if not tail[at][1].filled), None)
            set_apart = block is not None and not any(
                len(above.cells) == width and 2 * len(above.filled) > width
                for _, above in tail[place + 1 : block]
            )
            in_cell = text.count(b'"', start, record.end) % 2
            if width == 1 or in_cell or not _is_footer(record, width, set_apart, starts):
                break
            footers += 1
        elif width == 1 and record.cells:
            break
        end = start
    return end, footers


def _is_footer(record: Record, width: int, set_apart: bool, starts: Counter[str]) -> bool:
    """A row that may be cut-off data is no footer: it must get an error, not be skipped."""
    first = text_key(record.filled[0])
    if _NUMBER.match(first) or starts[first] > 1:
        return False
    is_total = _TOTAL.match(first) and len(first.split()) <= 2 and record.cells[0].strip()
    is_short, is_lone = len(record.cells) < width, len(record.filled) == 1
    if is_total or ((is_short or is_lone) and (set_apart or _NOTE.search(first))):
        return True
    return len(record.cells) == 1 and (len(first.split()) >= 3 or not any(map(str.isalnum, first)))
