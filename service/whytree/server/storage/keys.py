"""API keys. Only their hashes are stored."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exc, insert, select, update

from whytree.errors import Conflict, NotFound
from whytree.server.storage.clock import now, with_times
from whytree.server.storage.database import Database
from whytree.server.storage.tables import keys


@dataclass(frozen=True)
class Key:
    name: str
    hash: str
    roles: list[str]
    created_at: datetime
    revoked_at: datetime | None


class Keys:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> list[Key]:
        with self.database.reading() as connection:
            rows = connection.execute(select(keys).order_by(keys.c.name))
            return [Key(**with_times(row) | {"roles": row.roles.split(",")}) for row in rows]

    def add(self, name: str, hash_: str, roles: str) -> None:
        try:
            with self.database.writing() as connection:
                connection.execute(insert(keys).values((name, hash_, roles, now(), None)))
        except exc.IntegrityError:
            raise Conflict(
                "key_exists",
                f"A key named {name!r} exists or once did. Records name it, so choose another "
                "name.",
            ) from None

    def revoke(self, name: str) -> None:
        live = (keys.c.name == name) & keys.c.revoked_at.is_(None)
        with self.database.writing() as connection:
            if not connection.execute(update(keys).where(live).values(revoked_at=now())).rowcount:
                raise NotFound("unknown_key", f"No live key is named {name!r}.")
