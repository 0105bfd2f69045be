"""Background jobs. Each is seen by its own caller alone."""

from fastapi import Response
from fastapi.responses import StreamingResponse

from whytree.answers import Job
from whytree.server.api.routing import CallerName, Id, TheService, new_router, roles

router = new_router("jobs")


@router.get("/jobs/{id}", openapi_extra=roles())
def get_job(id: Id, service: TheService, caller: CallerName) -> Job:
    """Only for the key that started it."""
    return service.jobs.get(id, caller)


@router.delete("/jobs/{id}", openapi_extra=roles())
def cancel_job(id: Id, service: TheService, caller: CallerName) -> Job:
    """A job that has already ended stays as it is. A cancelled batch leaves no record."""
    return service.jobs.cancel(id, caller)


@router.get(
    "/jobs/{id}/result",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=roles(),
)
def get_job_result(id: Id, service: TheService, caller: CallerName) -> Response:
    """The CSV of a finished batch."""
    return StreamingResponse(service.jobs.output(id, caller), media_type="text/csv")
