"""Admitting tasks, and following those that run in the background."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from whytree.answers import Job
from whytree.data.files.containers import may_be_packed
from whytree.errors import Busy, Conflict, Unavailable, WhytreeError
from whytree.server.faults import unexpected
from whytree.server.jobs.executors import Dask, Executor, LocalProcesses
from whytree.server.jobs.scratch import ScratchFolder, remove_abandoned_folders
from whytree.server.jobs.tasks import FILE, OUTPUT, Task, run_in_folder, scratch_failed
from whytree.server.services.catalog import Catalog
from whytree.server.settings import Settings
from whytree.server.storage.batches import KeyTaken
from whytree.server.storage.clock import now
from whytree.server.storage.ids import random_id
from whytree.server.storage.jobs import server_stopped

_MOST_UPLOADS_OF_A_CALLER = 100
_SMALL_FILE_BYTES = 128 << 10
_HEARTBEAT_SECONDS = 0.5


class Ticket:
    """A private folder for a task's files, and later its place in the queue."""

    def __init__(self, jobs: Jobs, caller: str) -> None:
        self.id, self.caller, self._jobs = random_id(), caller, jobs
        try:
            self._scratch = ScratchFolder()
        except OSError as error:
            raise scratch_failed(error) from None
        self.folder = self._scratch.path

    def leave_queue(self) -> None:
        self._jobs.uploading.discard(self)
        self._jobs.queued.discard(self)

    def close(self) -> None:
        self.leave_queue()
        # Freeing a large file takes a while, and nobody need wait for it.
        asyncio.get_running_loop().run_in_executor(None, self._scratch.remove)


class Jobs:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.catalog, self.store, self.settings = catalog, catalog.store, settings
        self.uploading: set[Ticket] = set()
        self.queued: set[Ticket] = set()
        self._background: set[asyncio.Task[None]] = set()
        self._executor: Executor = (
            Dask(settings.scheduler)
            if settings.scheduler
            else LocalProcesses(
                self.store.location, settings.job_processes, settings.job_memory_bytes
            )
        )
        remove_abandoned_folders()

    def admit(self, caller: str) -> Ticket:
        """Called before an upload is read, so that a refusal is quick."""
        self._refuse_if_full()
        if sum(each.caller == caller for each in self.uploading) >= _MOST_UPLOADS_OF_A_CALLER:
            raise Busy(
                "queue_full",
                f"{_MOST_UPLOADS_OF_A_CALLER} of your uploads are under way, which is the limit. "
                "Try again later.",
            )
        self.uploading.add(ticket := Ticket(self, caller))
        return ticket

    def enqueue(self, ticket: Ticket) -> None:
        """Only a whole upload takes a place, so that slow senders cannot fill the queue."""
        self._refuse_if_full()
        self.uploading.remove(ticket)
        self.queued.add(ticket)

    def _refuse_if_full(self) -> None:
        if len(self.queued) >= self.settings.job_processes + self.settings.max_queued_jobs:
            raise Busy(
                "queue_full",
                f"{len(self.queued)} jobs are running or waiting, which is the limit. Try again "
                "later.",
            )

    async def run(self, task: Task, ticket: Ticket) -> str | None:
        """Gives the model that was made or used. The answer is then in the ticket's folder."""
        try:
            async with asyncio.timeout(self.settings.job_seconds):
                while True:
                    with suppress(KeyTaken):  # the next run answers with the other batch's ids
                        return await self._run_and_commit(task, ticket)
        except TimeoutError:
            raise Unavailable(
                "job_timed_out",
                f"The job ran past its limit of {self.settings.job_seconds:g} seconds.",
            ) from None
        finally:
            ticket.leave_queue()
            if task.kind == "batch":
                with suppress(Unavailable):  # then its silence abandons it
                    await asyncio.to_thread(self.store.batches.abandon_task, task.id)

    async def _run_and_commit(self, task: Task, ticket: Ticket) -> str | None:
        """A worker never commits: only the server knows whether somebody still waits."""
        if task.kind != "training" and _is_small(ticket.folder / FILE):
            # It need not wait behind a training.
            finished = await asyncio.to_thread(run_in_folder, task, ticket.folder, self.catalog)
        else:
            finished = await self._executor.run(task, ticket.folder)
        job = task.id if task.is_tracked else None
        if job and task.kind == "batch":
            await asyncio.to_thread(self.store.jobs.save_output, job, ticket.folder / OUTPUT)
        if job or finished.id_prefix:
            await asyncio.to_thread(self.store.batches.commit, finished, task.caller, job)
        return finished.model

    async def start(self, task: Task, ticket: Ticket) -> Job:
        """The ticket now belongs to the job."""
        await asyncio.to_thread(self.store.jobs.add, task.id, task.kind, task.caller)
        job = await asyncio.to_thread(self.get, task.id, task.caller)
        self._background.add(following := asyncio.create_task(self._follow(task, ticket)))
        following.add_done_callback(self._background.discard)
        return job

    async def _follow(self, task: Task, ticket: Ticket) -> None:
        jobs, running = self.store.jobs, asyncio.create_task(self.run(task, ticket))
        failure: WhytreeError | None = None
        try:
            while not (await asyncio.wait([running], timeout=_HEARTBEAT_SECONDS))[0]:
                with suppress(Unavailable):  # the database may be back by the next beat
                    if not await asyncio.to_thread(jobs.update, task.id, seen_at=now()):
                        return
            running.result()
        except asyncio.CancelledError:
            failure = server_stopped()
        except Exception as error:
            failure = error if isinstance(error, WhytreeError) else unexpected(error)
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            ticket.close()
        if failure:
            with suppress(Unavailable):  # then its silence fails it
                await asyncio.to_thread(jobs.fail, task.id, failure)

    def get(self, job_id: str, caller: str) -> Job:
        job = self.store.jobs.get(job_id, caller)
        if job.state == "done":
            job.result = f"/jobs/{job_id}/result" if job.kind == "batch" else f"/models/{job.model}"
        return job

    def cancel(self, job_id: str, caller: str) -> Job:
        """Whichever replica follows the job sees this at its next beat."""
        self.store.jobs.update(self.get(job_id, caller).id, state="cancelled")
        return self.get(job_id, caller)

    def output(self, job_id: str, caller: str) -> Iterator[bytes]:
        job = self.get(job_id, caller)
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
