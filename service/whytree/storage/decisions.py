"""The record of decisions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Row, Select, delete, exc, exists, func, select, update

from whytree.errors import NotFound, Unavailable
from whytree.storage.clock import first_id_at, now
from whytree.storage.database import Database
from whytree.storage.tables import (
    batches,
    decisions,
    erasures,
    explanations,
    notices,
    outcomes,
    reviews,
)

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])
_WITH_EXPLANATION = select(decisions, explanations.c.body).join(
    explanations, explanations.c.id == decisions.c.explanation
)


class DecisionRow(NamedTuple):
    """In the order of the table's columns. `inputs`, `recourse` and `warnings` are JSON."""

    id: str
    model: str
    alias: str | None
    caller: str
    reference: str | None
    decision: str | None
    explanation: str
    inputs: str | None
    recourse: str | None
    warnings: str | None
    idempotency_key: str | None
    request_hash: str | None


@dataclass(frozen=True)
class Filter:
    reference: str | None = None
    model: str | None = None
    decision: str | None = None
    reviewed: bool | None = None
    since: datetime | None = None
    until: datetime | None = None

    def applied_to(self, query: Query) -> Query:
        for name in ("reference", "model", "decision"):
            if (value := getattr(self, name)) is not None:
                # A reference is the narrowest; an expression keeps the planner off other indexes.
                narrowest = name == "reference" or self.reference is None
                query = query.where(
                    (decisions.c[name] if narrowest else decisions.c[name] + "") == value
                )
        if self.since:
            query = query.where(decisions.c.id >= first_id_at(self.since))
        if self.until:
            query = query.where(decisions.c.id < first_id_at(self.until))
        if self.reviewed:
            query = query.where(decisions.c.id.in_(select(reviews.c.decision_id)))
        elif self.reviewed is not None:
            query = query.where(~exists().where(reviews.c.decision_id == decisions.c.id))
        return query


def _batch(caller: str, key: str) -> Select[*tuple[Any, ...]]:
    return select(batches).where(batches.c.caller == caller, batches.c.idempotency_key == key)


class Decisions:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, rows: Sequence[Sequence[object]], new_explanations: Mapping[str, str]) -> None:
        """One durable commit of `DecisionRow`s. A row whose id or key is taken is skipped."""
        try:
            with self.database.writing() as connection:
                # Sorted, so that two writers cannot each wait for the other.
                self.database.insert_new(connection, explanations, sorted(new_explanations.items()))
                self.database.insert_new(connection, decisions, rows)
        except exc.IntegrityError:
            raise Unavailable(
                "model_deleted", "A model was deleted just now, so nothing was decided. Try again."
            ) from None

    def by_keys(self, keys: Collection[str]) -> dict[tuple[str, str], Row[Any]]:
        """By (caller, idempotency key)."""
        with self.database.reading() as connection:
            found = connection.execute(
                _WITH_EXPLANATION.where(decisions.c.idempotency_key.in_(keys))
            )
            return {(row.caller, row.idempotency_key): row for row in found}

    def get(self, decision_id: str) -> Row[Any]:
        with self.database.reading() as connection:
            row = connection.execute(_WITH_EXPLANATION.where(decisions.c.id == decision_id)).first()
        if row is None:
            raise NotFound(
                "unknown_decision", "No decision has this id. GET /decisions finds them."
            )
        return row

    def page(
        self, wanted: Filter, limit: int, after: str | None, newest_first: bool = True
    ) -> list[Row[Any]]:
        query = wanted.applied_to(_WITH_EXPLANATION).limit(limit)
        query = query.order_by(decisions.c.id.desc() if newest_first else decisions.c.id)
        if after:
            query = query.where(decisions.c.id < after if newest_first else decisions.c.id > after)
        with self.database.reading() as connection:
            return list(connection.execute(query))

    def pages(
        self, wanted: Filter, newest_first: bool, size: int = 1000
    ) -> Iterator[list[Row[Any]]]:
        """No transaction stays open between pages."""
        after = None
        while page := self.page(wanted, size, after, newest_first):
            yield page
            after = page[-1].id

    def counts(self, wanted: Filter) -> list[tuple[str, int]]:
        """Each explanation's JSON, with its number of decisions."""
        tally = wanted.applied_to(select(decisions.c.explanation, func.count().label("times")))
        counted = tally.group_by(decisions.c.explanation).subquery()
        query = select(explanations.c.body, counted.c.times).join(
            counted, counted.c.explanation == explanations.c.id
        )
        with self.database.reading() as connection:
            return [(body, times) for body, times in connection.execute(query)]

    def outcome_counts(self, wanted: Filter) -> list[tuple[str, bool, int]]:
        """By explanation and outcome. A reference counts once, by its last decision."""
        latest = select(func.max(decisions.c.id)).join(
            outcomes, outcomes.c.reference == decisions.c.reference
        )
        query = (
            select(explanations.c.body, outcomes.c.adverse, func.count())
            .select_from(decisions)
            .join(outcomes, outcomes.c.reference == decisions.c.reference)
            .join(explanations, explanations.c.id == decisions.c.explanation)
            .where(
                decisions.c.id.in_(
                    wanted.applied_to(latest).group_by(decisions.c.reference).correlate(None)
                )
            )
            .group_by(explanations.c.id, outcomes.c.adverse)
        )
        with self.database.reading() as connection:
            return [(body, adverse, times) for body, adverse, times in connection.execute(query)]

    def set_outcomes(self, adverse_by_reference: Sequence[tuple[str, bool]]) -> int:
        """A later upload replaces an earlier one. Gives how many references have a decision."""
        matched, time = 0, now()
        for start in range(0, len(adverse_by_reference), 2000):
            part = adverse_by_reference[start : start + 2000]
            references = [reference for reference, _ in part]
            with self.database.writing("outcomes") as connection:
                connection.execute(delete(outcomes).where(outcomes.c.reference.in_(references)))
                self.database.insert_new(connection, outcomes, [(*pair, time) for pair in part])
                known = select(func.count(decisions.c.reference.distinct()))
                matched += (
                    connection.scalar(known.where(decisions.c.reference.in_(references))) or 0
                )
        return matched

    def erase(self, decision_id: str, by: str, why: str) -> None:
        with self.database.writing() as connection:
            emptied = {"inputs": None, "recourse": None, "request_hash": None}
            connection.execute(
                update(decisions).where(decisions.c.id == decision_id).values(emptied)
            )
            self.database.insert_new(connection, erasures, [(decision_id, now(), by, why)])
        self.database.forget_overwritten()

    def batch(self, caller: str, key: str) -> Row[Any] | None:
        with self.database.reading() as connection:
            return connection.execute(_batch(caller, key)).first()

    def claim_batch(
        self, caller: str, key: str, request_hash: str, id_prefix: str, model: str
    ) -> Row[Any]:
        """The first batch that was sent with this key, which may be this one."""
        with self.database.writing() as connection:
            self.database.insert_new(
                connection, batches, [(caller, key, request_hash, id_prefix, model)]
            )
            return connection.execute(_batch(caller, key)).one()

    def discard_batch(self, id_prefix: str) -> None:
        """Remove the records of a batch that was never answered, unless someone acted on them."""
        query = delete(decisions).where(decisions.c.id.between(id_prefix, id_prefix + "g"))
        for table in (reviews, notices, erasures):
            query = query.where(~exists().where(table.c.decision_id == decisions.c.id))
        with self.database.writing() as connection:
            connection.execute(query)
