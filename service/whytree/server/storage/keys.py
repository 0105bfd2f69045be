"""API keys. Only their hashes are stored."""

from typing import Any

from sqlalchemy import Row, exc, insert, select, update

from whytree.errors import Conflict, NotFound
from whytree.server.storage.clock import now
from whytree.server.storage.database import Database
from whytree.server.storage.tables import keys


class Keys:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> list[Row[Any]]:
        with self.database.reading() as connection:
            return list(connection.execute(select(keys).order_by(keys.c.name)))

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
