"""Releasing models."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from whytree.answers import Alias, Release
from whytree.model.types import Frozen, Text
from whytree.server.api.routing import AliasName, CallerName, TheService, new_router, roles
from whytree.server.services.options import ModelName

router = new_router("releases")
_FROM_NUMBER = "The last move that you saw, or 0 for a new alias. A later one gives a 409."


class Rollback(Frozen):
    why: Text | None = None
    from_number: int | None = Field(None, ge=0, description=_FROM_NUMBER)


class NewRelease(Rollback):
    model: ModelName
    force: bool = Field(
        False, description="Release a model that does not fit the live one's callers."
    )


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
    return service.releases.move(
        name, release.model, caller, release.why, release.from_number, release.force
    )


@router.delete(
    "/aliases/{name}", status_code=204, response_class=Response, openapi_extra=roles("release")
)
def remove_alias(
    name: AliasName,
    service: TheService,
    caller: CallerName,
    from_number: Annotated[int | None, Query(ge=0, description=_FROM_NUMBER)] = None,
) -> None:
    """Its history stays."""
    service.releases.remove(name, caller, from_number)


@router.get("/aliases/{name}/history", openapi_extra=roles())
def alias_history(name: AliasName, service: TheService) -> list[Release]:
    """Newest first."""
    return service.releases.history(name)


@router.post("/aliases/{name}/rollback", openapi_extra=roles("release"))
def roll_back_alias(
    name: AliasName, service: TheService, caller: CallerName, rollback: Rollback | None = None
) -> Release:
    """Undo the last move."""
    rollback = rollback or Rollback()
    return service.releases.roll_back(name, caller, rollback.why, rollback.from_number)
