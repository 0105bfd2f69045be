"""Everything that one service keeps."""

from pathlib import Path

from whytree.errors import Conflict, Unavailable
from whytree.server.storage.aliases import Aliases
from whytree.server.storage.batches import Batches
from whytree.server.storage.database import Database
from whytree.server.storage.datasets import Datasets
from whytree.server.storage.decisions import Decisions
from whytree.server.storage.follow_ups import FollowUps
from whytree.server.storage.jobs import Jobs
from whytree.server.storage.keys import Keys
from whytree.server.storage.models import Models
from whytree.server.storage.preferences import COPY, UNFINISHED, Preferences

DATABASE_FILE, MODELS_FOLDER = "whytree.db", "models"


class Store:
    """`location` is a folder or a PostgreSQL URL."""

    def __init__(self, location: str, create: bool = True, is_destination: bool = False) -> None:
        self.folder = folder_at(location)
        self.location = str(self.folder or location)
        self.database = database_at(location, create)
        self.database.migrate()
        self.models = Models(self.database, self.folder / MODELS_FOLDER if self.folder else None)
        self.datasets = Datasets(self.database)
        self.aliases = Aliases(self.database)
        self.decisions = Decisions(self.database)
        self.batches = Batches(self.database)
        self.follow_ups = FollowUps(self.database)
        self.keys = Keys(self.database)
        self.jobs = Jobs(self.database)
        self.preferences = Preferences(self.database)
        if not is_destination and self.preferences.get(COPY) == UNFINISHED:
            self.close()
            raise Conflict(
                "unfinished_copy",
                f"{self.folder or 'The database'} holds a backup or a restore that was interrupted "
                "or is still running, and none of its records. Run that command again.",
            )

    def close(self) -> None:
        self.database.close()


def folder_at(location: str) -> Path | None:
    return None if "://" in location else Path(location).resolve()


def database_at(location: str, create: bool) -> Database:
    """As it is, without migrating it."""
    if folder := folder_at(location):
        _prepare(folder, create)
        return Database(folder / DATABASE_FILE)
    return Database(location)


def _prepare(folder: Path, create: bool) -> None:
    file = folder / DATABASE_FILE
    if not create and not file.exists():
        raise Unavailable("store_not_found", f"There is no store at {folder} on this machine.")
    try:
        (folder / MODELS_FOLDER).mkdir(parents=True, exist_ok=True)
        # Closing a file drops this process's locks on it, so one that exists is left alone.
        if not file.exists():
            file.touch(0o600)  # it holds applicant data
    except OSError as error:
        raise Unavailable(
            "store_unavailable", f"The store {folder} cannot be written: {error.strerror}."
        ) from None
