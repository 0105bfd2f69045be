"""Names that point at models, and the history of their moves."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select

from whytree.answers import Release
from whytree.errors import Conflict, NotFound
from whytree.server.storage.clock import now, with_times
from whytree.server.storage.database import RELEASES, Database
from whytree.server.storage.models import refuse_unless_in_service
from whytree.server.storage.tables import alias_moves, aliases


@dataclass(frozen=True)
class Move:
    alias: str
    model: str | None  # None removes the alias
    by: str
    why: str | None = None
    undoes: int | None = None
    forced: bool = False


class Aliases:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> dict[str, str]:
        with self.database.reading() as connection:
            return dict(connection.execute(select(aliases).order_by(aliases.c.name)).all())

    def history(self, name: str) -> list[Release]:
        """Newest first."""
        with self.database.reading() as connection:
            if moves := _moves(connection, name):
                return moves
        raise unknown_alias(name)

    def moves_of(self, model_id: str) -> list[Release]:
        """Those that put the model behind an alias or took it away, the oldest first."""
        concerns_it = (alias_moves.c.model == model_id) | (alias_moves.c.previous == model_id)
        query = select(alias_moves).where(concerns_it).order_by(alias_moves.c.at)
        with self.database.reading() as connection:
            return [Release(**with_times(row)) for row in connection.execute(query)]

    def last_move(self, name: str, from_number: int | None) -> Release | None:
        with self.database.reading() as connection:
            return _last_move(connection, name, from_number)

    def move(self, move: Move, from_number: int | None = None) -> Release:
        with self.database.writing(RELEASES) as connection:
            last = _last_move(connection, move.alias, from_number)
            previous = last.model if last else None
            if move.model is None and previous is None:
                raise unknown_alias(move.alias)
            if last and move.model == previous:
                return last
            connection.execute(delete(aliases).where(aliases.c.name == move.alias))
            if move.model is not None:
                refuse_unless_in_service(connection, move.model)
                connection.execute(insert(aliases).values(name=move.alias, model=move.model))
            number = last.number + 1 if last else 1
            row = insert(alias_moves).values(
                number=number, at=now(), previous=previous, **asdict(move)
            )
            return Release(**with_times(connection.execute(row.returning(alias_moves)).one()))


def unknown_alias(name: str) -> NotFound:
    return NotFound("unknown_alias", f"There is no alias {name!r}. GET /aliases lists them.")


def _last_move(connection: Connection, name: str, from_number: int | None) -> Release | None:
    """`from_number` is the move that must still be the last, or 0 if there must be none."""
    last = next(iter(_moves(connection, name, 1)), None)
    number = last.number if last else 0
    if from_number in (None, number):
        return last
    state = "has never been moved"
    if last:
        kind = "rollback" if last.undoes else "move"
        state = f"is at move {number}, a {kind} by {last.by}"
    raise Conflict(
        "alias_moved",
        f"The alias {name!r} {state}, and not at move {from_number}. Nothing was changed. Read "
        f"its history; to go on, send `from_number={number}`.",
    )


def _moves(connection: Connection, name: str, limit: int | None = None) -> list[Release]:
    query = select(alias_moves).where(alias_moves.c.alias == name)
    rows = connection.execute(query.order_by(alias_moves.c.number.desc()).limit(limit))
    return [Release(**with_times(row)) for row in rows]
