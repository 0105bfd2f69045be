"""Deciding on applicants."""

from fastapi import Request, Response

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
_PREDICT_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": PredictRequest.model_json_schema() | {"examples": [examples.PREDICT_REQUEST]}
        }
    },
}


@router.post(
    "/predict",
    response_model=Answer,
    responses={200: {"content": {"application/json": {"example": examples.PREDICT_ANSWER}}}},
    openapi_extra=roles(requestBody=_PREDICT_BODY, parameters=[_KEY]),
)
async def predict(request: Request) -> Response:
    """A decision with its path, principal reasons and recourse, recorded before it is answered.

    To record needs the role `decide`. Any key may ask a what-if.
    """
    predictor, scope = request.app.state.predictor, request.scope
    answer = await predictor.answer(request.receive, dict(scope["headers"]), scope["caller"])
    return Response(answer, media_type="application/json")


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
