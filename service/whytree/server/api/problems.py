"""Every error as an RFC 9457 problem. No value that was sent is echoed."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from whytree.data.names import suggestion
from whytree.errors import InvalidInput, WhytreeError, error_for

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


def invalid_fields(errors: Sequence[Any], known: Collection[str] = ()) -> InvalidInput:
    """From pydantic's errors. `known` are the fields to suggest for an unknown one."""
    faults = []
    for error in errors[:5]:
        place = [str(part)[:80] for part in error["loc"] if part not in ("body", "query", "path")]
        message = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if error["type"] == "extra_forbidden":
            message = "There is no such field." + suggestion(place[-1], known)
        faults.append(f"`{'.'.join(place) or 'body'}`: {message}")
    return InvalidInput("invalid_request", " ".join(faults))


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
