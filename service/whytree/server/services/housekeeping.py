"""What every serving process does between requests. No answer waits for it or depends on it."""

import asyncio
from contextlib import suppress

from whytree.errors import Unavailable
from whytree.server.faults import unexpected
from whytree.server.storage.store import Store

_SECONDS_BETWEEN_ROUNDS = 1


async def keep_house(store: Store) -> None:
    """Runs until it is cancelled."""
    while True:
        has_more = False
        try:
            with suppress(Unavailable):  # the store may be back by the next round
                has_more = await asyncio.to_thread(_one_round, store)
        except Exception as error:
            unexpected(error)
        await asyncio.sleep(0 if has_more else _SECONDS_BETWEEN_ROUNDS)


def _one_round(store: Store) -> bool:
    """Short, so that a shutdown need not wait. True if there is more to do."""
    store.follow_ups.complete_erasures()
    store.batches.abandon_silent()
    return any([store.batches.sweep_some(), store.jobs.sweep_some(), store.datasets.sweep_some()])
