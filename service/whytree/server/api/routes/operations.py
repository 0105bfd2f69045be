"""Health, metrics, and who is calling."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from whytree.answers import Identity
from whytree.server.api.routing import TheCaller, TheService, new_router, roles
from whytree.server.api.telemetry import metrics_text
from whytree.server.services.access import ROLES

router = new_router("operations")
public = APIRouter(tags=["operations"])


@public.get("/health")
async def ready(service: TheService) -> dict[str, str | bool]:
    """200 once the service can decide, and 503 while its store cannot be reached or written."""
    await service.health.check()
    return {"status": "ok", "needs_key": await asyncio.to_thread(service.needs_key)}


@public.get("/health/live")
async def live() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/me", openapi_extra=roles())
async def who_am_i(caller: TheCaller) -> Identity:
    return Identity(name=caller.name, roles=[role for role in ROLES if role in caller.roles])


@router.get("/metrics", response_class=PlainTextResponse, openapi_extra=roles())
def metrics() -> PlainTextResponse:
    """In Prometheus's text format."""
    return PlainTextResponse(metrics_text())
