"""Watching a model that decides."""

from datetime import datetime

from fastapi import Request, Response

from whytree.server.api.routing import ModelName, new_router, roles
from whytree.server.api.tasks import answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE
from whytree.server.services.monitoring import Monitoring
from whytree.server.services.options import OutcomeRequest, Period
from whytree.server.services.outcomes import OutcomeReceipt

router = new_router("monitoring")


@router.get("/models/{model}/monitoring", response_model=Monitoring, openapi_extra=roles("audit"))
async def monitor_model(
    model: ModelName, request: Request, since: datetime | None = None, until: datetime | None = None
) -> Response:
    """Decisions, reasons, drift and later outcomes over a period."""
    return await answer_with_task(
        request, "monitoring", Period(model=model, since=since, until=until)
    )


@router.post(
    "/outcomes",
    response_model=OutcomeReceipt,
    openapi_extra=roles("audit", requestBody=form_body(OutcomeRequest, (FILE,))),
)
async def upload_outcomes(request: Request) -> Response:
    """A CSV with `reference` and the model's target column."""
    return await answer_with_task(request, "outcomes", OutcomeRequest)
