"""Starting uvicorn safely."""

from contextlib import suppress

import uvicorn

from whytree.errors import Conflict, InvalidInput
from whytree.server.api.telemetry import LOGGING
from whytree.server.services import access
from whytree.server.services.administration import opened
from whytree.server.settings import Settings


def run(settings: Settings) -> None:
    with opened(settings.location) as store:  # migrates once, before the workers start
        if settings.first_key and not store.keys.all():
            with suppress(Conflict):  # another replica got there first, and shows it
                key = access.create_key(store, "admin", access.ROLES)
                print(f"The first key, named admin, is shown this once: {key}", flush=True)
        if not settings.is_loopback and not store.keys.all():
            raise InvalidInput(
                "key_needed",
                f"Serving on {settings.host} needs a key. Make one with `whytree keys create NAME "
                "--role ROLE`.",
            )
    uvicorn.run(
        "whytree.server.api.app:create_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        log_config=LOGGING,
        access_log=False,  # it would log queries, which hold references
        proxy_headers=False,
        server_header=False,
        lifespan="on",
        ws="none",
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=30,
    )
