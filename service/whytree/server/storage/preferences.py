"""Named texts that belong to the store as a whole."""

from sqlalchemy import Connection, select

from whytree.server.storage.database import Database
from whytree.server.storage.tables import preferences

NOTICE_SETTINGS = "notice_settings"
LAST_GUESSABLE_ID = "last_guessable_id"  # 0.1.0 numbered its records' ids
COPY, UNFINISHED, FINISHED = "copy", "unfinished", "finished"  # in a store that a copy filled


class Preferences:
    def __init__(self, database: Database) -> None:
        self.database = database

    def get(self, name: str) -> str | None:
        row = self.database.first(select(preferences.c.body).where(preferences.c.name == name))
        return str(row.body) if row else None

    def set(self, name: str, body: str) -> None:
        with self.database.writing() as connection:
            self.set_in(connection, name, body)

    def set_in(self, connection: Connection, name: str, body: str) -> None:
        new = self.database.insert(preferences).values(name=name, body=body)
        connection.execute(new.on_conflict_do_update(index_elements=["name"], set_={"body": body}))
