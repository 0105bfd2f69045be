"""The record of decisions, and of what became of the loans."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, delete, exc, func, select

from whytree.errors import Unavailable
from whytree.score.explanations import Json
from whytree.score.phrasebook import stored_explanation
from whytree.server.storage import search
from whytree.server.storage.clock import now
from whytree.server.storage.database import RECORDING, Database
from whytree.server.storage.ids import single_ids, time_of
from whytree.server.storage.search import Filter
from whytree.server.storage.tables import decisions, explanations, outcomes

_OUTCOMES_A_COMMIT = 2000
_IDS_A_QUERY = 1000


class DecisionRow(NamedTuple):
    """The table's columns after the id. `inputs`, `recourse`, `warnings` and `parts` are JSON."""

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
    parts: str | None = None


class StoredDecision(NamedTuple):
    id: str
    row: DecisionRow
    body: str  # its explanation's JSON
    at: datetime

    @property
    def explanation(self) -> Json:
        return stored_explanation(self.body, self.row.parts)


class Columns(NamedTuple):
    """Many records, without an object for each."""

    cells: dict[str, Sequence[Any]]  # the table's columns, `is_reviewed` and `position`
    bodies: dict[str, str]  # by explanation


class Counted(NamedTuple):
    """Decisions with one explanation; and one outcome, if those were asked for."""

    body: str
    parts: str | None
    times: int
    is_adverse: bool | None = None


def with_ids(ids: Sequence[str], rows: Iterable[DecisionRow]) -> Iterator[Sequence[object]]:
    return ((id_, *row) for id_, row in zip(ids, rows, strict=True))


def _bodies(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """Apart from their records, so that each is read once however many share it."""
    query = select(explanations.c.id, explanations.c.body)
    return dict(connection.execute(query.where(explanations.c.id.in_(ids))).all())


def _stored(connection: Connection, found: Sequence[Row[Any]]) -> list[StoredDecision]:
    rows = [DecisionRow._make(each[1:-2]) for each in found]
    bodies = _bodies(connection, {row.explanation for row in rows}) if rows else {}
    return [
        StoredDecision(each[0], row, bodies[row.explanation], time_of(each[-1]))
        for each, row in zip(found, rows, strict=True)
    ]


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
            found = _stored(connection, connection.execute(query).all())
        return {(each.row.caller, each.row.idempotency_key or ""): each for each in found}

    def get(self, decision_id: str) -> StoredDecision:
        with self.database.reading() as connection:
            return _stored(connection, [search.find(connection, decision_id)])[0]

    def page(
        self, wanted: Filter, limit: int, after: str | None, newest_first: bool = True
    ) -> list[StoredDecision]:
        with self.database.snapshot() as connection:
            self.database.read_in_index_order(connection)
            return _stored(connection, search.page(connection, wanted, limit, after, newest_first))

    def pages(
        self, wanted: Filter, newest_first: bool, size: int = 1000
    ) -> Iterator[list[StoredDecision]]:
        """No transaction stays open between pages."""
        after = None
        while page := self.page(wanted, size, after, newest_first):
            yield page
            after = page[-1].id

    def columns(self, wanted: Filter, size: int) -> Iterator[Columns]:
        """As `pages`, oldest first."""
        after = None
        while True:
            with self.database.snapshot() as connection:
                self.database.read_in_index_order(connection)
                if not (rows := search.page(connection, wanted, size, after, newest_first=False)):
                    return
                cells = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
                bodies = _bodies(connection, set(cells["explanation"]))
            yield Columns({**cells}, bodies)
            after = rows[-1].id

    def counts(self, wanted: Filter) -> Iterator[Counted]:
        explained_by = search.matches(wanted).c["explanation", "parts"]
        return self._counted(select(*explained_by, func.count()).group_by(*explained_by))

    def outcome_counts(self, wanted: Filter) -> Iterator[Counted]:
        """A reference counts once, by its last decision."""
        found = search.matches(wanted)
        newest_first = found.c.position.desc(), found.c.id.desc()
        age = func.row_number().over(partition_by=found.c.reference, order_by=newest_first)
        known = (
            select(found.c.explanation, found.c.parts, outcomes.c.adverse, age.label("age"))
            .join_from(found, outcomes, outcomes.c.reference == found.c.reference)
            .subquery()
        )
        explained_by = known.c["explanation", "parts"]
        query = select(*explained_by, func.count(), known.c.adverse).where(known.c.age == 1)
        return self._counted(query.group_by(*explained_by, known.c.adverse))

    def _counted(self, query: Select[*tuple[Any, ...]]) -> Iterator[Counted]:
        with self.database.reading() as connection:
            rows = connection.execute(query).all()
            ids, bodies = list({row[0] for row in rows}), dict[str, str]()
            for start in range(0, len(ids), _IDS_A_QUERY):
                bodies |= _bodies(connection, ids[start : start + _IDS_A_QUERY])
        return (Counted(bodies[row[0]], *row[1:]) for row in rows)

    def outcomes_of(self, references: Collection[str]) -> dict[str, bool]:
        """Whether each was adverse, for those that have an outcome."""
        query = select(outcomes.c.reference, outcomes.c.adverse)
        with self.database.reading() as connection:
            return dict(connection.execute(query.where(outcomes.c.reference.in_(references))).all())

    def set_outcomes(self, adverse_by_reference: Sequence[tuple[str, bool]]) -> None:
        """A later upload replaces an earlier one."""
        time = now()
        for part in batched(adverse_by_reference, _OUTCOMES_A_COMMIT, strict=False):
            references = [reference for reference, _ in part]
            with self.database.writing_in_bulk("outcomes") as connection:
                connection.execute(delete(outcomes).where(outcomes.c.reference.in_(references)))
                self.database.insert_new(connection, outcomes, [(*pair, time) for pair in part])

    def models_of_outcomes(self, references: Iterable[str]) -> dict[str, set[str]]:
        """For each reference with an outcome, the models that decided it, if any did."""
        query = (
            select(outcomes.c.reference, decisions.c.model)
            .join_from(outcomes, decisions, search.has_reference(outcomes.c.reference))
            .where(search.is_a_record())
        )
        models = defaultdict[str, set[str]](set)
        with self.database.reading() as connection:
            for part in batched(references, _OUTCOMES_A_COMMIT, strict=False):
                for reference, model in connection.execute(
                    query.where(outcomes.c.reference.in_(part))
                ):
                    models[reference].add(model)
        return models
