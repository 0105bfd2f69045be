"""Setting up a process that has finished starting."""

import gc
import multiprocessing
import threading
from collections.abc import Callable


def when_the_parent_ends(action: Callable[[], object]) -> None:
    """However it ends. Nothing happens in a process that `multiprocessing` did not start."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            action()

        threading.Thread(target=watch, daemon=True).start()


def settle_garbage_collector() -> None:
    """Otherwise each full collection walks every imported module.

    Measured at 32 connections: 10% more decisions a second, and a p99 of 8.4 ms for 10.6.
    """
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
