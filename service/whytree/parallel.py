"""One thread pool for array work, which runs outside the interpreter lock."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 8)
_NAME = "whytree-array"
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix=_NAME)


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], worthwhile: bool = True
) -> list[Result]:
    """`work` on each item, in order. Nested calls run inline, so the pool never waits on itself."""
    if not worthwhile or len(items) < 2 or threading.current_thread().name.startswith(_NAME):
        return [work(item) for item in items]
    return list(_pool.map(work, items))
