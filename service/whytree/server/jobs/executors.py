"""Where tasks run: in local processes, or on a Dask cluster."""

import asyncio
import io
import multiprocessing
import os
import resource
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast
from uuid import uuid4

from whytree.errors import InvalidInput, Unavailable
from whytree.learn.side_by_side import allow_forking
from whytree.server.jobs.tasks import (
    OUTPUT,
    Task,
    run_in_folder,
    run_task,
    scratch_failed,
    uploads_in,
    warm_up,
)
from whytree.server.runtime import when_the_parent_ends
from whytree.server.storage.batches import Finished

_SECONDS_WITHOUT_WORKERS = 60
# glibc reads these only at a start. Measured: huge pages take 12% off a training on a million rows,
# and a small training does not fetch its arrays from the system anew in each round.
_ALLOCATION = (
    f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold={4 << 20}"
    f":glibc.malloc.trim_threshold={16 << 20}"
)
# polars would keep what reading has freed. Measured on a million rows: a peak of 645 MB for 861.
_POLARS_ALLOCATION = "dirty_decay_ms:50,muzzy_decay_ms:0"


class Executor(Protocol):
    async def run(self, task: Task, folder: Path) -> Finished:
        """Like `run_in_folder`. Cancelling the call stops the task."""

    async def close(self) -> None: ...


def _worker_died(how: str) -> Unavailable:
    return Unavailable(
        "worker_died",
        f"The job's worker died {how}, most likely for lack of memory. Send fewer rows or columns, "
        "or give the worker more memory.",
    )


class _Worker:
    """A pool of one process, so that a job can be killed without harming another."""

    def __init__(self, location: str, memory: int | None) -> None:
        os.environ.setdefault("GLIBC_TUNABLES", _ALLOCATION)
        os.environ["_RJEM_MALLOC_CONF"] = _POLARS_ALLOCATION
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(1, context, _prepare_process, (memory,))
        self._pid = self.pool.submit(os.getpid)
        self.pool.submit(warm_up, location)

    def kill(self) -> None:
        def signal_it(started: Any) -> None:
            with suppress(ProcessLookupError, BrokenProcessPool):
                os.kill(started.result(), signal.SIGKILL)
            self.pool.shutdown(wait=False)

        self._pid.add_done_callback(signal_it)


def _prepare_process(memory: int | None) -> None:
    os.nice(10)  # decisions come first
    for ignored in (signal.SIGINT, signal.SIGTERM):  # the server says when a job must stop
        signal.signal(ignored, signal.SIG_IGN)
    with suppress(OSError):  # when memory runs out, Linux should kill this and not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    if memory:
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    _end_with_the_parent()
    if sys.platform == "linux":  # macOS's own libraries do not survive a fork
        allow_forking(_end_with_the_parent)


def _end_with_the_parent() -> None:
    when_the_parent_ends(lambda: os._exit(1))


class LocalProcesses:
    def __init__(self, location: str, count: int, memory: int | None) -> None:
        self._location, self._memory = location, memory
        self._slots = asyncio.Semaphore(count)
        self._idle = [_Worker(location, memory)]

    async def run(self, task: Task, folder: Path) -> Finished:
        async with self._slots:
            for is_retry in (False, True):
                reuse = self._idle and not is_retry
                worker = self._idle.pop() if reuse else _Worker(self._location, self._memory)
                try:
                    result = await asyncio.wrap_future(
                        worker.pool.submit(run_in_folder, task, folder)
                    )
                except BrokenProcessPool:
                    worker.pool.shutdown(wait=False)
                    continue
                except asyncio.CancelledError:
                    worker.kill()
                    raise
                except Exception:
                    self._idle.append(worker)
                    raise
                self._idle.append(worker)
                return result
        raise _worker_died("twice")

    async def close(self) -> None:
        while self._idle:
            await asyncio.to_thread(self._idle.pop().pool.shutdown, cancel_futures=True)


class Dask:
    """Dask retries a task whose worker dies. Files travel with the task, so no disk is shared."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InvalidInput(
                "invalid_setting", "A scheduler address needs whytree[dask] installed."
            ) from None
        self._distributed: Any = distributed
        self._address = address

    async def run(self, task: Task, folder: Path) -> Finished:
        files = await asyncio.to_thread(
            lambda: {name: read() for name, read in uploads_in(folder).items()}
        )
        dask = self._distributed
        try:
            # A client for each task, so that none outlives a restart of the scheduler.
            async with dask.Client(
                self._address, asynchronous=True, set_as_default=False, timeout=10
            ) as client:
                future = client.submit(_run_remotely, task, files, key=f"whytree-{uuid4()}")
                await self._wait(client, future)
                finished, output = await future
        except dask.KilledWorker:
            raise _worker_died("each time it was tried") from None
        except OSError, dask.client.FutureCancelledError:
            raise Unavailable(
                "scheduler_unavailable", "The Dask scheduler cannot be reached. Try again."
            ) from None
        try:
            await asyncio.to_thread((folder / OUTPUT).write_bytes, output)
        except OSError as error:
            raise scratch_failed(error) from None
        return cast(Finished, finished)

    async def _wait(self, client: Any, future: Any) -> None:
        alone = 0
        while not future.done():
            with suppress(TimeoutError):
                await future.result(timeout=1)
                return
            alone = 0 if await client.nthreads() else alone + 1
            if alone > _SECONDS_WITHOUT_WORKERS:
                raise Unavailable(
                    "no_workers", "The Dask cluster has no workers. Start one with `dask worker`."
                )

    async def close(self) -> None:
        """Nothing stays open between tasks."""


def _run_remotely(task: Task, files: dict[str, bytes]) -> tuple[Finished, bytes]:
    """All in memory, so that a worker that dies leaves no applicant's data on its disk."""
    out = io.BytesIO()
    uploads = {name: partial(bytes, data) for name, data in files.items()}
    return run_task(task, uploads, out), out.getvalue()
