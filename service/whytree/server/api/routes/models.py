"""Training, reading, revising, exporting and removing models."""

import asyncio
from typing import Annotated

from fastapi import Body, Query, Request, Response

from whytree.answers import Check, ModelPage, ModelSummary
from whytree.data.inspection import Inspection
from whytree.data.options import ReadingOptions
from whytree.evaluate.checks import checks_of
from whytree.evaluate.report import Report, report_of
from whytree.evaluate.summary import summarise
from whytree.export import ExportFormat, export
from whytree.learn.options import TrainingOptions
from whytree.learn.revisions import Revision
from whytree.model.json_form import MAX_MODEL_BYTES
from whytree.server.api import examples
from whytree.server.api.bodies import impatient, read_body
from whytree.server.api.pages import INERT
from whytree.server.api.routing import (
    ID_PATTERN,
    CallerName,
    ModelName,
    TheService,
    new_router,
    roles,
)
from whytree.server.api.tasks import ACCEPTED, PREFER, answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE, TEST_FILE

router = new_router("models")
_MEDIA_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "svg": "image/svg+xml",
    "sql": "application/sql",
    "pmml": "application/xml",
}
_TRAINING_FORM = form_body(TrainingOptions, (FILE, TEST_FILE), target="defaulted")
_MODEL_JSON = {"description": "A model as `export?format=json` gives it.", "type": "object"}


@router.post(
    "/datasets/inspect",
    response_model=Inspection,
    openapi_extra=roles(
        "train", requestBody=form_body(ReadingOptions, (FILE,), target="defaulted")
    ),
)
async def inspect_dataset(request: Request) -> Response:
    """A dry run of reading a training file. Nothing is stored."""
    return await answer_with_task(request, "inspection", ReadingOptions)


@router.post(
    "/models",
    status_code=201,
    response_model=ModelSummary,
    responses=ACCEPTED,
    openapi_extra=roles("train", requestBody=_TRAINING_FORM, parameters=[PREFER]),
)
async def train_model(request: Request) -> Response:
    """Train a tree on a CSV. The same rows and options give the same id."""
    return await answer_with_task(request, "training", TrainingOptions, (FILE, TEST_FILE))


@router.post(
    "/model-imports",
    status_code=201,
    openapi_extra=roles(
        "train",
        requestBody={"required": True, "content": {"application/json": {"schema": _MODEL_JSON}}},
    ),
)
async def import_model(
    request: Request, response: Response, service: TheService, caller: CallerName
) -> ModelSummary:
    """Store an exported model under its own id, after checking all of it."""
    limit = min(MAX_MODEL_BYTES, service.settings.max_upload_bytes)
    receive = impatient(request.receive, service.settings.upload_silence_seconds)
    document = await read_body(receive, dict(request.scope["headers"]), limit)
    return _created(response, await asyncio.to_thread(service.import_model, document, caller))


@router.get("/models", openapi_extra=roles())
def list_models(
    service: TheService,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    after: Annotated[str | None, Query(pattern=ID_PATTERN)] = None,
) -> ModelPage:
    """Newest first."""
    return service.catalog.page(limit, after)


@router.get("/models/{model}", openapi_extra=roles())
def get_model(model: ModelName, service: TheService) -> ModelSummary:
    return summarise(service.catalog.find(model).decider)


@router.delete(
    "/models/{model}", status_code=204, response_class=Response, openapi_extra=roles("train")
)
def delete_model(model: ModelName, service: TheService) -> None:
    """Refused with 409 if the model has an alias or has decided."""
    service.catalog.delete(model)


@router.get("/models/{model}/report", openapi_extra=roles())
def get_report(model: ModelName, service: TheService) -> Report:
    return report_of(service.catalog.find(model).decider)


@router.get("/models/{model}/checks", openapi_extra=roles())
def get_checks(model: ModelName, service: TheService) -> list[Check]:
    """What a person should look at before a release, the gravest first."""
    return checks_of(service.catalog.find(model).decider)


@router.get(
    "/models/{model}/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
    openapi_extra=roles(),
)
def export_model(model: ModelName, service: TheService, format: ExportFormat = "json") -> Response:
    """What a format cannot express is refused with 422."""
    exported = export(service.catalog.find(model).decider, format)
    return Response(exported, media_type=_MEDIA_TYPES[format], headers=INERT)


@router.post("/models/{model}/revisions", status_code=201, openapi_extra=roles("train"))
def revise_model(
    model: ModelName,
    revision: Annotated[Revision, Body(examples=[examples.REVISION])],
    response: Response,
    service: TheService,
    caller: CallerName,
) -> ModelSummary:
    """A new model from the same tree, with another policy or wording."""
    return _created(response, service.revise(model, revision, caller))


@router.put(
    "/models/{model}/retirement",
    status_code=204,
    response_class=Response,
    openapi_extra=roles("release"),
)
def retire_model(model: ModelName, service: TheService, caller: CallerName) -> None:
    """A retired model makes no new decision and takes no alias. Its records still replay."""
    service.catalog.set_retired(model, caller)


@router.delete(
    "/models/{model}/retirement",
    status_code=204,
    response_class=Response,
    openapi_extra=roles("release"),
)
def reinstate_model(model: ModelName, service: TheService) -> None:
    service.catalog.set_retired(model, None)


def _created(response: Response, model: ModelSummary) -> ModelSummary:
    response.headers["Location"] = f"/models/{model.id}"
    return model
