"""Everything that one service keeps."""

from pathlib import Path

from whytree.errors import Unavailable
from whytree.storage.aliases import Aliases
from whytree.storage.database import Database
from whytree.storage.decisions import Decisions
from whytree.storage.follow_ups import FollowUps
from whytree.storage.jobs import Jobs
from whytree.storage.keys import Keys
from whytree.storage.models import Models

DATABASE_FILE = "whytree.db"


class Store:
    """`location` is a folder or a PostgreSQL URL."""

    def __init__(self, location: str, create: bool = True) -> None:
        self.location = location
        self.folder = None if "://" in location else Path(location).resolve()
        if self.folder:
            self.location = str(self.folder)
            _prepare(self.folder, create)
        self.database = Database(self.folder / DATABASE_FILE if self.folder else location)
        self.database.migrate()
        self.models = Models(self.database, self.folder / "models" if self.folder else None)
        self.aliases = Aliases(self.database)
        self.decisions = Decisions(self.database)
        self.follow_ups = FollowUps(self.database)
        self.keys = Keys(self.database)
        self.jobs = Jobs(self.database)

    def close(self) -> None:
        self.database.engine.dispose()


def _prepare(folder: Path, create: bool) -> None:
    file = folder / DATABASE_FILE
    if not create and not file.exists():
        raise Unavailable("store_not_found", f"There is no store at {folder} on this machine.")
    try:
        (folder / "models").mkdir(parents=True, exist_ok=True)
        # Closing a file drops this process's locks on it, so one that exists is left alone.
        if not file.exists():
            file.touch(0o600)  # it holds applicant data
    except OSError as error:
        raise Unavailable(
            "store_unavailable", f"The store {folder} cannot be written: {error.strerror}."
        ) from None
