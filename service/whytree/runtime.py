"""Tuning for a process that has finished starting."""

import gc


def settle_garbage_collector() -> None:
    """Otherwise each full collection walks every imported module, and stalls for tens of ms."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
