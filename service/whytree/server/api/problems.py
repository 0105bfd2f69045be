"""Every error as an RFC 9457 problem. No value that was sent is echoed."""

from collections.abc import Mapping

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from whytree.data.options import invalid_fields
from whytree.errors import WhytreeError, error_for

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}


def problem_response(error: WhytreeError, headers: Mapping[str, str] | None = None) -> Response:
    headers = {**_HEADERS.get(error.status, {}), **(headers or {})}
    return Response(orjson.dumps(error.problem()), error.status, headers, MEDIA_TYPE)


async def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return problem_response(invalid_fields(error.errors()))
    if isinstance(error, HTTPException):
        code = {404: "unknown_path", 405: "method_not_allowed"}.get(
            error.status_code, "bad_request"
        )
        detail = f"{error.detail}. /docs lists the paths and their methods."
        return problem_response(error_for(error.status_code, code, detail), error.headers)
    if isinstance(error, WhytreeError):
        return problem_response(error)
    raise error  # to the gate, in place of Starlette's plain-text 500
