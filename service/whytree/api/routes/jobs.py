"""Background jobs."""

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from whytree.answers import Job
from whytree.api.routing import Id, TheService, new_router, require, roles

router = new_router("jobs")
_ROLE = {"training": "train", "batch": "decide"}


@router.get("/jobs/{id}", openapi_extra=roles(*_ROLE.values()))
def get_job(id: Id, request: Request, service: TheService) -> Job:
    """A job needs the role that started it."""
    job = service.jobs.get(id)
    require(request.scope["caller"], [_ROLE[job.kind]])
    return job


@router.delete("/jobs/{id}", openapi_extra=roles(*_ROLE.values()))
def cancel_job(id: Id, request: Request, service: TheService) -> Job:
    """A job that has already ended stays as it is."""
    return service.jobs.cancel(get_job(id, request, service).id)


@router.get(
    "/jobs/{id}/result",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=roles("decide"),
)
def get_job_result(id: Id, request: Request, service: TheService) -> Response:
    """The CSV of a finished batch."""
    return StreamingResponse(
        service.jobs.output(get_job(id, request, service)), media_type="text/csv"
    )
