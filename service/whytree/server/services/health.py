"""Whether a decision could be recorded now."""

import asyncio
import time

from whytree.server.storage.store import Store

_SECONDS_BETWEEN_CHECKS = 0.05


class Health:
    """A check is a commit, and anyone may ask for one. So callers share it, and it has a pace."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._checking: asyncio.Task[None] | None = None
        self._next_check = 0.0

    async def check(self) -> None:
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_when_due())
        await asyncio.shield(self._checking)

    async def _check_when_due(self) -> None:
        await asyncio.sleep(max(self._next_check - time.monotonic(), 0))
        try:
            await asyncio.to_thread(self._store.database.check_writable)
        finally:
            self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
