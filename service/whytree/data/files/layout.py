"""Where the table lies in a file's UTF-8 text: its separator, header, title and footer."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from whytree.data.files.footers import end_of_data
from whytree.data.files.records import Record, records
from whytree.data.names import column_names
from whytree.data.options import FileOptions
from whytree.data.table import MAX_COLUMNS, Wanted, check_size
from whytree.errors import InvalidInput
from whytree.model.spelling import text_key, tidy

_HEAD_RECORDS = 120
_HEADER_RECORDS = 50  # the header is among these
_SEPARATORS = "\t;|,"  # a comma is the likeliest to be inside cells, so it loses ties
_RARE_SEPARATORS = "~^\x01\x1f¦§: "
_RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*")  # as SQL tools draw under a header


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    unnamed: frozenset[str]
    header: Record | None
    start: int  # the offsets of the data
    end: int
    first_line: int
    # Cells that every row has and the header lacks: R's row name first, or empty ones last.
    before: int
    after: int
    head: list[list[str]]  # the first rows of data
    notes: list[str]
    skipped: list[str]

    @property
    def is_regular(self) -> bool:
        return not (self.before or self.after) and self.separator.isascii()

    def rows(self, text: bytes) -> Iterator[Record]:
        return records(text, self.separator, self.start, self.end, self.first_line)

    def named_cells(self, record: Record) -> list[str] | None:
        """None if the row is ragged."""
        cells, stop = record.cells, self.before + len(self.names)
        if len(cells) != stop + self.after or (self.after and "".join(cells[stop:]).strip()):
            return None
        return cells[self.before : stop]


def find_layout(text: bytes, options: FileOptions, wanted: Wanted) -> Layout:
    keys = {text_key(name) for name in wanted.names}
    start = _offset_of_line(text, options.header_line or 1)
    separator, head = _separator_and_head(text, start, options, keys)
    if not head:
        next(records(text, separator, start), None)  # names the fault, if a quote is the cause
        where = f" from line {options.header_line} on" if options.header_line else ""
        raise InvalidInput("empty_file", f"The file is empty{where}. Send a header and rows.")
    titles: list[Record] = []
    header, rows, unnamed = None, head, frozenset[str]()
    if options.header_line == 0:
        check_size(0, len(head[0].cells))
        names = [f"column_{place}" for place in range(1, len(head[0].cells) + 1)]
    else:
        at = 0 if options.header_line else _header_position(head, keys)
        titles, header, rows = head[:at], head[at], head[at + 1 :]
        if options.header_line is None:
            _refuse_data_as_header(header, rows, keys)
        check_size(0, len(header.cells))
        names = column_names(header.cells, f"The header on line {header.line}")
        unnamed = frozenset(
            n for n, cell in zip(names, header.cells, strict=True) if not tidy(cell)
        )
        start = header.end
        if rows and _RULE.fullmatch(" ".join(rows[0].cells)):
            start, rows = rows[0].end, rows[1:]
    before, after = _extra_cells(text, start, len(names), rows)
    width = before + len(names) + after
    rows = [row for row in rows if len(row.cells) == width]
    end, footers = end_of_data(text, separator, start, width, rows, wanted.every_row)
    notes = []
    if titles and header:
        notes.append(f"The header is on line {header.line}; the lines above it were skipped.")
    if footers:
        notes.append(f"{len(footers)} line(s) at the end were skipped as a footer.")
    return Layout(
        separator,
        names,
        unnamed,
        header,
        start,
        end,
        first_line=text.count(b"\n", 0, start) + 1,
        before=before,
        after=after,
        head=[row.cells[before : before + len(names)] for row in rows if row.end <= end + 1],
        notes=notes,
        skipped=[" ".join(record.filled) for record in (*titles, *footers)],
    )


def _offset_of_line(text: bytes, line: int) -> int:
    offset = 0
    for _ in range(line - 1):
        offset = text.find(b"\n", offset) + 1
        if not offset:
            return len(text)
    return offset


def _separator_and_head(
    text: bytes, start: int, options: FileOptions, keys: set[str]
) -> tuple[str, list[Record]]:
    """The first records that hold anything."""

    def best_of(separators: str) -> tuple[str, list[Record]]:
        line = options.header_line or 1
        heads = {
            each: list(islice(records(text, each, start, None, line, False), _HEAD_RECORDS))
            for each in separators
        }
        separator = max(heads, key=lambda each: _fitness(heads[each], keys))
        return separator, [record for record in heads[separator] if record.filled]

    if options.separator:
        return best_of("\t" if options.separator == "tab" else options.separator)
    separator, head = best_of(_SEPARATORS)
    if head and len(head[0].cells) == 1 and not _fitness(head, keys)[0]:
        # A rare separator must part nearly every line alike, as a space in names would not.
        rare, rare_head = best_of(_RARE_SEPARATORS)
        named, alike = _fitness(rare_head, keys)
        if alike >= max(0.9 * len(rare_head) - 1, _usual_width(head)[1], 2) and (named or not keys):
            return rare, rare_head
    return separator, head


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
    named = max((_named(record, keys) for record in head[:_HEADER_RECORDS]), default=0)
    return named, _usual_width(head)[1]


def _header_position(head: list[Record], keys: set[str]) -> int:
    width, count = _usual_width(head)
    # Notes at the side widen a sheet, so a row is full by the measure of the other rows.
    usually_filled = sorted(len(record.filled) for record in head)[3 * len(head) // 4]

    def is_full(record: Record) -> bool:
        return 2 * len(record.filled) > min(usually_filled, width)

    named = [_named(record, keys) for record in head[:_HEADER_RECORDS]]
    if max(named):
        # Among rows that hold the names, a title has fewer cells and a data row has more numbers.
        holders = [at for at, found in enumerate(named) if found == max(named)]
        fullest = max(holders, key=lambda at: len(head[at].filled))
        return next((at for at in holders if is_full(head[at])), fullest)
    if 2 * count < len(head) < 2 * sum(len(record.cells) == 1 for record in head):
        return 0
    at = next((at for at, row in enumerate(head) if len(row.cells) == width and is_full(row)), 0)
    if head[at].numbers and at:  # data, so the header is the line above, with other cells
        return at - 1
    has_numbers = [bool(record.numbers) for record in head[at : at + 3]]
    if (
        has_numbers == [False, False, True]
        and all(2 * record.numbers > len(record.filled) for record in head[at + 2 : at + 12])
        and not _RULE.fullmatch(" ".join(head[at + 1].cells))
    ):
        return at + 1  # two rows of names above rows of numbers
    return at


def _refuse_data_as_header(header: Record, rows: list[Record], keys: set[str]) -> None:
    """Names can be numbers too: years, or the 0, 1, 2 that pandas writes."""
    words = [c for c, is_one in zip(header.cells, header.are_numbers, strict=True) if not is_one]
    is_counting = (
        header.filled == list(map(str, range(len(header.filled)))) and len(header.filled) > 2
    )
    if not header.numbers or is_counting or keys.intersection(map(text_key, words)):
        return
    if not any(words) or any(row.are_numbers == header.are_numbers for row in rows):
        raise InvalidInput(
            "header_absent",
            f"The header seems absent: line {header.line} reads like data. Set `header_line=0`, "
            f"and the columns are named column_1, column_2 and so on. If these are names, "
            f"set `header_line={header.line}`.",
        )


def _extra_cells(text: bytes, start: int, names: int, rows: list[Record]) -> tuple[int, int]:
    """Only what all rows have. In a few, an extra cell may be a separator inside a value."""
    rows = [row for row in rows if len(row.cells) >= names]
    if len(rows) < 2 or len({len(row.cells) for row in rows}) > 1:
        return 0, 0
    extra, firsts = len(rows[0].cells) - names, [row.cells[0] for row in rows]
    is_quoted = text[start : start + 1] == b'"' and len(set(firsts)) == len(firsts)
    are_row_names = (is_quoted and all(map(str.isdigit, firsts))) or firsts == list(
        map(str, range(1, len(rows) + 1))
    )
    ends_empty = not any("".join(row.cells[names:]).strip() for row in rows)
    if extra and ends_empty:
        return 0, extra
    return int(extra == 1 and are_row_names), 0
