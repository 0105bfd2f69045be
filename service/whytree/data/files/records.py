"""The records of a delimited text, one at a time. Slow, but it knows each one's line."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from whytree.data.columns.amounts import is_number
from whytree.errors import InvalidInput
from whytree.model.spelling import tidy

MAX_CELL_CHARACTERS = 131_072  # the csv module's own limit


@dataclass(frozen=True)
class Record:
    line: int
    end: int  # the offset just past it
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @cached_property
    def are_numbers(self) -> list[bool]:
        return [bool(cell) and is_number(tidy(cell)) for cell in self.cells]

    @property
    def numbers(self) -> int:
        return sum(self.are_numbers)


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
    space_after_quote = re.compile(
        f'" +(?=[{re.escape(separator)}\n]|$)' if separator != " " else '" +$'
    )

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
