"""The outermost layer: request ids, keys, errors, logs and metrics, all before any body is read."""

import os
import re
import signal
import sys
import time
from itertools import count

from fastapi import FastAPI, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from whytree.errors import WhytreeError
from whytree.server.api import predict
from whytree.server.api.access import Access
from whytree.server.api.problems import problem_response
from whytree.server.api.routes import scoring
from whytree.server.api.telemetry import REQUEST_ID, observe
from whytree.server.faults import unexpected
from whytree.server.runtime import settle_garbage_collector, when_the_parent_ends
from whytree.server.service import Service
from whytree.server.settings import Settings

PUBLIC_PATHS = frozenset({"/", "/docs", "/openapi.json", "/health", "/health/live"})
_SAFE_ID = re.compile(rb"[\w.-]{1,64}")
_ALWAYS = [(b"x-content-type-options", b"nosniff")]


class Gate:
    def __init__(self, app: FastAPI, settings: Settings) -> None:
        self.app, self.settings = app, settings
        self._id_prefix, self._numbers = os.urandom(6).hex().encode(), count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        started, headers, path = time.perf_counter(), dict(scope["headers"]), scope["path"]
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _SAFE_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._id_prefix, next(self._numbers))
        REQUEST_ID.set(id_text := request_id.decode())
        status, caller, route = 0, None, None

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_ALWAYS, (b"x-request-id", request_id)]
            await send(message)

        try:
            is_public = path in PUBLIC_PATHS or path.startswith("/static/")
            scope["caller"] = caller = await self._access.caller(headers, is_public)
            if path == "/predict" and scope["method"] == "POST":
                # Straight to the route's function. Measured at 32 connections, that gives 51% more
                # decisions a second than the way through FastAPI, which works as well.
                route, scope["app"] = path, self.app
                response = await scoring.predict(Request(scope, receive))
                await response(scope, receive, send_marked)
            else:
                await self.app(scope, receive, send_marked)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            problem = error if isinstance(error, WhytreeError) else unexpected(error)
            if not status:  # otherwise the unfinished answer makes the server drop the connection
                await problem_response(problem)(scope, receive, send_marked)
        route = route or getattr(scope.get("route"), "path", "other")
        seconds = time.perf_counter() - started
        observe(
            id_text,
            scope["method"],
            route,
            status,
            caller.name if caller else None,
            seconds,
            self.settings.access_log,
        )

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        try:
            self.app.state.service = service = Service(self.settings)
        except WhytreeError as error:
            return await send({"type": "lifespan.startup.failed", "message": error.detail})
        self._access, self.app.state.predictor = Access(service), predict.Predictor(service)
        settle_garbage_collector()
        # Beside a busy thread, a decision waits this long a dozen times: measured, 19 ms for 61.
        sys.setswitchinterval(0.001)
        # An orphaned worker would keep the port, and nobody could start the service again.
        when_the_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await service.close()
        await send({"type": "lifespan.shutdown.complete"})
