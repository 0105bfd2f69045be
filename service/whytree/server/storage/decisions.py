"""The record of decisions, and of what became of the loans."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import delete, exc, func, select

from whytree.errors import Unavailable
from whytree.server.storage import search
from whytree.server.storage.clock import now
from whytree.server.storage.database import RECORDING, Database
from whytree.server.storage.ids import single_ids, time_of
from whytree.server.storage.search import Filter
from whytree.server.storage.tables import decisions, explanations, outcomes

_OUTCOMES_A_COMMIT = 2000


class DecisionRow(NamedTuple):
    """The table's columns after the id. `inputs`, `recourse` and `warnings` are JSON."""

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


class StoredDecision(NamedTuple):
    id: str
    row: DecisionRow
    body: str  # its explanation's JSON
    at: datetime


def with_ids(ids: Sequence[str], rows: Iterable[DecisionRow]) -> Iterator[Sequence[object]]:
    return ((id_, *row) for id_, row in zip(ids, rows, strict=True))


def _stored(found: Sequence[Any]) -> StoredDecision:
    id_, *fields, body, position = found
    return StoredDecision(id_, DecisionRow._make(fields), body, time_of(position))


class Decisions:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, rows: Sequence[DecisionRow], new_explanations: Mapping[str, str]) -> list[str]:
        """One durable commit. Gives the ids. A row whose idempotency key is taken is skipped."""
        try:
            with self.database.writing(shared_lock=RECORDING) as connection:
                ids = single_ids(len(rows))
                # Sorted, so that two writers cannot each wait for the other.
                self.database.insert_new(connection, explanations, sorted(new_explanations.items()))
                self.database.insert_new(connection, decisions, list(with_ids(ids, rows)))
        except exc.IntegrityError:
            raise Unavailable(
                "model_deleted", "A model was deleted just now, so nothing was decided. Try again."
            ) from None
        return ids

    def wait_for_commits(self) -> None:
        """Afterwards every record whose time has passed can be read."""
        with self.database.writing(RECORDING):
            pass

    def by_keys(self, keys: Collection[str]) -> dict[tuple[str, str], StoredDecision]:
        """By (caller, idempotency key)."""
        query = search.SINGLE_RECORDS.where(decisions.c.idempotency_key.in_(keys))
        with self.database.reading() as connection:
            return {
                (row.caller, row.idempotency_key): _stored(row) for row in connection.execute(query)
            }

    def get(self, decision_id: str) -> StoredDecision:
        with self.database.reading() as connection:
            return _stored(search.find(connection, decision_id))

    def page(
        self, wanted: Filter, limit: int, after: str | None, newest_first: bool = True
    ) -> list[StoredDecision]:
        with self.database.snapshot() as connection:
            self.database.read_in_index_order(connection)
            return list(map(_stored, search.page(connection, wanted, limit, after, newest_first)))

    def pages(
        self, wanted: Filter, newest_first: bool, size: int = 1000
    ) -> Iterator[list[StoredDecision]]:
        """No transaction stays open between pages."""
        after = None
        while page := self.page(wanted, size, after, newest_first):
            yield page
            after = page[-1].id

    def counts(self, wanted: Filter) -> list[tuple[str, int]]:
        """Each explanation's JSON, with its number of decisions."""
        explanation = search.matches(wanted).c.explanation
        counted = select(explanation, func.count().label("times")).group_by(explanation).subquery()
        query = select(explanations.c.body, counted.c.times).join(
            counted, counted.c.explanation == explanations.c.id
        )
        with self.database.reading() as connection:
            return [(body, times) for body, times in connection.execute(query)]

    def outcome_counts(self, wanted: Filter) -> list[tuple[str, bool, int]]:
        """By explanation and outcome. A reference counts once, by its last decision."""
        found = search.matches(wanted)
        newest_first = found.c.position.desc(), found.c.id.desc()
        age = func.row_number().over(partition_by=found.c.reference, order_by=newest_first)
        known = (
            select(found.c.explanation, outcomes.c.adverse, age.label("age"))
            .join_from(found, outcomes, outcomes.c.reference == found.c.reference)
            .subquery()
        )
        query = (
            select(explanations.c.body, known.c.adverse, func.count())
            .join_from(known, explanations, explanations.c.id == known.c.explanation)
            .where(known.c.age == 1)
            .group_by(explanations.c.id, known.c.adverse)
        )
        with self.database.reading() as connection:
            return [(body, adverse, times) for body, adverse, times in connection.execute(query)]

    def outcomes_of(self, references: Collection[str]) -> dict[str, bool]:
        """Whether each was adverse, for those that have an outcome."""
        query = select(outcomes.c.reference, outcomes.c.adverse)
        with self.database.reading() as connection:
            return dict(connection.execute(query.where(outcomes.c.reference.in_(references))).all())

    def set_outcomes(self, adverse_by_reference: Sequence[tuple[str, bool]]) -> int:
        """A later upload replaces an earlier one. Gives how many references have a decision."""
        matched, time = 0, now()
        known = select(func.count(decisions.c.reference.distinct())).where(search.is_a_record())
        for start in range(0, len(adverse_by_reference), _OUTCOMES_A_COMMIT):
            part = adverse_by_reference[start : start + _OUTCOMES_A_COMMIT]
            references = [reference for reference, _ in part]
            with self.database.writing_in_bulk("outcomes") as connection:
                connection.execute(delete(outcomes).where(outcomes.c.reference.in_(references)))
                self.database.insert_new(connection, outcomes, [(*pair, time) for pair in part])
                of_part = known.where(decisions.c.reference.in_(references))
                matched += connection.execute(of_part).scalar_one()
        return matched
