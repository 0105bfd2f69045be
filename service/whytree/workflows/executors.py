"""Where tasks run: in local processes, or on a Dask cluster."""

import asyncio
import multiprocessing
import os
import resource
import signal
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, cast

from whytree.errors import InvalidInput, Unavailable
from whytree.workflows.tasks import OUTPUT, Task, run_task, warm_up

_SECONDS_WITHOUT_WORKERS = 60


class Executor(Protocol):
    async def run(self, task: Task, folder: Path) -> str | None:
        """Like `run_task`. Cancelling the call stops the task."""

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
        # Huge pages make reading an upload four times as fast. glibc looks only at a start.
        os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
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

    def end_with_the_server() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()


class LocalProcesses:
    def __init__(self, location: str, count: int, memory: int | None) -> None:
        self._location, self._memory = location, memory
        self._slots = asyncio.Semaphore(count)
        self._idle = [_Worker(location, memory)]

    async def run(self, task: Task, folder: Path) -> str | None:
        async with self._slots:
            for is_retry in (False, True):
                reuse = self._idle and not is_retry
                worker = self._idle.pop() if reuse else _Worker(self._location, self._memory)
                try:
                    result = await asyncio.wrap_future(worker.pool.submit(run_task, task, folder))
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

    async def run(self, task: Task, folder: Path) -> str | None:
        files = await asyncio.to_thread(
            lambda: {path.name: path.read_bytes() for path in folder.iterdir()}
        )
        dask = self._distributed
        try:
            # A client for each task, so that none outlives a restart of the scheduler.
            async with dask.Client(
                self._address, asynchronous=True, set_as_default=False, timeout=10
            ) as client:
                future = client.submit(_run_remotely, task, files, key=f"whytree-{task.id}")
                await self._wait(client, future)
                model, output = await future
        except dask.KilledWorker:
            raise _worker_died("each time it was tried") from None
        except (OSError, dask.client.FutureCancelledError):
            raise Unavailable(
                "scheduler_unavailable", "The Dask scheduler cannot be reached. Try again."
            ) from None
        await asyncio.to_thread((folder / OUTPUT).write_bytes, output)
        return cast(str | None, model)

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


def _run_remotely(task: Task, files: dict[str, bytes]) -> tuple[str | None, bytes]:
    with tempfile.TemporaryDirectory(prefix="whytree-task-") as name:
        folder = Path(name)
        for file, data in files.items():
            (folder / file).write_bytes(data)
        return run_task(task, folder), (folder / OUTPUT).read_bytes()
