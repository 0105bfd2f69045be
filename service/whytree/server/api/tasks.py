"""The way from an upload to a task, and from the task to an answer."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from whytree.answers import Job
from whytree.server.api.pages import INERT
from whytree.server.api.predict import idempotency_key
from whytree.server.api.routing import require, require_to_record
from whytree.server.api.uploads import read_form
from whytree.server.jobs.queue import Ticket
from whytree.server.jobs.tasks import FILE, OUTPUT, Kind, Task
from whytree.server.service import Service
from whytree.server.services.options import BatchOptions, ComparisonRequest

PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`respond-async` answers at once with a job.",
    "schema": {"type": "string"},
}
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "Under `Prefer: respond-async`."}
}


class _Output(FileResponse):
    """A task's answer. Its folder goes when it has been sent, or has failed to be."""

    chunk_size = 1 << 20

    def __init__(
        self, ticket: Ticket, status: int, headers: dict[str, str], media_type: str
    ) -> None:
        super().__init__(ticket.folder / OUTPUT, status, headers, media_type)
        self._ticket = ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(
                {**scope, "headers": []}, receive, send
            )  # a Range does not apply
        finally:
            self._ticket.close()


async def _while_connected(request: Request, work: Coroutine[Any, Any, str | None]) -> str | None:
    """Nobody would be given the decisions of a batch whose client has hung up."""
    running = asyncio.create_task(work)
    hung_up = asyncio.ensure_future(request.receive())  # the body is read, so nothing else comes
    try:
        await asyncio.wait([running, hung_up], return_when=asyncio.FIRST_COMPLETED)
    finally:
        running.cancel()
        hung_up.cancel()
        await asyncio.gather(running, hung_up, return_exceptions=True)
    if running.cancelled():
        raise ClientDisconnect
    return running.result()


async def answer_with_task(
    request: Request,
    kind: Kind,
    options: BaseModel | type[BaseModel],
    files: tuple[str, ...] = (FILE,),
    created_in: str | None = None,
) -> Response:
    """`options` is either the options, or the type of those to read from the request's form.

    `created_in` is the path under which the task stores something new.
    """
    service: Service = request.app.state.service
    caller = request.scope["caller"]
    ticket = service.jobs.admit(caller.name)
    try:
        if isinstance(options, type):
            options = await read_form(request, ticket.folder, options, files, service.settings)
        service.jobs.enqueue(ticket)
        model = key = None
        if isinstance(options, BatchOptions):
            if options.record:
                require_to_record(caller)
            model, _ = await asyncio.to_thread(service.catalog.resolve, options.model)
            key = idempotency_key(dict(request.scope["headers"]))
        if isinstance(options, ComparisonRequest) and options.reads_records:
            require(caller, ["audit"])
        prefers_job = "respond-async" in ",".join(request.headers.getlist("prefer")).lower()
        is_tracked = prefers_job and kind in ("training", "batch")
        task = Task(
            kind,
            options.model_dump_json(exclude_unset=True),
            service.store.location,
            caller.name,
            ticket.id,
            service.settings.max_upload_bytes,
            is_tracked,
            model,
            key,
        )
        if is_tracked:
            job = await service.jobs.start(task, ticket)
            headers = {"Location": f"/jobs/{job.id}", "Preference-Applied": "respond-async"}
            return Response(job.model_dump_json(), 202, headers, "application/json")
        running = service.jobs.run(task, ticket)
        model = await (_while_connected(request, running) if kind == "batch" else running)
    except BaseException:
        ticket.close()
        raise
    if kind == "batch":
        return _Output(ticket, 200, {"Whytree-Model": model or ""}, "text/csv")
    if kind == "document":
        return _Output(ticket, 200, dict(INERT), "text/html")
    if created_in:
        return _Output(ticket, 201, {"Location": f"{created_in}/{model}"}, "application/json")
    return _Output(ticket, 200, {}, "application/json")
