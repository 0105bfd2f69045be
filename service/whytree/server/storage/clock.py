"""Stored times: microseconds since 1970, in UTC."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Row

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1000


def as_datetime(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def with_times(row: Row[Any]) -> dict[str, Any]:
    """A row's fields, with `at` and each `…_at` as a datetime."""
    fields = row._asdict()
    times = (name for name in fields if name == "at" or name.endswith("_at"))
    return fields | {name: fields[name] and as_datetime(fields[name]) for name in times}


def as_microseconds(moment: datetime) -> int:
    """A time without a zone is UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
