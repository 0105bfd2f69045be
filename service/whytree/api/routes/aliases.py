"""Releasing models."""

from fastapi import Response

from whytree.answers import Alias, Release
from whytree.api.routing import AliasName, CallerName, TheService, new_router, roles
from whytree.tree.types import Frozen, Text
from whytree.workflows.options import ModelName

router = new_router("releases")


class Rollback(Frozen):
    why: Text | None = None


class NewRelease(Rollback):
    model: ModelName


@router.get("/aliases", openapi_extra=roles())
def list_aliases(service: TheService) -> list[Alias]:
    return service.releases.all()


@router.get("/aliases/{name}", openapi_extra=roles())
def get_alias(name: AliasName, service: TheService) -> Alias:
    return service.releases.get(name)


@router.put("/aliases/{name}", openapi_extra=roles("release"))
def move_alias(
    name: AliasName, release: NewRelease, service: TheService, caller: CallerName
) -> Release:
    """Every request that arrives after the answer is decided by the new model."""
    return service.releases.move(name, release.model, caller, release.why)


@router.delete(
    "/aliases/{name}", status_code=204, response_class=Response, openapi_extra=roles("release")
)
def remove_alias(name: AliasName, service: TheService, caller: CallerName) -> None:
    """Its history stays."""
    service.releases.remove(name, caller)


@router.get("/aliases/{name}/history", openapi_extra=roles())
def alias_history(name: AliasName, service: TheService) -> list[Release]:
    """Newest first."""
    return service.releases.history(name)


@router.post("/aliases/{name}/rollback", openapi_extra=roles("release"))
def roll_back_alias(
    name: AliasName, service: TheService, caller: CallerName, rollback: Rollback | None = None
) -> Release:
    """Undo the last move."""
    return service.releases.roll_back(name, caller, rollback.why if rollback else None)
