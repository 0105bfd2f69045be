"""Admitting tasks, and following those that run in the background."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from whytree.answers import Job
from whytree.errors import Busy, Conflict, Unavailable, WhytreeError
from whytree.faults import unexpected
from whytree.ingest.files.containers import may_be_packed
from whytree.settings import Settings
from whytree.storage.clock import new_id_prefix, now
from whytree.storage.jobs import UNFINISHED
from whytree.workflows.catalog import Catalog
from whytree.workflows.executors import Dask, Executor, LocalProcesses
from whytree.workflows.tasks import FILE, OUTPUT, Task, run_task

_SMALL_FILE_BYTES = 128 << 10
_HEARTBEAT_SECONDS = 0.5
_SILENCE_MICROSECONDS = 30_000_000
_SCRATCH = "whytree-uploads-"


class Ticket:
    """A place in the queue, and a private folder for a task's files."""

    def __init__(self, jobs: "Jobs") -> None:
        self.id, self._jobs = new_id_prefix(), jobs
        self.folder = Path(tempfile.mkdtemp(prefix=f"{_SCRATCH}{os.getpid()}-"))

    def leave_queue(self) -> None:
        self._jobs.admitted.discard(self)

    def close(self) -> None:
        self.leave_queue()
        # Freeing a large file takes a while, and nobody need wait for it.
        asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, self.folder, True)


class Jobs:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.catalog, self.store, self.settings = catalog, catalog.store, settings
        self.admitted: set[Ticket] = set()
        self._background: set[asyncio.Task[None]] = set()
        self._executor: Executor = (
            Dask(settings.scheduler)
            if settings.scheduler
            else LocalProcesses(
                self.store.location, settings.job_processes, settings.job_memory_bytes
            )
        )
        _remove_abandoned_uploads()

    def admit(self) -> Ticket:
        """Called before an upload is read, so that a refusal is quick."""
        if len(self.admitted) >= self.settings.job_processes + self.settings.max_queued_jobs:
            raise Busy(
                "queue_full",
                f"{len(self.admitted)} jobs are running or waiting, which is the limit. Try again "
                "later.",
            )
        self.admitted.add(ticket := Ticket(self))
        return ticket

    async def run(self, task: Task, ticket: Ticket) -> str | None:
        """The answer is then in the ticket's folder."""
        is_small = task.kind != "training" and _is_small(ticket.folder / FILE)
        try:
            async with asyncio.timeout(self.settings.job_seconds):
                if is_small:  # it need not wait behind a training
                    return await asyncio.to_thread(run_task, task, ticket.folder, self.catalog)
                return await self._executor.run(task, ticket.folder)
        except BaseException as error:
            # With an idempotency key, the records stay for the retry to complete.
            if task.kind == "batch" and not task.idempotency_key:
                with suppress(WhytreeError):
                    await asyncio.to_thread(self.store.decisions.discard_batch, task.id)
            if isinstance(error, TimeoutError):
                raise Unavailable(
                    "job_timed_out",
                    f"The job ran past its limit of {self.settings.job_seconds:g} seconds.",
                ) from None
            raise
        finally:
            ticket.leave_queue()

    async def start(self, task: Task, ticket: Ticket) -> Job:
        """The ticket now belongs to the job."""
        await asyncio.to_thread(self.store.jobs.add, task.id, task.kind, task.caller)
        job = await asyncio.to_thread(self.get, task.id)
        self._background.add(following := asyncio.create_task(self._follow(task, ticket)))
        following.add_done_callback(self._background.discard)
        return job

    async def _follow(self, task: Task, ticket: Ticket) -> None:
        jobs, running = self.store.jobs, asyncio.create_task(self._run_and_keep(task, ticket))
        ending: dict[str, object] = {}
        try:
            while not (await asyncio.wait([running], timeout=_HEARTBEAT_SECONDS))[0]:
                with suppress(Unavailable):  # the database may be back by the next beat
                    if not await asyncio.to_thread(jobs.update, task.id, seen_at=now()):
                        return
            ending = {"state": "done", "stage": "done", "progress": 1.0, "model": running.result()}
        except asyncio.CancelledError:
            ending = _failed(_server_stopped())
        except Exception as error:
            ending = _failed(error if isinstance(error, WhytreeError) else unexpected(error))
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            ticket.close()
        with suppress(Unavailable):  # then its silence fails it
            await asyncio.to_thread(jobs.update, task.id, **ending)

    async def _run_and_keep(self, task: Task, ticket: Ticket) -> str | None:
        model = await self.run(task, ticket)
        if task.kind == "batch":
            await asyncio.to_thread(self.store.jobs.save_output, task.id, ticket.folder / OUTPUT)
        return model

    def get(self, job_id: str) -> Job:
        row = self.store.jobs.get(job_id)
        if row.state in UNFINISHED and row.seen_at < now() - _SILENCE_MICROSECONDS:
            self.store.jobs.update(job_id, **_failed(_server_stopped()))
            row = self.store.jobs.get(job_id)
        result = f"/models/{row.model}" if row.kind == "training" else f"/jobs/{job_id}/result"
        fields = {
            "error": row.error and orjson.loads(row.error),
            "result": result if row.state == "done" else None,
        }
        return Job(**row._asdict() | fields)

    def cancel(self, job_id: str) -> Job:
        """Whichever replica follows the job sees this at its next beat."""
        self.store.jobs.update(job_id, state="cancelled")
        return self.get(job_id)

    def output(self, job: Job) -> Iterator[bytes]:
        if job.state != "done" or job.kind != "batch":
            raise Conflict(
                "no_result",
                f"Only a finished batch has a file, and this {job.kind} job is {job.state}.",
            )
        return self.store.jobs.output(job.id)

    async def close(self) -> None:
        """Background jobs get the time allowed for shutdown, and are then failed."""
        if self._background:
            _, unfinished = await asyncio.wait(
                self._background, timeout=self.settings.shutdown_seconds
            )
            for following in unfinished:
                following.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        await self._executor.close()


def _is_small(file: Path) -> bool:
    if not file.exists() or file.stat().st_size >= _SMALL_FILE_BYTES:
        return False
    with file.open("rb") as opened:
        return not may_be_packed(opened.read(8))


def _failed(error: WhytreeError) -> dict[str, object]:
    return {"state": "failed", "error": orjson.dumps(error.problem()).decode()}


def _server_stopped() -> Unavailable:
    return Unavailable(
        "server_stopped", "The server that held the job stopped before it ended. Send it again."
    )


def _remove_abandoned_uploads() -> None:
    """A server that was killed leaves applicant data in its folders."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*-*"):
        try:
            os.kill(int(folder.name.removeprefix(_SCRATCH).partition("-")[0]), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (ValueError, PermissionError):
            continue
