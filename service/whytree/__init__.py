"""Small decision trees for lending: a decision, its exact path and its principal reasons."""

from typing import TYPE_CHECKING

from whytree.errors import (
    Busy,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    TooLarge,
    TooSlow,
    Unauthorized,
    Unavailable,
    WhytreeError,
)

if TYPE_CHECKING:
    from whytree.client import Client

__all__ = [
    "Busy",
    "Client",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "NotFound",
    "TooLarge",
    "TooSlow",
    "Unauthorized",
    "Unavailable",
    "WhytreeError",
]


def __getattr__(name: str) -> object:
    # On first use, so that the server and its workers start without httpx.
    if name == "Client":
        from whytree.client import Client

        return Client
    raise AttributeError(name)
