"""The state of background jobs, which every replica can read and cancel."""

from collections.abc import Iterator
from pathlib import Path

import orjson
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from whytree.answers import Job
from whytree.errors import Conflict, NotFound, Unavailable, WhytreeError
from whytree.server.storage.clock import SECOND, now
from whytree.server.storage.database import Database
from whytree.server.storage.tables import job_outputs, jobs

UNFINISHED = ("queued", "running")
KEPT_DAYS = 7
_LONGEST_SILENCE = 30 * SECOND
_PART_BYTES = 4 << 20


class Jobs:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, job_id: str, kind: str, caller: str) -> None:
        with self.database.writing() as connection:
            row = (job_id, kind, caller, "queued", "waiting", 0.0, now(), None, None)
            connection.execute(insert(jobs).values(row))

    def get(self, job_id: str, caller: str) -> Job:
        """To anyone but its caller, a job does not exist."""
        query = select(jobs).where(jobs.c.id == job_id, jobs.c.caller == caller, ~_is_expired())
        if (row := self.database.first(query)) is None:
            raise _unknown_job()
        if row.state in UNFINISHED and row.seen_at < now() - _LONGEST_SILENCE:
            self.fail(job_id, server_stopped())
            return self.get(job_id, caller)
        return Job(**row._asdict() | {"error": row.error and orjson.loads(row.error)}, result=None)

    def fail(self, job_id: str, error: WhytreeError) -> None:
        self.update(job_id, state="failed", error=orjson.dumps(error.problem()).decode())

    def update(self, job_id: str, **fields: object) -> bool:
        """False if the job has already ended, which nothing can undo."""
        with self.database.writing() as connection:
            return _update(connection, job_id, **fields)

    def save_output(self, job_id: str, path: Path) -> None:
        with path.open("rb") as file:
            for part, data in enumerate(iter(lambda: file.read(_PART_BYTES), b"")):
                with self.database.writing_in_bulk() as connection:
                    if not _update(connection, job_id, seen_at=now()):
                        raise job_cancelled()
                    same = (job_outputs.c.job == job_id) & (job_outputs.c.part == part)
                    connection.execute(delete(job_outputs).where(same))  # an earlier attempt's
                    connection.execute(insert(job_outputs).values((job_id, part, data)))

    def output(self, job_id: str) -> Iterator[bytes]:
        query, part = select(job_outputs.c.data).where(job_outputs.c.job == job_id), 0
        while row := self.database.first(query.where(job_outputs.c.part == part)):
            yield row.data
            part += 1
        if not self.database.first(select(jobs).where(jobs.c.id == job_id, ~_is_expired())):
            raise _unknown_job()  # it expired on the way, and a part must not pass for the whole

    def sweep_some(self) -> bool:
        """Deletes one part of a file that nobody can fetch any more. False if there was none."""
        is_over = _is_expired() | jobs.c.state.in_(("failed", "cancelled"))
        parts = select(job_outputs.c.job, job_outputs.c.part).join(jobs).where(is_over)
        if stale := self.database.first(parts):
            this = (job_outputs.c.job == stale.job) & (job_outputs.c.part == stale.part)
            with self.database.writing_in_bulk() as connection:
                connection.execute(delete(job_outputs).where(this))
        elif self.database.first(select(jobs).where(_is_expired())):
            with self.database.writing() as connection:
                connection.execute(delete(jobs).where(_is_expired()))
        return stale is not None


def end_job(connection: Connection, job_id: str, model: str | None) -> bool:
    done = {"state": "done", "stage": "done", "progress": 1.0}
    return _update(connection, job_id, **done, model=model, seen_at=now())


def server_stopped() -> Unavailable:
    return Unavailable(
        "server_stopped", "The server that held the job stopped before it ended. Send it again."
    )


def job_cancelled() -> Conflict:
    return Conflict("job_cancelled", "The job was cancelled.")


def _update(connection: Connection, job_id: str, **fields: object) -> bool:
    unfinished = (jobs.c.id == job_id) & jobs.c.state.in_(UNFINISHED)
    return bool(connection.execute(update(jobs).where(unfinished).values(**fields)).rowcount)


def _is_expired() -> ColumnElement[bool]:
    return jobs.c.seen_at < now() - KEPT_DAYS * 24 * 3600 * SECOND


def _unknown_job() -> NotFound:
    return NotFound(
        "unknown_job", f"You started no job with this id. Jobs are kept for {KEPT_DAYS} days."
    )
