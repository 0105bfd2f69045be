"""Names that point at models, and the history of their moves."""

from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from whytree.errors import Conflict, NotFound
from whytree.storage.clock import now
from whytree.storage.database import Database
from whytree.storage.models import RELEASES, facts, retired_model
from whytree.storage.tables import alias_moves, aliases


class Aliases:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> dict[str, str]:
        with self.database.reading() as connection:
            return dict(connection.execute(select(aliases).order_by(aliases.c.name)).all())

    def history(self, name: str) -> list[Row[Any]]:
        """Newest first."""
        with self.database.reading() as connection:
            if moves := _moves(connection, name):
                return moves
        raise unknown_alias(name)

    def move(
        self, name: str, model_id: str | None, by: str, why: str | None, after: int | None = None
    ) -> Row[Any]:
        """None removes the alias. `after` is the number of the move that must still be the last."""
        with self.database.writing(RELEASES) as connection:
            last = next(iter(_moves(connection, name, 1)), None)
            previous = last.model if last else None
            if after is not None and (last is None or last.number != after):
                raise Conflict(
                    "alias_moved", f"The alias {name!r} has just been moved. Look again."
                )
            if model_id is None and previous is None:
                raise unknown_alias(name)
            if last and model_id == previous:
                return last
            connection.execute(delete(aliases).where(aliases.c.name == name))
            if model_id is not None:
                if facts(connection, model_id).retired_at:
                    raise retired_model(model_id)
                connection.execute(insert(aliases).values(name=name, model=model_id))
            number = last.number + 1 if last else 1
            move = insert(alias_moves).values((name, number, now(), by, previous, model_id, why))
            return connection.execute(move.returning(alias_moves)).one()


def unknown_alias(name: str) -> NotFound:
    return NotFound("unknown_alias", f"There is no alias {name!r}. GET /aliases lists them.")


def _moves(connection: Connection, name: str, limit: int | None = None) -> list[Row[Any]]:
    query = select(alias_moves).where(alias_moves.c.alias == name)
    return list(connection.execute(query.order_by(alias_moves.c.number.desc()).limit(limit)))
