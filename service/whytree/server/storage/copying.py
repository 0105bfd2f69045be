"""Copy a live store into an empty one. Backup, restore and the move to PostgreSQL are all this."""

from sqlalchemy import Connection, Select, Table, insert, select

from whytree.errors import Conflict, NotFound
from whytree.server.storage import search
from whytree.server.storage.datasets import IS_KEPT
from whytree.server.storage.models import write_atomically
from whytree.server.storage.preferences import COPY, FINISHED, UNFINISHED
from whytree.server.storage.store import Store
from whytree.server.storage.tables import (
    batches,
    dataset_parts,
    datasets,
    decisions,
    job_outputs,
    jobs,
    metadata,
    models,
    preferences,
    write_checks,
)

_TABLES = [each for each in metadata.sorted_tables if each not in (jobs, job_outputs, write_checks)]
_ROWS_AT_ONCE = 4096


def copy_store(source: Store, destination: Store) -> dict[str, int]:
    """One consistent snapshot, written in one transaction. Gives the rows copied by table.

    Until that commit the destination is marked, so that nothing takes it for an empty store.
    """
    with destination.database.writing(COPY) as writer:
        _refuse_unless_empty(writer)
        destination.preferences.set_in(writer, COPY, UNFINISHED)
    copied = dict.fromkeys((table.name for table in _TABLES), 0)
    with source.database.snapshot() as reader, destination.database.writing(COPY) as writer:
        _refuse_unless_empty(writer)  # another copy may have come first
        for table in _TABLES:
            size = 1 if table in (models, dataset_parts) else _ROWS_AT_ONCE
            for rows in reader.execute(_kept(table).execution_options(yield_per=size)).partitions():
                if table is models:
                    _copy_model(rows[0]._asdict(), source, destination, writer)
                elif table is dataset_parts:
                    writer.execute(insert(table).values(rows[0]._asdict()))
                else:
                    destination.database.insert_new(writer, table, rows)
                copied[table.name] += len(rows)
        destination.preferences.set_in(writer, COPY, FINISHED)
    return copied


def is_blank(store: Store) -> bool:
    """It holds nothing, and is no finished copy of a store that held nothing."""
    with store.database.reading() as connection:
        return _is_empty(connection) and store.preferences.get(COPY) is None


def _is_empty(connection: Connection) -> bool:
    return not any(connection.execute(_kept(table).limit(1)).first() for table in _TABLES)


def _kept(table: Table) -> Select[*tuple[object, ...]]:
    conditions = {
        decisions: search.is_a_record(),
        batches: batches.c.state == "recorded",
        datasets: IS_KEPT,
        dataset_parts: dataset_parts.c.dataset.in_(select(datasets.c.id).where(IS_KEPT)),
        preferences: preferences.c.name != COPY,
    }
    return select(table).where(conditions[table]) if table in conditions else select(table)


def _refuse_unless_empty(connection: Connection) -> None:
    if not _is_empty(connection):
        raise Conflict("store_not_empty", "The destination already holds data. Give an empty one.")


def _copy_model(
    row: dict[str, object], source: Store, destination: Store, writer: Connection
) -> None:
    try:
        document = row["document"] or source.models.document(str(row["id"]))
    except NotFound:
        raise Conflict(
            "model_deleted", f"The model {row['id']} was deleted during the copy. Run it again."
        ) from None
    assert isinstance(document, bytes)
    if folder := destination.models.folder:
        write_atomically(folder / f"{row['id']}.json", document)
    writer.execute(insert(models).values(row | {"document": None if folder else document}))
