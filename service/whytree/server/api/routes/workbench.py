"""Revising a model, trying it on tables, and its document."""

import asyncio
from typing import Annotated

from fastapi import Body, Path, Query, Request, Response
from fastapi.responses import HTMLResponse

from whytree.answers import ModelSummary
from whytree.evaluate.policy_view.view import PolicyView, policy_view
from whytree.learn.revise.candidates import Candidates
from whytree.server.api import examples
from whytree.server.api.pages import INERT
from whytree.server.api.routing import (
    ANALYSTS,
    CallerName,
    ModelName,
    TheCaller,
    TheService,
    new_router,
    require,
    roles,
)
from whytree.server.api.tasks import answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE
from whytree.server.services import options, workbench
from whytree.study.comparison import Comparison
from whytree.study.evaluation import Evaluation
from whytree.study.group_rates import GroupRates

router = new_router("workbench")


@router.post(
    "/models/{model}/revisions",
    status_code=201,
    response_model=ModelSummary,
    responses={200: {"model": workbench.Preview, "description": "Under `preview`."}},
    openapi_extra=roles("train"),
)
async def revise_model(
    model: ModelName,
    revision: Annotated[options.RevisionBody, Body(examples=[examples.REVISION])],
    request: Request,
    service: TheService,
    caller: CallerName,
    preview: Annotated[bool, Query(description="Store nothing.")] = False,
) -> Response:
    """A new model with another policy or wording; or, with a `dataset`, an edited tree."""
    sent = revision.model_dump(exclude_unset=True)
    asked = options.RevisionRequest(model=model, preview=preview, **sent)
    if asked.dataset:
        return await answer_with_task(
            request, "revision", asked, created_in=None if preview else "/models"
        )
    made = await asyncio.to_thread(workbench.revise_model, service.catalog, asked, None, caller)
    status, headers = (200, {}) if preview else (201, {"Location": f"/models/{made.id}"})
    return Response(made.model_dump_json(by_alias=True), status, headers, "application/json")


@router.get(
    "/models/{model}/nodes/{node}/candidates",
    response_model=Candidates,
    openapi_extra=roles("train"),
)
async def get_candidates(
    model: ModelName,
    node: Annotated[int, Path(ge=0, le=10**9)],
    query: Annotated[options.CandidatesQuery, Query()],
    request: Request,
) -> Response:
    """Each feature's best question at a node, the greatest gain first."""
    asked = options.CandidatesRequest(model=model, node=node, **query.model_dump())
    return await answer_with_task(request, "candidates", asked)


@router.get("/models/{model}/policy", openapi_extra=roles())
def get_policy(model: ModelName, service: TheService) -> PolicyView:
    """The decision alone: short rules with their rows, and the smallest tree found."""
    return policy_view(service.catalog.find(model).decider.router)


@router.get(
    "/models/{model}/document",
    response_class=Response,
    responses={200: {"content": {"text/html": {}}}},
    openapi_extra=roles(),
)
async def get_document(
    model: ModelName,
    query: Annotated[options.DocumentQuery, Query()],
    request: Request,
    service: TheService,
    caller: TheCaller,
) -> Response:
    """One printable page. A `dataset`, whose figures it then has, needs an analyst's role."""
    asked = options.DocumentRequest(model=model, **query.model_dump())
    if asked.dataset:
        require(caller, ANALYSTS)
        return await answer_with_task(request, "document", asked)
    page = await asyncio.to_thread(workbench.model_document, service.catalog, asked, None)
    return HTMLResponse(page, headers=INERT)


@router.post(
    "/evaluations",
    response_model=Evaluation,
    openapi_extra=roles(*ANALYSTS, requestBody=form_body(options.EvaluationRequest, (FILE,))),
)
async def evaluate_model(request: Request) -> Response:
    """A model on a table with known outcomes, exactly as it decides. Nothing is recorded."""
    return await answer_with_task(request, "evaluation", options.EvaluationRequest)


@router.post(
    "/comparisons",
    response_model=Comparison,
    openapi_extra=roles(*ANALYSTS, requestBody=form_body(options.ComparisonRequest, (FILE,))),
)
async def compare_models(request: Request) -> Response:
    """Who gets another decision from `other` than from `model`, why, and how they turned out.

    To compare on recorded decisions needs the role `audit`.
    """
    return await answer_with_task(request, "comparison", options.ComparisonRequest)


@router.post(
    "/group-rates",
    response_model=GroupRates,
    openapi_extra=roles(*ANALYSTS, requestBody=form_body(options.GroupRequest, (FILE,))),
)
async def group_rates(request: Request) -> Response:
    """Approval rates by a column that the model never reads. It gives no verdict."""
    return await answer_with_task(request, "group_rates", options.GroupRequest)
