"""One SQLite or PostgreSQL database, with durable commits."""

import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    Connection,
    Row,
    Select,
    Table,
    create_engine,
    delete,
    event,
    exc,
    insert,
    inspect,
    make_url,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import URL

from whytree.errors import InvalidInput, Unavailable
from whytree.server.storage import inserts
from whytree.server.storage.tables import write_checks

SCHEMA_VERSION = "0005"
RELEASES = "releases"  # the lock for all that depends on which models are in service
RECORDING = "recording"  # the lock that is held from taking a record's time until its commit
_WAIT_SECONDS = 20
_CHECKED_BYTES = 32 << 10  # as many pages as a decision changes
_CHECKPOINT_SECONDS = 0.05
_SECONDS_BETWEEN_TRIES = 0.001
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
        arguments = {
            "connect_timeout": 5,
            "tcp_user_timeout": 1000 * _WAIT_SECONDS,
            "prepare_threshold": None,  # behind a pooler, each transaction meets another session
        }
        options["isolation_level"] = "AUTOCOMMIT"  # `writing` begins transactions itself
        try:
            self.engine = create_engine(url, pool_pre_ping=True, connect_args=arguments, **options)
        except ImportError:
            raise InvalidInput(
                "invalid_setting", "PostgreSQL needs whytree[postgres] installed."
            ) from None

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.error("The database failed: %s", cause)
            raise store_unavailable() from None

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """For several reads that must all see the store as it was at one moment."""
        with self.reading() as connection:
            level = "" if self.is_sqlite else " ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(f"BEGIN{level}")
            yield connection

    def first(self, query: Select[*tuple[Any, ...]]) -> Row[Any] | None:
        with self.reading() as connection:
            return connection.execute(query.limit(1)).first()

    @contextmanager
    def writing(
        self, lock: str | None = None, shared_lock: str | None = None
    ) -> Iterator[Connection]:
        """One transaction. Those that name the same `lock` run one after another.

        Any number may hold a `shared_lock` at once, but not while another has it as its `lock`.
        """
        with self.reading() as connection:
            if self.is_sqlite:
                _begin_in_turn(connection)
            else:
                locks = [
                    f"SELECT pg_advisory_xact_{kind}({zlib.crc32(name.encode())})"
                    for kind, name in (("lock", lock), ("lock_shared", shared_lock))
                    if name
                ]
                connection.exec_driver_sql("; ".join(["BEGIN", *locks]))
            yield connection
            connection.commit()

    @contextmanager
    def writing_in_bulk(self, lock: str | None = None) -> Iterator[Connection]:
        """One of a long run of transactions, which must not keep other writers out."""
        with self.writing(lock) as connection:
            yield connection
        if self.is_sqlite:
            time.sleep(2 * _SECONDS_BETWEEN_TRIES)

    def read_in_index_order(self, connection: Connection) -> None:
        """For a query that stops after its first rows.

        PostgreSQL misjudges the size of a new batch, and would sort all of it for each page, or
        spend a tenth of a second on compiling the query.
        """
        if not self.is_sqlite:
            connection.exec_driver_sql("SET LOCAL enable_sort = off; SET LOCAL jit = off")

    def check_writable(self) -> None:
        """A full disk can still be read, so only a commit shows that a decision can be kept."""
        with self.writing("write check") as connection:
            connection.execute(delete(write_checks))
            connection.execute(insert(write_checks).values(filler=os.urandom(_CHECKED_BYTES)))

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what happens on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def insert_new(self, connection: Connection, table: Table, rows: inserts.Rows) -> None:
        """Insert whole rows of texts and numbers, skipping those whose key is taken."""
        statements = inserts.for_sqlite if self.is_sqlite else inserts.for_postgresql
        for statement, parameters in statements(table, rows):
            connection.exec_driver_sql(statement, parameters)

    def copy_file_to(self, path: Path) -> None:
        """SQLite only. The copy is of one moment, whatever its schema."""
        with self.reading() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def is_outdated(self) -> bool:
        with self.reading() as connection:
            version = _schema_version(connection)
        return version is not None and version < SCHEMA_VERSION

    def migrate(self) -> None:
        with self.writing(lock="migrations") as connection:
            version = _schema_version(connection)
            if version == SCHEMA_VERSION:
                return
            if version and version > SCHEMA_VERSION:
                raise InvalidInput(
                    "newer_store", "A later release wrote this store. Upgrade Whytree."
                )
            # Imported here because it adds a fifth of a second to every start.
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "whytree.server.storage:migrations")
            command.upgrade(settings, SCHEMA_VERSION)

    def forget_overwritten(self) -> bool:
        """Empty SQLite's log, which still holds what was overwritten. False if it is in use.

        A long reader, such as a backup, needs the log. Waiting for one would keep all writers out.
        """
        if not self.is_sqlite:
            return True
        with self.reading() as connection:
            run = connection.exec_driver_sql
            _, frames, frames_moved = run("PRAGMA wal_checkpoint(PASSIVE)").one()
            if frames_moved < frames:
                return False
            with _waiting_at_most(connection, _CHECKPOINT_SECONDS):
                is_busy, _, _ = run("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return not is_busy


def store_unavailable() -> Unavailable:
    return Unavailable(
        "store_unavailable",
        "The store cannot be reached or written (is its disk full?), so nothing was decided. Try "
        "again.",
    )


def _schema_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return cast(str | None, connection.scalar(text("SELECT version_num FROM alembic_version")))


@contextmanager
def _waiting_at_most(connection: Connection, seconds: float) -> Iterator[sqlite3.Connection]:
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    driver.execute(f"PRAGMA busy_timeout={int(1000 * seconds)}")
    try:
        yield driver
    finally:
        driver.execute(f"PRAGMA busy_timeout={1000 * _WAIT_SECONDS}")


def _begin_in_turn(connection: Connection) -> None:
    """SQLite's own waiting tries ever more rarely, and so misses the gaps that a batch leaves."""
    with _waiting_at_most(connection, 0) as driver:
        _execute_when_free(driver, "BEGIN IMMEDIATE")


def _execute_when_free(connection: sqlite3.Connection, statement: str) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
            if not is_busy or time.monotonic() > deadline:
                raise
            time.sleep(_SECONDS_BETWEEN_TRIES)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself
    # Changing a new file's mode does not wait for another process that is doing the same.
    _execute_when_free(connection, "PRAGMA journal_mode=WAL")
    for pragma in (
        "synchronous=FULL",
        "fullfsync=ON",
        "foreign_keys=ON",
        "secure_delete=ON",
        "cache_size=-16000",
        "wal_autocheckpoint=4000",  # index pages that change often are then moved less often
    ):
        connection.execute(f"PRAGMA {pragma}")
