"""Past decisions: reading, exporting, replaying, reviewing and erasing them."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal, Self

import orjson
from pydantic import Field, model_validator

from whytree.answers import Answer, Erasure, Record, RecordPage, Replay, Review, ReviewReason
from whytree.errors import Conflict, InvalidInput
from whytree.model.types import Frozen, Text
from whytree.score.explanations import Explanation, Json, answer_body
from whytree.server.services.catalog import Catalog
from whytree.server.services.record_export import records_as_csv
from whytree.server.storage.decisions import DecisionRow, StoredDecision
from whytree.server.storage.preferences import LAST_GUESSABLE_ID
from whytree.server.storage.search import Filter, unknown_decision

__all__ = ["Filter", "NewReview", "Records", "issued_answer", "new_record"]

_REPLAYED = ("decision", "risk", "score", "prediction", "probabilities", "leaf", "reason", "path")
_ERASURE_PATIENCE_SECONDS = 0.5


class NewReview(Frozen):
    decision: Literal["approved", "declined"]
    reasons: list[ReviewReason | Text] = Field(
        [], max_length=20, description="They go on the notice."
    )
    reviewer: Text | None = Field(None, description="The person, where a key is shared.")
    note: Text | None = Field(None, description="For the file; never on the notice.")
    after_review: int | None = Field(
        None, ge=0, description="The last review that you saw, or 0. A later one gives a 409."
    )

    @model_validator(mode="after")
    def _decline_has_reasons(self) -> Self:
        texts = [each if isinstance(each, str) else each.text for each in self.reasons]
        if (self.decision == "declined" and not texts) or not all(map(str.strip, texts)):
            raise ValueError("a decline needs `reasons`, and none may be blank")
        return self


def new_record(
    name: str,
    caller: str,
    reference: str | None,
    explanation: Explanation,
    inputs: str,
    recourse: Sequence[object],
    warnings: Sequence[str],
    idempotency_key: str | None = None,
    request_hash: str | None = None,
) -> DecisionRow:
    """For a single decision and a batch's row alike. `name` is the id or alias that was asked."""
    model = explanation.model.id
    return DecisionRow(
        model,
        None if name == model else name,
        caller,
        reference,
        explanation.decision,
        explanation.stored[0],
        inputs,
        orjson.dumps(recourse).decode() if recourse else None,
        orjson.dumps(warnings).decode() if warnings else None,
        idempotency_key,
        request_hash,
        explanation.parts,
    )


def issued_answer(stored: StoredDecision) -> Json:
    row, explanation = stored.row, stored.explanation
    for on_notices in ("notice_reasons", "notice_reasons_with_thresholds"):
        explanation.pop(on_notices, None)
    head = {"id": stored.id, "model": row.model} | (
        {} if row.reference is None else {"reference": row.reference}
    )
    inputs, recourse, warnings = (
        orjson.loads(text or empty)
        for text, empty in ((row.inputs, "{}"), (row.recourse, "[]"), (row.warnings, "[]"))
    )
    return answer_body(head, explanation, inputs, recourse, warnings)


class Records:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.store = catalog, catalog.store
        self._last_guessable_id = self.store.preferences.get(LAST_GUESSABLE_ID) or ""

    def get(self, decision_id: str) -> Record:
        record = self._records([self.store.decisions.get(decision_id)])[0]
        if record.alias:
            moves = self.store.aliases.history(record.alias)
            mine = [move for move in moves if move.model == record.model]
            # Clocks differ a little between replicas, so the first such move is the last resort.
            record.release = next((move for move in mine if move.at <= record.at), mine[-1])
        return record

    def refuse_if_guessed(self, decision_id: str, caller: str) -> None:
        """To know an id is the right to its record, except where 0.1.0 merely numbered them."""
        is_guessable = decision_id <= self._last_guessable_id
        if is_guessable and self.store.decisions.get(decision_id).row.caller != caller:
            raise unknown_decision()

    def page(self, wanted: Filter, limit: int, after: str | None) -> RecordPage:
        self._settle_period(wanted)
        rows = self.store.decisions.page(wanted, limit + 1, after)
        records = self._records(rows[:limit])
        return RecordPage(decisions=records, next=records[-1].id if len(rows) > limit else None)

    def export(self, wanted: Filter) -> Iterator[bytes]:
        """CSV, oldest first, a page at a time."""
        self._settle_period(wanted)
        return records_as_csv(self.store, wanted)

    def _settle_period(self, wanted: Filter) -> None:
        """So that periods which follow one another leave out no record between them."""
        if wanted.until:
            self.store.decisions.wait_for_commits()

    def replay(self, decision_id: str) -> Replay:
        stored = self.store.decisions.get(decision_id)
        row = stored.row
        if row.inputs is None:
            raise Conflict(
                "inputs_erased",
                "The applicant's inputs were erased, so there is nothing to replay.",
            )
        inputs = orjson.loads(row.inputs)
        (scored,) = self.catalog.load(row.model).score([inputs], are_stored=True)
        if isinstance(scored, InvalidInput):
            raise Conflict(
                "inputs_unreadable", f"The stored inputs cannot be scored: {scored.detail}"
            )
        issued, again = issued_answer(stored), scored.answer({"model": row.model}, inputs)
        differences = [name for name in _REPLAYED if issued.get(name) != again.get(name)]
        return Replay(
            matches=not differences,
            differences=differences,
            reasons_then=issued.get("principal_reasons", []),
            reasons_now=again.get("principal_reasons", []),
            replayed=Answer(**again),
        )

    def review(self, decision_id: str, review: NewReview, by: str) -> Review:
        if self.store.decisions.get(decision_id).row.decision is None:
            raise Conflict("not_a_decision", "Only the answers of decision models can be reviewed.")
        reasons = [
            ReviewReason(text=each) if isinstance(each, str) else each for each in review.reasons
        ]
        fields = review.model_dump(exclude={"after_review"}) | {
            "by": by,
            "reasons": orjson.dumps([each.model_dump() for each in reasons]).decode(),
        }
        return self.store.follow_ups.add_review(decision_id, review.after_review, fields)

    def erase(self, decision_id: str, by: str, why: str) -> Record:
        """If it cannot be completed soon, housekeeping completes it."""
        follow_ups = self.store.follow_ups
        follow_ups.erase(self.store.decisions.get(decision_id).id, by, why)
        deadline = time.monotonic() + _ERASURE_PATIENCE_SECONDS
        while not follow_ups.complete_erasures() and time.monotonic() < deadline:
            time.sleep(_ERASURE_PATIENCE_SECONDS / 5)
        return self.get(decision_id)

    def _follow_ups(
        self, page: Sequence[StoredDecision]
    ) -> tuple[dict[str, list[Review]], dict[str, Erasure]]:
        erased = [each.id for each in page if each.row.inputs is None]
        follow_ups = self.store.follow_ups
        return follow_ups.reviews([each.id for each in page]), follow_ups.erasures(erased)

    def _records(self, page: Sequence[StoredDecision]) -> list[Record]:
        reviews, erasures = self._follow_ups(page)
        records = []
        for stored in page:
            row, own = stored.row, reviews.get(stored.id, [])
            records.append(
                Record(
                    **issued_answer(stored),
                    at=stored.at,
                    caller=row.caller,
                    alias=row.alias,
                    inputs=row.inputs and orjson.loads(row.inputs),
                    final_decision=own[-1].decision if own else row.decision,
                    reviews=own,
                    erasure=erasures.get(stored.id),
                )
            )
        return records
