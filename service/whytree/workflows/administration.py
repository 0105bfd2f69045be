"""What an operator does to a store directly, without a server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from whytree.storage.copying import copy_store
from whytree.storage.store import Store
from whytree.workflows import access


@contextmanager
def opened(location: str, create: bool = True) -> Iterator[Store]:
    store = Store(location, create)
    try:
        yield store
    finally:
        store.close()


def create_key(location: str, name: str, roles: list[str]) -> str:
    with opened(location) as store:
        key = access.create_key(store, name, roles)
    time.sleep(access.KEY_CACHE_SECONDS)  # until every server knows
    return key


def revoke_key(location: str, name: str) -> None:
    with opened(location, create=False) as store:
        store.keys.revoke(name)
    time.sleep(access.KEY_CACHE_SECONDS)


def list_keys(location: str) -> list[access.KeyFacts]:
    with opened(location) as store:
        return access.list_keys(store)


def copy(source: str, destination: str) -> dict[str, int]:
    with opened(source, create=False) as old, opened(destination) as new:
        return copy_store(old, new)
