"""Deciding on applicants."""

from typing import Annotated

from fastapi import Body, Request, Response

from whytree.answers import Answer
from whytree.server.api import examples
from whytree.server.api.predict import PredictRequest
from whytree.server.api.routing import new_router, roles
from whytree.server.api.tasks import ACCEPTED, PREFER, answer_with_task
from whytree.server.api.uploads import form_body
from whytree.server.jobs.tasks import FILE
from whytree.server.services.options import BatchOptions

router = new_router("decisions")
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Makes a retry return the first answer.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


@router.post(
    "/predict",
    response_model=Answer,
    responses={200: {"content": {"application/json": {"example": examples.PREDICT_ANSWER}}}},
    openapi_extra=roles(parameters=[_KEY]),
)
def predict(sent: Annotated[PredictRequest, Body(examples=[examples.PREDICT_REQUEST])]) -> None:
    """A decision with its path, principal reasons and recourse, recorded before it is answered.

    To record needs the role `decide`. Any key may ask a what-if.
    """
    raise AssertionError("the gate answers this route; it is here to be described")


@router.post(
    "/predict/batch",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, **ACCEPTED},
    openapi_extra=roles(
        requestBody=form_body(BatchOptions, (FILE,), model="production"),
        parameters=[_KEY, PREFER],
    ),
)
async def predict_batch(request: Request) -> Response:
    """One row of CSV for each applicant, in order. A bad row gets an `error` and stops no other.

    All the other rows are recorded, or none. To record needs the role `decide`.
    """
    return await answer_with_task(request, "batch", BatchOptions)
