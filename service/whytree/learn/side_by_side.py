"""Running a training's fits at once.

They are many small array operations, which threads cannot share out. So a process that does nothing
else forks: its children start with the table, and copy none of it. Forking is not safe amid a host
program's threads, so the library never does it.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing.context import ForkContext, ForkProcess
from typing import Any

from threadpoolctl import ThreadpoolController

from whytree import parallel

# Each child needs room of its own, so a large table gets fewer.
_MOST_CHILDREN_OF_A_LARGE_TABLE, _LARGE_CELLS = 2, 5_000_000
_prepare_child: Callable[[], None] | None = None
_tasks: Sequence[Callable[[], Any]] = ()


class _Child(ForkProcess):
    def terminate(self) -> None:
        """A job's process ignores SIGTERM, so a pool that lost one child would wait for ever."""
        self.kill()


class _Forking(ForkContext):
    Process = _Child


def allow_forking(prepare_child: Callable[[], None]) -> None:
    """For a process that runs one training at a time."""
    global _prepare_child
    _prepare_child = prepare_child


def side_by_side[Result](tasks: Sequence[Callable[[], Result]], cells: int) -> Iterator[Result]:
    """Their results, in order. `cells` is the size of the table that they work on."""
    global _tasks
    children = min(parallel.THREADS, len(tasks))
    if cells >= _LARGE_CELLS:
        children = min(children, _MOST_CHILDREN_OF_A_LARGE_TABLE)
    if _prepare_child is None or children < 2:
        yield from (task() for task in tasks)
        return
    _tasks = tasks
    pool = ProcessPoolExecutor(children, _Forking(), _start, (children,))
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            results = pool.map(_run, range(len(tasks)))  # this process's other threads are idle
        yield from results
    finally:
        _tasks = ()
        pool.kill_workers()


def _start(children: int) -> None:
    assert _prepare_child is not None
    _prepare_child()
    parallel.THREADS //= children


def _run(task: int) -> Any:
    return _tasks[task]()


_controller = cache(ThreadpoolController)
_lock, _limit, _trainings = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More only wait on matrices this small, and would round a sum by the number of cores."""
    global _trainings
    with _lock:
        if not _trainings:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _trainings += 1
    try:
        yield
    finally:
        with _lock:
            _trainings -= 1
            if not _trainings:
                _limit.close()
