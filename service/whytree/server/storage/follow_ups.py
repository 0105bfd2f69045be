"""What follows a decision: reviews, notices and erasures. Only an erasure changes what is there."""

from collections.abc import Collection, Mapping
from typing import Any

import orjson
from sqlalchemy import Connection, Row, Table, exists, func, insert, select, update

from whytree.answers import Erasure, Notice, Review
from whytree.errors import Conflict
from whytree.server.storage.clock import now, with_times
from whytree.server.storage.database import Database
from whytree.server.storage.tables import decisions, erasures, notices, reviews


class FollowUps:
    def __init__(self, database: Database) -> None:
        self.database = database

    def reviews(self, decision_ids: Collection[str]) -> dict[str, list[Review]]:
        found: dict[str, list[Review]] = {}
        for row in self._of(reviews, decision_ids):
            found.setdefault(row.decision_id, []).append(_as_review(row))
        return found

    def notices(self, decision_id: str) -> list[Notice]:
        return [_as_notice(row) for row in self._of(notices, [decision_id])]

    def erasures(self, decision_ids: Collection[str]) -> dict[str, Erasure]:
        rows = self._of(erasures, decision_ids)
        return {row.decision_id: Erasure(**with_times(row)) for row in rows}

    def add_review(
        self, decision_id: str, after_review: int | None, fields: Mapping[str, object]
    ) -> Review:
        """`after_review` is the number of the review that must still be the last, or 0 for none."""
        with self.database.writing(decision_id) as connection:
            last = _last_number(connection, reviews, decision_id)
            if after_review not in (None, last):
                raise Conflict(
                    "already_reviewed",
                    f"This decision has {last} review(s), and `after_review` was {after_review}. "
                    f"Read the record; to overrule it, send `after_review={last}`.",
                )
            return _as_review(_append(connection, reviews, decision_id, last + 1, fields))

    def add_notice(
        self, decision_id: str, after_notice: int, fields: Mapping[str, object]
    ) -> Notice | None:
        """None if a review or a notice came while this one was being written.

        The notice of an erased record is kept without its addressee from the start.
        """
        with self.database.writing(decision_id) as connection:
            latest = [_last_number(connection, each, decision_id) for each in (reviews, notices)]
            if latest != [fields["review"], after_notice]:
                return None
            is_erased = connection.scalar(
                select(exists().where(erasures.c.decision_id == decision_id))
            )
            if is_erased and fields.get("erased_text"):
                fields = {**fields, **_without_addressee(fields)}
            return _as_notice(_append(connection, notices, decision_id, after_notice + 1, fields))

    def erase(self, decision_id: str, by: str, why: str) -> None:
        """A repeat keeps the first request on file."""
        emptied = {"inputs": None, "recourse": None, "request_hash": None}
        is_named = (notices.c.decision_id == decision_id) & notices.c.erased_text.is_not(None)
        with self.database.writing(decision_id) as connection:
            connection.execute(
                update(decisions).where(decisions.c.id == decision_id).values(emptied)
            )
            self.database.insert_new(connection, erasures, [(decision_id, now(), by, why, None)])
            if connection.execute(
                update(notices).where(is_named).values(_without_addressee(notices.c))
            ).rowcount:
                # An erasure by 0.1.0 left them, so there is more to clear from the disk.
                this = erasures.c.decision_id == decision_id
                connection.execute(update(erasures).where(this).values(completed_at=None))

    def complete_erasures(self) -> bool:
        """False if some must wait, because a reader still needs the pages that held the values."""
        is_waiting = erasures.c.completed_at.is_(None)
        with self.database.reading() as connection:
            # Read first: one that comes after the log is emptied is not complete.
            query = select(erasures.c.decision_id).where(is_waiting).limit(10_000)
            waiting = connection.scalars(query).all()
        if not waiting:
            return True
        if not self.database.forget_overwritten():
            return False
        these = is_waiting & erasures.c.decision_id.in_(waiting)
        with self.database.writing("erasures") as connection:
            connection.execute(update(erasures).where(these).values(completed_at=now()))
        return True

    def _of(self, table: Table, decision_ids: Collection[str]) -> list[Row[Any]]:
        query = select(table).where(table.c.decision_id.in_(decision_ids))
        with self.database.reading() as connection:
            return list(connection.execute(query.order_by(*table.primary_key)))


def _as_review(row: Row[Any]) -> Review:
    return Review(**with_times(row) | {"reasons": orjson.loads(row.reasons)})


def _as_notice(row: Row[Any]) -> Notice:
    return Notice(**with_times(row) | {"details": orjson.loads(row.details)})


def _without_addressee(notice: Any) -> dict[str, object]:
    """The changes to a notice's fields, or to its columns."""
    changes: dict[str, object] = {}
    for part in ("text", "html", "details"):
        changes |= {part: notice[f"erased_{part}"], f"erased_{part}": None}
    return changes


def _last_number(connection: Connection, table: Table, decision_id: str) -> int:
    query = select(func.max(table.c.number)).where(table.c.decision_id == decision_id)
    return connection.scalar(query) or 0


def _append(
    connection: Connection,
    table: Table,
    decision_id: str,
    number: int,
    fields: Mapping[str, object],
) -> Row[Any]:
    row = insert(table).values(decision_id=decision_id, number=number, at=now(), **fields)
    return connection.execute(row.returning(table)).one()
