"""Copy a live store into an empty one. Backup, restore and the move to PostgreSQL are all this."""

from sqlalchemy import Connection, insert, select

from whytree.errors import Conflict
from whytree.storage.models import write_atomically
from whytree.storage.store import Store
from whytree.storage.tables import job_outputs, jobs, metadata, models


def copy_store(source: Store, destination: Store) -> dict[str, int]:
    """One consistent snapshot, written in one transaction. Gives the rows copied by table."""
    tables = [table for table in metadata.sorted_tables if table not in (jobs, job_outputs)]
    copied = dict.fromkeys((table.name for table in tables), 0)
    with source.database.reading() as reader, destination.database.writing("copy") as writer:
        if any(writer.execute(select(table).limit(1)).first() for table in tables):
            raise Conflict(
                "store_not_empty", "The destination already holds data. Give an empty one."
            )
        if source.database.is_sqlite:
            reader.exec_driver_sql("BEGIN")
        else:
            reader.execution_options(isolation_level="REPEATABLE READ")
        for table in tables:
            size = 1 if table is models else 4096
            for rows in reader.execute(
                select(table).execution_options(yield_per=size)
            ).partitions():
                if table is models:
                    _copy_model(dict(rows[0]._mapping), source, destination, writer)
                else:
                    destination.database.insert_new(writer, table, rows)
                copied[table.name] += len(rows)
    return copied


def _copy_model(
    row: dict[str, object], source: Store, destination: Store, writer: Connection
) -> None:
    document = row["document"] or source.models.document(str(row["id"]))
    assert isinstance(document, bytes)
    if folder := destination.models.folder:
        write_atomically(folder / f"{row['id']}.json", document)
    writer.execute(insert(models).values(row | {"document": None if folder else document}))
