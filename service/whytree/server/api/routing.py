"""What every route shares: its roles, checked before its body is read, and strict JSON."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from whytree.errors import Forbidden
from whytree.server.api.bodies import parse_json, read_body
from whytree.server.service import Service
from whytree.server.services.access import ROLES, Caller
from whytree.server.services.options import ID_PATTERN, NAME_PATTERN

ANALYSTS = ("train", "release", "audit")  # the roles that may use datasets


def roles(*names: str, **more: object) -> dict[str, Any]:
    """A route's `openapi_extra`. Any one of the roles will do; with none named, any key will."""
    return {"x-roles": list(names or ROLES), **more}


def require(caller: Caller, allowed: Sequence[str]) -> None:
    if not caller.has_any(allowed):
        raise Forbidden(
            "wrong_role",
            f"The key {caller.name!r} lacks the role for this: {' or '.join(allowed)}.",
        )


def require_to_record(caller: Caller) -> None:
    if "decide" not in caller.roles:
        raise Forbidden(
            "wrong_role",
            f"The key {caller.name!r} lacks the role decide, so it may only ask a what-if. Send "
            "`record` as false.",
        )


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        allowed = (self.openapi_extra or {})["x-roles"]  # a route without roles cannot start

        async def guarded(request: Request) -> Response:
            require(request.scope["caller"], allowed)
            return await handler(await _with_checked_json(request) if self.body_field else request)

        return guarded


async def _with_checked_json(request: Request) -> Request:
    """FastAPI would read any size, and let the last of two equal keys win."""
    headers = dict(request.scope["headers"])
    limit = request.app.state.service.settings.max_json_bytes
    body = await read_body(request.receive, headers, limit)
    if body:
        parse_json(body)

    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    # `curl -d` labels JSON as a form. The gate has already refused other sites' pages.
    headers[b"content-type"] = b"application/json"
    return Request({**request.scope, "headers": list(headers.items())}, replay)


def new_router(tag: str) -> APIRouter:
    return APIRouter(route_class=GuardedRoute, tags=[tag])


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


async def _caller(request: Request) -> Caller:
    return cast(Caller, request.scope["caller"])


async def _caller_name(request: Request) -> str:
    return (await _caller(request)).name


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
CallerName = Annotated[str, Depends(_caller_name)]
ModelName = Annotated[
    str, Path(pattern=f"^{NAME_PATTERN}$", description="A model's id or an alias.")
]
AliasName = Annotated[str, Path(pattern=f"^{NAME_PATTERN}$", examples=["production"])]
Id = Annotated[str, Path(pattern=ID_PATTERN)]
