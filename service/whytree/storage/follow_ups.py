"""What follows a decision: reviews, notices and erasures. Rows are only ever added."""

from collections.abc import Collection
from typing import Any, cast

from sqlalchemy import Row, Table, func, insert, select

from whytree.storage.clock import now
from whytree.storage.database import Database
from whytree.storage.tables import erasures, notices, preferences, reviews


class FollowUps:
    def __init__(self, database: Database) -> None:
        self.database = database

    def reviews(self, decision_ids: Collection[str]) -> list[Row[Any]]:
        return self._of(reviews, decision_ids)

    def notices(self, decision_id: str) -> list[Row[Any]]:
        return self._of(notices, [decision_id])

    def erasures(self, decision_ids: Collection[str]) -> list[Row[Any]]:
        return self._of(erasures, decision_ids)

    def add_review(self, decision_id: str, **fields: object) -> Row[Any]:
        return self._append(reviews, decision_id, fields)

    def add_notice(self, decision_id: str, only_first: bool, **fields: object) -> Row[Any]:
        """With `only_first`, a notice of the same form and review that exists is given instead."""
        return self._append(notices, decision_id, fields, ("form", "review") if only_first else ())

    def preference(self, name: str) -> str | None:
        with self.database.reading() as connection:
            return cast(
                str | None,
                connection.scalar(select(preferences.c.body).where(preferences.c.name == name)),
            )

    def set_preference(self, name: str, body: str) -> None:
        new = self.database.insert(preferences).values(name=name, body=body)
        with self.database.writing() as connection:
            connection.execute(
                new.on_conflict_do_update(index_elements=["name"], set_={"body": body})
            )

    def _of(self, table: Table, decision_ids: Collection[str]) -> list[Row[Any]]:
        query = (
            select(table).where(table.c.decision_id.in_(decision_ids)).order_by(*table.primary_key)
        )
        with self.database.reading() as connection:
            return list(connection.execute(query))

    def _append(
        self,
        table: Table,
        decision_id: str,
        fields: dict[str, object],
        unless_same: tuple[str, ...] = (),
    ) -> Row[Any]:
        mine = table.c.decision_id == decision_id
        with self.database.writing(decision_id) as connection:
            same = select(table).where(
                mine, *(table.c[name] == fields[name] for name in unless_same)
            )
            if unless_same and (existing := connection.execute(same).first()):
                return existing
            number = 1 + (connection.scalar(select(func.max(table.c.number)).where(mine)) or 0)
            row = insert(table).values(decision_id=decision_id, number=number, at=now(), **fields)
            return connection.execute(row.returning(table)).one()
