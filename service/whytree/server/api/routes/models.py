"""Training, reading, naming, exporting and removing models."""

import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from whytree.answers import Check, ExportFormat, ModelPage, ModelSummary
from whytree.evaluate.checks import checks_of
from whytree.evaluate.report import Report, report_of
from whytree.export import export
from whytree.model.json_form import MAX_MODEL_BYTES
from whytree.server.api.bodies import impatient, read_body
from whytree.server.api.pages import INERT
from whytree.server.api.routing import (
    CallerName,
    ModelName,
    TheService,
    new_router,
    roles,
)
from whytree.server.api.tasks import ACCEPTED, PREFER, answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE, TEST_FILE
from whytree.server.services.options import ID_PATTERN, Name, Named, TrainingRequest

router = new_router("models")
_MEDIA_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "policy": "text/plain",
    "svg": "image/svg+xml",
    "table": "text/csv",
    "sql": "application/sql",
    "pmml": "application/xml",
}
_TRAINING_FORM = form_body(TrainingRequest, (FILE, TEST_FILE), target="defaulted")
_MODEL_JSON = {"description": "A model as `export?format=json` gives it.", "type": "object"}


@router.post(
    "/models",
    status_code=201,
    response_model=ModelSummary,
    responses=ACCEPTED,
    openapi_extra=roles("train", requestBody=_TRAINING_FORM, parameters=[PREFER]),
)
async def train_model(request: Request) -> Response:
    """Train a tree on a CSV. The same rows and options give the same id."""
    return await answer_with_task(
        request, "training", TrainingRequest, (FILE, TEST_FILE), "/models"
    )


@router.post(
    "/model-imports",
    status_code=201,
    openapi_extra=roles(
        "train",
        requestBody={"required": True, "content": {"application/json": {"schema": _MODEL_JSON}}},
    ),
)
async def import_model(
    request: Request,
    response: Response,
    service: TheService,
    caller: CallerName,
    name: Name | None = None,
) -> ModelSummary:
    """Store an exported model under its own id, after checking all of it."""
    limit = min(MAX_MODEL_BYTES, service.settings.max_upload_bytes)
    receive = impatient(request.receive, service.settings.upload_silence_seconds)
    document = await read_body(receive, dict(request.scope["headers"]), limit)
    model = await asyncio.to_thread(service.import_model, document, caller, name)
    response.headers["Location"] = f"/models/{model.id}"
    return model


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
    return service.catalog.summary(model)


@router.patch("/models/{model}", openapi_extra=roles("train"))
def rename_model(model: ModelName, change: Named, service: TheService) -> ModelSummary:
    """Only its `name` can change. Null removes it."""
    if "name" in change.model_fields_set:
        service.store.models.rename(service.catalog.resolve(model)[0], change.name)
    return service.catalog.summary(model)


@router.delete(
    "/models/{model}", status_code=204, response_class=Response, openapi_extra=roles("train")
)
def delete_model(model: ModelName, service: TheService) -> None:
    """Refused with 409 if the model has an alias or has decided."""
    service.catalog.delete(model)


@router.get("/models/{model}/report", openapi_extra=roles())
def get_report(model: ModelName, service: TheService) -> Report:
    report = report_of(service.catalog.find(model).decider)
    report.imported = service.catalog.tag(report.model).imported
    return report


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
