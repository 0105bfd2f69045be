"""Small decision trees for lending: a decision, its exact path and its principal reasons."""

from importlib import import_module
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
    from whytree.library import Model, fit, load

__all__ = [
    "Busy",
    "Client",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "Model",
    "NotFound",
    "TooLarge",
    "TooSlow",
    "Unauthorized",
    "Unavailable",
    "WhytreeError",
    "fit",
    "load",
]


_LAZY = {"Client": "client", "Model": "library", "fit": "library", "load": "library"}


def __getattr__(name: str) -> object:
    # On first use, so that the library starts without httpx, and the client without NumPy.
    if name not in _LAZY:
        raise AttributeError(f"module 'whytree' has no attribute {name!r}")
    return getattr(import_module(f"whytree.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
