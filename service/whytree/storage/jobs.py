"""The state of background jobs, which every replica can read and cancel."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Row, delete, insert, select, update

from whytree.errors import NotFound
from whytree.storage.clock import now
from whytree.storage.database import Database
from whytree.storage.tables import job_outputs, jobs

UNFINISHED = ("queued", "running")
KEPT_DAYS = 7
_PART_BYTES = 4 << 20


class Jobs:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, job_id: str, kind: str, caller: str) -> None:
        with self.database.writing() as connection:
            connection.execute(
                delete(jobs).where(jobs.c.seen_at < now() - KEPT_DAYS * 86_400_000_000)
            )
            row = (job_id, kind, caller, "queued", "waiting", 0.0, now(), None, None)
            connection.execute(insert(jobs).values(row))

    def get(self, job_id: str) -> Row[Any]:
        with self.database.reading() as connection:
            row = connection.execute(select(jobs).where(jobs.c.id == job_id)).first()
        if row is None:
            raise NotFound(
                "unknown_job", f"No job has this id. Jobs are kept for {KEPT_DAYS} days."
            )
        return row

    def update(self, job_id: str, **fields: object) -> bool:
        """False if the job has already ended, which nothing can undo."""
        unfinished = (jobs.c.id == job_id) & jobs.c.state.in_(UNFINISHED)
        with self.database.writing() as connection:
            return bool(
                connection.execute(update(jobs).where(unfinished).values(**fields)).rowcount
            )

    def save_output(self, job_id: str, path: Path) -> None:
        with path.open("rb") as file:
            for part, data in enumerate(iter(lambda: file.read(_PART_BYTES), b"")):
                with self.database.writing() as connection:
                    self.database.insert_new(connection, job_outputs, [(job_id, part, data)])

    def output(self, job_id: str) -> Iterator[bytes]:
        query, part = select(job_outputs.c.data).where(job_outputs.c.job == job_id), 0
        while True:
            with self.database.reading() as connection:
                data = connection.scalar(query.where(job_outputs.c.part == part))
            if data is None:
                return
            yield data
            part += 1
