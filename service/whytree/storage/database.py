"""One SQLite or PostgreSQL database, with durable commits."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, create_engine, event, exc, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import URL

from whytree.errors import InvalidInput, Unavailable

SCHEMA_VERSION = "0001"
_WAIT_SECONDS = 20
_ROWS_A_STATEMENT = 256
log = logging.getLogger("whytree")


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file, or a PostgreSQL URL."""
        self.is_sqlite = isinstance(location, Path)
        # Parameters hold applicant data, and so must stay out of error messages.
        options: dict[str, Any] = {"hide_parameters": True, "pool_timeout": _WAIT_SECONDS}
        if isinstance(location, Path):
            url = URL.create("sqlite", database=str(location))
            self.engine = create_engine(url, connect_args={"timeout": _WAIT_SECONDS}, **options)
            event.listen(self.engine, "connect", _configure_sqlite)
            return
        if not location.startswith(("postgresql", "postgres:")):
            raise InvalidInput("invalid_setting", "The database URL must start with postgresql://.")
        url = make_url(location).set(drivername="postgresql+psycopg")
        timeouts = {"connect_timeout": 5, "tcp_user_timeout": 1000 * _WAIT_SECONDS}
        try:
            self.engine = create_engine(url, pool_pre_ping=True, connect_args=timeouts, **options)
        except ImportError:
            raise InvalidInput(
                "invalid_setting", "PostgreSQL needs whytree[postgres] installed."
            ) from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.error("The database failed: %s", cause)
            raise store_unavailable() from None

    @contextmanager
    def writing(self, lock: str | None = None) -> Iterator[Connection]:
        """One transaction. Those that name the same `lock` run one after another."""
        with self.reading() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif lock:
                connection.execute(
                    text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": lock}
                )
            yield connection
            connection.commit()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what happens on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def insert_new(
        self, connection: Connection, table: Table, rows: Sequence[Sequence[object]]
    ) -> None:
        """Insert whole rows, skipping those whose key is taken.

        Many rows share a statement, because the driver gives up the interpreter lock for each one
        and must then wait for it behind the serving thread.
        """
        names = ", ".join(f'"{column.name}"' for column in table.columns)
        one = f"({','.join(['?' if self.is_sqlite else '%s'] * len(table.columns))})"
        start = 0
        while start < len(rows):
            # Few distinct lengths, so that prepared statements are reused.
            left = min(len(rows) - start, _ROWS_A_STATEMENT)
            count = left if left < 16 else left // 16 * 16
            values = ",".join([one] * count)
            connection.exec_driver_sql(
                f"INSERT INTO {table.name} ({names}) VALUES {values} ON CONFLICT DO NOTHING",
                tuple(chain.from_iterable(rows[start : start + count])),
            )
            start += count

    def migrate(self) -> None:
        with self.writing(lock="migrations") as connection:
            version = None
            if inspect(connection).has_table("alembic_version"):
                version = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if version == SCHEMA_VERSION:
                return
            if version and version > SCHEMA_VERSION:
                raise InvalidInput(
                    "newer_store", "A later release wrote this store. Upgrade Whytree."
                )
            # Imported here because it adds a fifth of a second to every start.
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "whytree.storage:migrations")
            command.upgrade(settings, SCHEMA_VERSION)

    def forget_overwritten(self) -> None:
        """Empty SQLite's log, which still holds what was just overwritten."""
        if self.is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def store_unavailable() -> Unavailable:
    return Unavailable(
        "store_unavailable",
        "The store cannot be reached or written (is its disk full?), so nothing was decided. Try "
        "again.",
    )


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            # Changing a new file's mode does not wait for another process that is doing the same.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    for pragma in (
        "synchronous=FULL",
        "fullfsync=ON",
        "foreign_keys=ON",
        "secure_delete=ON",
        "cache_size=-16000",
    ):
        connection.execute(f"PRAGMA {pragma}")
