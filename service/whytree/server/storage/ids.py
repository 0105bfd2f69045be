"""Ids of records: 32 hex digits, of which the last cannot be guessed.

    single decision   0657f3a1c2d4e5 9f1c03b7a2d8e64c05    its time, and 72 random bits
    row of a batch    b000002a 0000001f 7d02c4e19ab3f658   the batch, the row, and 64 random bits

A batch's rows are written long before its time is known, so their ids hold none. They sort after
every single decision, which gives each kind a range of its own in every index.

A *position* is a text that sorts by time. A single decision's is its id; a batch's is the time of
its last commit, followed by its prefix.
"""

import os
from datetime import datetime

from whytree.server.storage.clock import as_datetime, as_microseconds, now

FIRST_BATCH = "b0000000"
PAST_HEX = "g"  # after a prefix, it sorts past every id that has the prefix
_TIME_DIGITS = 14
_ROW_DIGITS = 8


def random_id() -> str:
    return os.urandom(16).hex()


def single_ids(count: int) -> list[str]:
    """In rising order, as an index takes them fastest."""
    time = _time_digits(now())
    return [time + tail for tail in sorted(_random_tails(count, digits=18))]


def next_batch_prefix(last: str | None) -> str:
    return f"{int(last or FIRST_BATCH, 16) + 1:x}"


def batch_ids(prefix: str, rows: list[int]) -> list[str]:
    tails = _random_tails(len(rows), digits=16)
    return [f"{prefix}{row:08x}{tail}" for row, tail in zip(rows, tails, strict=True)]


def row_of(decision_id: str, prefix: str) -> int:
    return int(decision_id.removeprefix(prefix)[:_ROW_DIGITS], 16)


def batch_position(prefix: str) -> str:
    return _time_digits(now()) + prefix


def time_of(position: str) -> datetime:
    return as_datetime(int(position[:_TIME_DIGITS], 16))


def first_position_at(moment: datetime) -> str:
    """Sorts before the position of all that was decided at or after this moment."""
    return _time_digits(max(as_microseconds(moment), 0))


def _time_digits(microseconds: int) -> str:
    return f"{min(microseconds, 16**_TIME_DIGITS - 1):0{_TIME_DIGITS}x}"


def _random_tails(count: int, digits: int) -> list[str]:
    size = digits // 2
    return os.urandom(count * size).hex(" ", size).split()
