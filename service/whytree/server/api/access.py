"""Who is calling."""

import asyncio
import re
import time
from collections.abc import Mapping

from whytree.errors import Forbidden, Unauthorized
from whytree.server.service import Service
from whytree.server.services.access import (
    KEY_CACHE_SECONDS,
    LOCAL,
    Caller,
    callers_by_hash,
    key_hash,
)

_LOOPBACK_HOST = re.compile(rb"(?i)(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_PROXY_HEADERS = frozenset(
    {b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto",
     b"x-forwarded-port", b"x-forwarded-server", b"x-real-ip", b"cf-connecting-ip",
     b"true-client-ip"}
)  # fmt: skip


class Access:
    def __init__(self, service: Service) -> None:
        self._store, self._is_loopback = service.store, service.settings.is_loopback
        self._callers: dict[str, Caller] | None = None
        self._fresh_until = 0.0
        self._reading: asyncio.Task[None] | None = None

    async def caller(self, headers: Mapping[bytes, bytes], is_public: bool) -> Caller | None:
        """None for a public page. Those do not wait for the database."""
        if not is_public and time.monotonic() > self._fresh_until:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.create_task(self._read_keys())
            await asyncio.shield(self._reading)
        if self._callers is None and self._is_loopback:
            if not is_public:
                _refuse_unless_local(headers)
            return LOCAL
        if is_public:
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and (
            caller := (self._callers or {}).get(key_hash(key.strip()))
        ):
            return caller
        raise Unauthorized(
            "key_needed",
            "Send a valid key as `Authorization: Bearer <key>`. `whytree keys create` makes one.",
        )

    async def _read_keys(self) -> None:
        started = time.monotonic()
        self._callers = await asyncio.to_thread(callers_by_hash, self._store)
        self._fresh_until = started + KEY_CACHE_SECONDS


def _refuse_unless_local(headers: Mapping[bytes, bytes]) -> None:
    """Without keys, neither a web page nor a proxy may drive the service."""
    host = headers.get(b"host", b"")
    if not _LOOPBACK_HOST.fullmatch(host):
        fault = "a foreign Host header"
    elif headers.get(b"origin", b"http://" + host) != b"http://" + host:
        fault = "a foreign Origin header"
    elif headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        fault = "another site as its source"
    elif not _PROXY_HEADERS.isdisjoint(headers):
        fault = "a proxy's forwarding header"
    else:
        return
    raise Forbidden(
        "not_local",
        f"The request has {fault}. Without keys, only direct calls to localhost are answered. To "
        "serve others, make a key with `whytree keys create`.",
    )
