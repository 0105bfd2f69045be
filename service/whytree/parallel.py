"""One thread pool for array work, which runs outside the interpreter lock."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 8)
THREADED_CELLS = 1_000_000  # on fewer, threads mostly wait for the interpreter lock
_NAME = "whytree-array"


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix=_NAME)


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its threads


def map_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], cells: int = THREADED_CELLS
) -> list[Result]:
    """`work` on each item, in order. `cells` is the size of the whole job, if it may be small."""
    is_nested = threading.current_thread().name.startswith(_NAME)  # the pool must not await itself
    if cells < THREADED_CELLS or min(len(items), THREADS) < 2 or is_nested:
        return [work(item) for item in items]
    return list(_pool().map(work, items))
