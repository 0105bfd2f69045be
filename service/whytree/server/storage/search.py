"""Finding records. Every read goes through here, so none sees a row of an unfinished batch.

Single decisions and batches lie in two ranges of ids (see `ids`), and time runs through both:

    singles   s1 s2    s3       s4
    batches         B1    B2 B3       each at the moment of its commit, with its rows in order

A page takes singles up to the next batch, then that batch's rows, and so on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Subquery,
    exists,
    func,
    literal,
    select,
    union_all,
)

from whytree.errors import NotFound
from whytree.server.storage.ids import FIRST_BATCH, PAST_HEX, first_position_at
from whytree.server.storage.tables import batches, decisions, reviews

Condition = ColumnElement[bool]
_LAST_REVIEW = (
    select(reviews.c.decision)
    .where(reviews.c.decision_id == decisions.c.id)
    .order_by(reviews.c.number.desc())
    .limit(1)
    .scalar_subquery()
)
_IS_REVIEWED = exists().where(reviews.c.decision_id == decisions.c.id)
_IS_OF_BATCH = batches.c.id_prefix == func.substr(decisions.c.id, 1, len(FIRST_BATCH))


def _has_reference_in_any_case(reference: str | ColumnElement[str]) -> Condition:
    """As the index has it."""
    own = decisions.c.reference
    return own.is_not(None) & (func.lower(own) == func.lower(reference))


def has_reference(reference: str | ColumnElement[str]) -> Condition:
    return _has_reference_in_any_case(reference) & (decisions.c.reference == reference)


@dataclass(frozen=True)
class Filter:
    reference: str | None = None
    find: str | None = None  # a reference in any letter case
    model: str | None = None
    decision: str | None = None
    final_decision: str | None = None
    reviewed: bool | None = None
    since: datetime | None = None
    until: datetime | None = None

    def of_rows(self, ids: Span[Any]) -> Iterator[Condition]:
        """All but the period, among a range of ids."""
        yield ids.holds(decisions.c.id)
        decision = self.decision
        if self.final_decision:
            yield func.coalesce(_LAST_REVIEW, decisions.c.decision) == self.final_decision
        if self.final_decision == "referred":  # no review refers, so the queue can use an index
            decision = decision or "referred"
        if self.reference is not None:
            yield has_reference(self.reference)
        if self.find is not None:
            yield _has_reference_in_any_case(self.find.strip())
        for name, value in (("model", self.model), ("decision", decision)):
            if value is not None:
                # A reference is the narrowest; an expression keeps the planner off other indexes.
                narrowest = self.reference is None and self.find is None
                yield (decisions.c[name] if narrowest else decisions.c[name] + "") == value
        if self.reviewed:
            reviewed = select(reviews.c.decision_id).where(ids.holds(reviews.c.decision_id))
            yield decisions.c.id.in_(reviewed.correlate_except(reviews))
        elif self.reviewed is not None:
            yield ~_IS_REVIEWED

    def of_batches(self) -> Iterator[Condition]:
        yield batches.c.position.is_not(None)
        if self.model:
            yield batches.c.model == self.model

    def period(self) -> Span[str]:
        start = first_position_at(self.since) if self.since else ""
        end = first_position_at(self.until) if self.until else FIRST_BATCH
        return Span(start, min(end, FIRST_BATCH))


@dataclass(frozen=True)
class Span[Bound: (str, ColumnElement[str])]:
    """The ids or positions between two others. One pair of bounds makes one range of an index."""

    start: Bound
    end: Bound

    def holds(self, position: ColumnElement[str]) -> Condition:
        # BETWEEN would take fewer words, but PostgreSQL allows no collation inside it.
        return (position > self.start) & (position < self.end)

    def beyond(self: Span[str], position: str, newest_first: bool) -> Span[str]:
        """The part that a reader has yet to meet after this position."""
        if newest_first:
            return Span(self.start, min(self.end, position))
        return Span(max(self.start, position), self.end)

    def up_to(self: Span[str], position: str, newest_first: bool) -> Span[str]:
        return self.beyond(position, not newest_first)


def _records(position: ColumnElement[str]) -> Select[*tuple[Any, ...]]:
    return select(decisions, _IS_REVIEWED.label("is_reviewed"), position.label("position"))


SINGLE_RECORDS = _records(decisions.c.id)


def find(connection: Connection, decision_id: str) -> Row[Any]:
    records = SINGLE_RECORDS
    if decision_id > FIRST_BATCH:
        records = _records(literal(_batch_of(connection, decision_id).position))
    if row := connection.execute(records.where(decisions.c.id == decision_id)).first():
        return row
    raise unknown_decision()


def page(
    connection: Connection, wanted: Filter, limit: int, after: str | None, newest_first: bool
) -> list[Row[Any]]:
    rows: list[Row[Any]] = []

    def ordered(column: ColumnElement[str]) -> ColumnElement[str]:
        return column.desc() if newest_first else column

    def take(ids: Span[str], batch: Row[Any] | None = None) -> None:
        if room := limit - len(rows):
            records = _records(literal(batch.position)) if batch else SINGLE_RECORDS
            query = records.where(*wanted.of_rows(ids)).order_by(ordered(decisions.c.id))
            rows.extend(connection.execute(query.limit(room)))

    left = wanted.period()
    if after and after > FIRST_BATCH:
        begun = _batch_of(connection, after)
        if left.start < begun.position < left.end:
            take(ids_of(begun.id_prefix).beyond(after, newest_first), begun)
        after = begun.position
    if after:
        left = left.beyond(after, newest_first)
    with_a_match = _batches_with_a_match(wanted).order_by(ordered(batches.c.position)).limit(1)
    while len(rows) < limit:
        batch = connection.execute(with_a_match.where(left.holds(batches.c.position))).first()
        take(left.up_to(batch.position, newest_first) if batch else left)
        if batch is None:
            break
        take(ids_of(batch.id_prefix), batch)
        left = left.beyond(batch.position, newest_first)
    return rows


def _batches_with_a_match(wanted: Filter) -> Select[*tuple[Any, ...]]:
    # Asking for the first, and not for any, keeps PostgreSQL from scanning the whole table.
    rows = select(decisions.c.id).where(*wanted.of_rows(ids_of(batches.c.id_prefix)))
    first = rows.order_by(decisions.c.id).limit(1).scalar_subquery()
    return select(batches).where(*wanted.of_batches(), first.is_not(None))


def matches(wanted: Filter) -> Subquery:
    """In no order: the `id`, `reference`, `explanation`, `parts` and `position` of each."""
    found = select(*decisions.c["id", "reference", "explanation", "parts"])
    period = wanted.period()
    singles = found.add_columns(decisions.c.id.label("position")).where(*wanted.of_rows(period))
    batched = (
        found.add_columns(batches.c.position)
        .join_from(batches, decisions, _IS_OF_BATCH)
        .where(*wanted.of_batches(), period.holds(batches.c.position))
        .where(*wanted.of_rows(ids_of(batches.c.id_prefix)))
    )
    return union_all(singles, batched).subquery()


def is_a_record() -> Condition:
    """For a query that reaches its rows by something other than their time."""
    is_recorded = exists().where(_IS_OF_BATCH, batches.c.position.is_not(None))
    return (decisions.c.id < FIRST_BATCH) | is_recorded


def ids_of[Bound: (str, ColumnElement[str])](id_prefix: Bound) -> Span[Bound]:
    return Span(id_prefix, id_prefix + PAST_HEX)


def _batch_of(connection: Connection, decision_id: str) -> Row[Any]:
    this = batches.c.id_prefix == decision_id[: len(FIRST_BATCH)]
    if batch := connection.execute(
        select(batches).where(this, batches.c.position.is_not(None))
    ).first():
        return batch
    raise unknown_decision()


def unknown_decision() -> NotFound:
    return NotFound("unknown_decision", "No decision has this id. GET /decisions finds them.")
