"""Single decisions. Requests that arrive together share one look-up, one walk and one commit."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from whytree.errors import Conflict, WhytreeError
from whytree.score.explanations import Json
from whytree.score.scorer import Scored, Scorer
from whytree.server.services.catalog import Catalog
from whytree.server.services.records import issued_answer, new_record
from whytree.server.storage.decisions import DecisionRow, StoredDecision
from whytree.server.storage.models import retired_model, unknown_model

_MOST_REMEMBERED = 50_000


@dataclass(frozen=True)
class Slow:
    """In place of an answer that would have kept others waiting. Nothing was decided."""

    model: str


Result = Json | WhytreeError | Slow


@dataclass(slots=True)
class Application:
    model: str
    features: dict[str, object]
    reference: str | None
    record: bool
    caller: str
    idempotency_key: str | None

    def fingerprint(self) -> str:
        content = json.dumps([self.model, self.reference, self.features], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()


class Decisions:
    """Not for use from two threads at once. With `quick_only`, other models give `Slow`."""

    def __init__(self, catalog: Catalog, quick_only: bool = False) -> None:
        self.catalog, self.store, self._quick_only = catalog, catalog.store, quick_only
        self._stored_explanations: set[str] = set()

    def decide(self, applications: Sequence[Application]) -> list[Result]:
        """No recorded answer is returned before its record is durable."""
        keyed = {
            at: each for at, each in enumerate(applications) if each.idempotency_key and each.record
        }
        results = self._first_answers(keyed, {})
        by_model: dict[str, list[int]] = {}
        for at, application in enumerate(applications):
            if at not in results:
                by_model.setdefault(application.model, []).append(at)
        resolved = self.store.models.resolve(by_model) if by_model else {}
        rows: dict[int, DecisionRow] = {}
        answers: dict[int, Json] = {}
        explanations: dict[str, str] = {}
        for name, places in by_model.items():
            try:
                if name not in resolved:
                    raise unknown_model(name)
                model_id, retired = resolved[name]
                scorer = self._scorer(model_id)
            except WhytreeError as error:
                results |= dict.fromkeys(places, error)
                continue
            if scorer is None:
                results |= dict.fromkeys(places, Slow(model_id))
                continue
            for at, scored in zip(
                places, scorer.score([applications[at].features for at in places]), strict=True
            ):
                application = applications[at]
                if isinstance(scored, WhytreeError) or (retired and application.record):
                    results[at] = (
                        scored if isinstance(scored, WhytreeError) else retired_model(model_id)
                    )
                    continue
                head: Json = {"model": model_id}
                if application.record:
                    rows[at] = _row(application, scorer, scored)
                    head = {"id": None, "model": model_id}  # the commit gives the id
                    if rows[at].explanation not in self._stored_explanations:
                        explanations.update([scored.explanation.stored])
                if application.reference is not None:
                    head["reference"] = application.reference
                results[at] = answers[at] = scored.answer(head, application.features)
        if rows:
            try:
                ids = self._record(rows, explanations)
                for at, decision_id in ids.items():
                    answers[at]["id"] = decision_id
                # Another request with the same key may have been recorded first.
                results |= self._first_answers({at: keyed[at] for at in keyed if at in rows}, ids)
            except WhytreeError as error:
                results |= dict.fromkeys(rows, error)
        return [results[at] for at in range(len(applications))]

    def _scorer(self, model_id: str) -> Scorer | None:
        if self._quick_only:
            loaded = self.catalog.loaded(model_id)
            return loaded if loaded and loaded.is_quick else None
        scorer = self.catalog.load(model_id)
        scorer.prepare()
        return scorer

    def _record(self, rows: dict[int, DecisionRow], explanations: dict[str, str]) -> dict[int, str]:
        # Keys go in one order everywhere, so that two writers cannot each wait for the other.
        order = sorted(rows, key=lambda at: (rows[at].idempotency_key or "", rows[at].caller))
        ids = self.store.decisions.add([rows[at] for at in order], explanations)
        if len(self._stored_explanations) > _MOST_REMEMBERED:
            self._stored_explanations.clear()
        self._stored_explanations.update(explanations)
        return dict(zip(order, ids, strict=True))

    def _first_answers(
        self, keyed: dict[int, Application], own_ids: dict[int, str]
    ) -> dict[int, Result]:
        if not keyed:
            return {}
        stored = self.store.decisions.by_keys(
            {each.idempotency_key or "" for each in keyed.values()}
        )
        found = {
            at: stored.get((each.caller, each.idempotency_key or "")) for at, each in keyed.items()
        }
        return {
            at: _repeated(row, keyed[at])
            for at, row in found.items()
            if row is not None and own_ids.get(at) != row.id
        }


def key_reused() -> Conflict:
    return Conflict(
        "idempotency_key_reused",
        "This Idempotency-Key was first sent with another body, or its inputs were erased since. "
        "Use a new key for a new request.",
    )


def _repeated(first: StoredDecision, application: Application) -> Result:
    is_the_same = first.row.request_hash == application.fingerprint()
    return issued_answer(first) if is_the_same else key_reused()


def _row(application: Application, scorer: Scorer, scored: Scored) -> DecisionRow:
    key = application.idempotency_key
    inputs = orjson.dumps({name: application.features[name] for name in scorer.names}).decode()
    return new_record(
        application.model, application.caller, application.reference, scored.explanation, inputs,
        scored.recourse, scored.warnings, key, key and application.fingerprint(),
    )  # fmt: skip
