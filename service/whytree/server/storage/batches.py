"""Recorded batches. Their rows are written unseen, and one small commit then shows them all.

    open ──> recorded
      └────> abandoned ──> swept

Only the rows of a `recorded` batch are records. Sweeping frees the disk of the others; what a
reader sees never depends on it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, update

from whytree.errors import Unavailable
from whytree.server.storage.clock import SECOND, now
from whytree.server.storage.database import RECORDING, RELEASES, Database
from whytree.server.storage.decisions import DecisionRow, with_ids
from whytree.server.storage.ids import FIRST_BATCH, batch_position, next_batch_prefix, row_of
from whytree.server.storage.jobs import end_job, job_cancelled
from whytree.server.storage.models import refuse_unless_in_service
from whytree.server.storage.search import ids_of
from whytree.server.storage.tables import batches, decisions, explanations

ROWS_A_COMMIT = 4096  # short commits let single decisions in between
_LONGEST_SILENCE = 15 * 60 * SECOND


@dataclass(frozen=True)
class BatchKey:
    """An idempotency key, as a batch found it when it began."""

    key: str
    request_hash: str
    earlier_batches: int


@dataclass(frozen=True)
class Finished:
    """What a worker hands back, for the server to commit if somebody still waits for it."""

    model: str | None  # the one that was made or used
    id_prefix: str | None = None  # of the open batch, if any row is to be recorded
    key: BatchKey | None = None


class KeyedBatch(NamedTuple):
    id_prefix: str
    model: str
    request_hash: str


class KeyTaken(Exception):
    """Another batch with the same idempotency key was recorded first."""


class Batches:
    def __init__(self, database: Database) -> None:
        self.database = database

    def open(self, task: str, caller: str, model: str) -> str:
        """Gives the prefix of its ids."""
        last = select(func.max(batches.c.id_prefix)).where(batches.c.id_prefix > FIRST_BATCH)
        with self.database.writing(RELEASES) as connection:
            refuse_unless_in_service(connection, model)
            id_prefix = next_batch_prefix(connection.scalar(last))
            fields = {"task": task, "caller": caller, "model": model, "seen_at": now()}
            connection.execute(insert(batches).values(id_prefix=id_prefix, state="open", **fields))
        return id_prefix

    def write(
        self,
        id_prefix: str,
        ids: list[str],
        records: Iterable[DecisionRow],
        bodies: Mapping[str, str],
    ) -> None:
        """`bodies` are their explanations, by id."""
        self._write_part(id_prefix, explanations, sorted(bodies.items()))
        rows = with_ids(ids, records)
        while part := list(islice(rows, ROWS_A_COMMIT)):
            self._write_part(id_prefix, decisions, part)

    def _write_part(self, id_prefix: str, table: Table, rows: Sequence[Sequence[object]]) -> None:
        with self.database.writing_in_bulk() as connection:
            _change_open_batch(connection, id_prefix, seen_at=now())
            self.database.insert_new(connection, table, rows)

    def commit(self, finished: Finished, caller: str, job: str | None) -> None:
        """Shows the rows and ends the job, both or neither."""
        with self.database.writing(RELEASES, shared_lock=RECORDING) as connection:
            if job and not end_job(connection, job, finished.model):
                raise job_cancelled()
            if finished.id_prefix is None:
                return
            fields: dict[str, object] = {}
            if key := finished.key:
                if len(_with_key(connection, caller, key.key)) != key.earlier_batches:
                    raise KeyTaken
                fields = {"idempotency_key": key.key, "request_hash": key.request_hash}
            position = batch_position(finished.id_prefix)
            _change_open_batch(
                connection, finished.id_prefix, state="recorded", position=position, **fields
            )

    def with_key(self, caller: str, key: str) -> list[KeyedBatch]:
        """Release 0.1.0 could record part of a batch. A second batch then holds the rest."""
        with self.database.reading() as connection:
            return _with_key(connection, caller, key)

    def ids_by_row(self, id_prefix: str) -> dict[int, str]:
        query = select(decisions.c.id).where(ids_of(id_prefix).holds(decisions.c.id))
        with self.database.reading() as connection:
            return {row_of(each, id_prefix): each for each in connection.scalars(query)}

    def abandon_task(self, task: str) -> None:
        """A worker that runs on is stopped by its next write."""
        self._abandon(batches.c.task == task)

    def abandon_model(self, model: str) -> None:
        self._abandon(batches.c.model == model)

    def abandon_silent(self) -> None:
        """Those whose server died."""
        self._abandon(batches.c.seen_at < now() - _LONGEST_SILENCE)

    def _abandon(self, which: ColumnElement[bool]) -> None:
        which &= batches.c.state == "open"
        if self.database.first(select(batches).where(which)):
            with self.database.writing() as connection:
                connection.execute(update(batches).where(which).values(state="abandoned"))

    def sweep_some(self, model: str | None = None) -> bool:
        """Deletes one commit's worth of abandoned rows. False if there were none."""
        query = select(batches.c.id_prefix).where(batches.c.state == "abandoned")
        batch = self.database.first(query.where(batches.c.model == model) if model else query)
        if batch is None:
            return False
        some = select(decisions.c.id).where(ids_of(batch.id_prefix).holds(decisions.c.id))
        some = some.order_by(decisions.c.id).limit(ROWS_A_COMMIT)
        with self.database.writing_in_bulk("sweeping") as connection:
            self.database.read_in_index_order(connection)
            if not connection.execute(delete(decisions).where(decisions.c.id.in_(some))).rowcount:
                # The batch's own row stays, so that its prefix is never given out again.
                this = batches.c.id_prefix == batch.id_prefix
                connection.execute(update(batches).where(this).values(state="swept"))
        return True


def _with_key(connection: Connection, caller: str, key: str) -> list[KeyedBatch]:
    query = select(*batches.c[KeyedBatch._fields]).where(
        batches.c.idempotency_key == key, batches.c.caller == caller
    )
    return list(map(KeyedBatch._make, connection.execute(query)))


def _change_open_batch(connection: Connection, id_prefix: str, **fields: object) -> None:
    """Raises if the batch may not go on."""
    this = batches.c.id_prefix == id_prefix
    is_open = connection.execute(
        update(batches).where(this, batches.c.state == "open").values(**fields)
    ).rowcount
    model = connection.execute(select(batches.c.model).where(this)).scalar_one()
    refuse_unless_in_service(connection, model)
    if not is_open:
        raise Unavailable(
            "batch_abandoned", "The batch was given up, and no row was recorded. Send it again."
        )
