"""Totals and notes below the last row of data."""

import re
from collections import Counter

from whytree.data.columns.amounts import is_number
from whytree.data.files.records import Record, records
from whytree.model.spelling import text_key

_TAIL_LINES = 30
_TOTAL = re.compile(r"((grand |sub-? ?)?totals?|total general|sum|summe|gesamt(summe|ergebnis)?):?")
_NOTE = re.compile(
    r"\b(generated|exported|printed|created|source|notes?|page|end of|rows?|records?|report"
    r"|confidential|copyright|total)\b|^[#*©]|: "
)


def end_of_data(
    text: bytes, separator: str, first: int, width: int, rows: list[Record], every_row: bool
) -> tuple[int, list[Record]]:
    """The offset past the last row of data, which starts at `first`, and the footers after it."""
    end = len(text)
    footers: list[Record] = []
    starts = Counter(text_key(row.cells[0]) for row in rows)
    tail: list[tuple[int, Record]] = []
    while end > first and sum(bool(record.filled) for _, record in tail) < _TAIL_LINES:
        start = max(text.rfind(b"\n", first, end - 1) + 1, first)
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
            if width == 1 or in_cell or not _is_footer(record, width, set_apart, starts, every_row):
                break
            footers.insert(0, record)
        elif width == 1 and record.cells:
            break
        end = start
    return end, footers


def _is_footer(
    record: Record, width: int, set_apart: bool, starts: Counter[str], every_row: bool
) -> bool:
    """A row that may be an applicant, or cut-off data, is no footer: it must get an answer."""
    first = text_key(record.filled[0])
    if is_number(first) or starts[first] > 1:
        return False
    if every_row and len(record.filled) == width:
        return False
    is_total = _TOTAL.fullmatch(first) and record.cells[0].strip()
    is_short, is_lone = len(record.cells) < width, len(record.filled) == 1
    # Beside one name, one blank is no sign of a note.
    is_lone = is_lone and not (every_row and len(record.cells) == width == 2)
    if is_total or ((is_short or is_lone) and (set_apart or _NOTE.search(first))):
        return True
    return len(record.cells) == 1 and (len(first.split()) >= 3 or not any(map(str.isalnum, first)))
