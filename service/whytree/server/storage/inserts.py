"""Inserting many rows in few statements. A row whose key is taken is skipped."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

import orjson
from sqlalchemy import Table

Rows = Sequence[Sequence[object]]
Statements = Iterator[tuple[str, tuple[object, ...]]]
_ROWS_A_STATEMENT = 256


def for_sqlite(table: Table, rows: Rows) -> Statements:
    """The driver gives up the interpreter lock for each statement, and must then wait for it."""
    start = 0
    while start < len(rows):
        # Few distinct lengths, so that prepared statements are reused.
        left = min(len(rows) - start, _ROWS_A_STATEMENT)
        count = left if left < 16 else left // 16 * 16
        yield _from_values(table, count), tuple(chain.from_iterable(rows[start : start + count]))
        start += count


def for_postgresql(table: Table, rows: Rows) -> Statements:
    """The rows travel as one JSON array, because the driver is slow with many parameters."""
    if rows:
        yield _from_json(table), (orjson.dumps(rows, default=tuple).decode(),)


@cache
def _from_values(table: Table, count: int) -> str:
    one = f"({','.join('?' * len(table.columns))})"
    return _insert(table, f"VALUES {','.join([one] * count)}")


@cache
def _from_json(table: Table) -> str:
    cells = [f"CAST(cells ->> {at} AS {column.type})" for at, column in enumerate(table.columns)]
    return _insert(table, f"SELECT {', '.join(cells)} FROM jsonb_array_elements(%s::jsonb) cells")


def _insert(table: Table, source: str) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    return f"INSERT INTO {table.name} ({names}) {source} ON CONFLICT DO NOTHING"
