"""What an operator does to a store directly, without a server."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from whytree.errors import Conflict
from whytree.server.jobs.scratch import ScratchFolder
from whytree.server.services import access
from whytree.server.storage.copying import copy_store, is_blank
from whytree.server.storage.keys import Key
from whytree.server.storage.store import DATABASE_FILE, MODELS_FOLDER, Store, database_at, folder_at


def opened(location: str, create: bool = True) -> closing[Store]:
    return closing(Store(location, create))


def create_key(location: str, name: str, roles: list[str]) -> str:
    with opened(location) as store:
        key = access.create_key(store, name, roles)
    time.sleep(access.KEY_CACHE_SECONDS)  # until every server knows
    return key


def revoke_key(location: str, name: str) -> None:
    with opened(location, create=False) as store:
        store.keys.revoke(name)
    time.sleep(access.KEY_CACHE_SECONDS)


def list_keys(location: str) -> list[Key]:
    with opened(location) as store:
        return store.keys.all()


def back_up(location: str, folder: str) -> dict[str, int]:
    with _unchanged(location) as store:
        return _copy(store, folder)


def restore(folder: str, location: str) -> dict[str, int]:
    with _unchanged(folder) as backup:
        if is_blank(backup):
            raise Conflict(
                "empty_backup",
                f"{folder} holds nothing. If it is a backup, it was interrupted: take it again.",
            )
        return _copy(backup, location)


@contextmanager
def _unchanged(location: str) -> Iterator[Store]:
    """An earlier release may still need its store or its backup, so only a copy is migrated."""
    with ExitStack() as stack:
        database = stack.enter_context(closing(database_at(location, create=False)))
        if database.is_outdated():
            if (folder := folder_at(location)) is None:
                raise Conflict(
                    "older_store",
                    "An earlier release wrote this database. Back it up with that release, or "
                    "upgrade it first by starting `whytree serve`.",
                )
            scratch = ScratchFolder()
            stack.callback(scratch.remove)
            (scratch.path / MODELS_FOLDER).symlink_to(folder / MODELS_FOLDER)
            database.copy_file_to(scratch.path / DATABASE_FILE)
            location = str(scratch.path)
        yield stack.enter_context(opened(location, create=False))


def _copy(source: Store, location: str) -> dict[str, int]:
    with closing(Store(location, is_destination=True)) as destination:
        return copy_store(source, destination)
