"""Watching and comparing models."""

from datetime import datetime

from fastapi import Request, Response

from whytree.server.api.routing import ModelName, new_router, roles
from whytree.server.api.tasks import answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE
from whytree.server.services.monitoring import Monitoring, Period
from whytree.server.services.options import ComparisonOptions, GroupOptions, OutcomeOptions
from whytree.server.services.outcomes import OutcomeReceipt
from whytree.server.services.studies import Comparison, GroupRates

router = new_router("monitoring")
_ANALYSTS = ("train", "release", "audit")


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
    openapi_extra=roles("audit", requestBody=form_body(OutcomeOptions, (FILE,))),
)
async def upload_outcomes(request: Request) -> Response:
    """A CSV with `reference` and the model's target column."""
    return await answer_with_task(request, "outcomes", OutcomeOptions)


@router.post(
    "/comparisons",
    response_model=Comparison,
    openapi_extra=roles(*_ANALYSTS, requestBody=form_body(ComparisonOptions, (FILE,))),
)
async def compare_models(request: Request) -> Response:
    """Who gets another decision from `other` than from `model`, and why."""
    return await answer_with_task(request, "comparison", ComparisonOptions)


@router.post(
    "/group-rates",
    response_model=GroupRates,
    openapi_extra=roles(*_ANALYSTS, requestBody=form_body(GroupOptions, (FILE,))),
)
async def group_rates(request: Request) -> Response:
    """Approval rates by a column that the model never reads. It gives no verdict."""
    return await answer_with_task(request, "group_rates", GroupOptions)
