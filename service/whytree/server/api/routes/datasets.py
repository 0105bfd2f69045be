"""Tables that are kept on request, and a dry run of reading one."""

from fastapi import Request, Response

from whytree.answers import Dataset
from whytree.data.inspection import Inspection
from whytree.server.api.routing import ANALYSTS, Id, TheService, new_router, roles
from whytree.server.api.tasks import answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE
from whytree.server.services.options import DatasetRequest, InspectionRequest

router = new_router("datasets")


@router.post(
    "/datasets/inspect",
    response_model=Inspection,
    openapi_extra=roles(
        "train", requestBody=form_body(InspectionRequest, (FILE,), target="defaulted")
    ),
)
async def inspect_dataset(request: Request) -> Response:
    """A dry run of reading a training file. Nothing is stored."""
    return await answer_with_task(request, "inspection", InspectionRequest)


@router.post(
    "/datasets",
    status_code=201,
    response_model=Dataset,
    openapi_extra=roles("train", requestBody=form_body(DatasetRequest, (FILE,))),
)
async def keep_dataset(request: Request) -> Response:
    """Keep a table, applicant data and all, until it is deleted."""
    return await answer_with_task(request, "new_dataset", DatasetRequest, created_in="/datasets")


@router.get("/datasets", openapi_extra=roles(*ANALYSTS))
def list_datasets(service: TheService) -> list[Dataset]:
    """Newest first."""
    return service.store.datasets.all()


@router.get("/datasets/{id}", openapi_extra=roles(*ANALYSTS))
def get_dataset(id: Id, service: TheService) -> Dataset:
    """What is known of it. No call gives its rows back."""
    return service.store.datasets.get(id)


@router.delete(
    "/datasets/{id}",
    status_code=204,
    response_class=Response,
    openapi_extra=roles("train", "audit"),
)
def delete_dataset(id: Id, service: TheService) -> None:
    """Models that were made from it stay."""
    service.store.datasets.delete(id)
