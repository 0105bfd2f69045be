"""Stored times, and ids that sort by time."""

import os
import time
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME_DIGITS = 14


def now() -> int:
    return time.time_ns() // 1000


def as_datetime(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def new_id_prefix() -> str:
    """The time and 40 random bits. `numbered_id` completes it."""
    return f"{now():0{_TIME_DIGITS}x}{os.urandom(5).hex()}"


def numbered_id(prefix: str, number: int) -> str:
    return f"{prefix}{number:08x}"


def time_of(id_: str) -> datetime:
    return as_datetime(int(id_[:_TIME_DIGITS], 16))


def first_id_at(moment: datetime) -> str:
    """Sorts before every id made at or after this moment. A time without a zone is UTC."""
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    microseconds = min(max(elapsed // timedelta(microseconds=1), 0), 16**_TIME_DIGITS - 1)
    return f"{microseconds:0{_TIME_DIGITS}x}"
