"""An answer without the applicant's own values, and how a model makes one from an outcome."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import orjson
import polars as pl

from whytree.decide.decider import Outcomes
from whytree.decide.offers import Changes
from whytree.decide.questions import Step
from whytree.decide.wording import Reason
from whytree.errors import InvalidInput
from whytree.model.document import ModelDocument
from whytree.model.routing import Values
from whytree.model.types import Ints

Json = dict[str, Any]
Key = tuple[int, ...]
REASON_SEPARATOR = " | "
_BLANK_NOTE = "The value is missing, so it takes the branch learned for blanks."
_UNJUDGED_NOTE = "This question cannot judge the value, so a person must decide."


class Explanation(Protocol):
    model: ModelDocument
    decision: str | None
    error: InvalidInput | None

    @property
    def reasons(self) -> list[Reason]: ...

    @property
    def body(self) -> Json: ...

    @property
    def stored(self) -> tuple[str, str]:
        """The id and the JSON of a text that many records share."""

    @property
    def parts(self) -> str | None:
        """Where the shared text is a phrasebook: which of its parts this answer has."""


class Explainer(Protocol):
    def keys(self, values: Values, outcomes: Outcomes) -> Ints:
        """For each applicant, the row of numbers that settles their explanation."""

    def distinct(self, keys: Ints) -> tuple[Ints, Ints]:
        """The keys that are worth explaining once each, and each applicant's place among them."""

    def explanation(self, key: Key) -> Explanation: ...

    def results(self, keys: Ints) -> pl.DataFrame:
        """A batch's columns, with one row for each key."""


def stored_form(content: Json) -> tuple[str, str]:
    text = orjson.dumps(content)
    return hashlib.sha256(text).hexdigest()[:24], text.decode()


def step_entry(step: Step, is_blank: bool, points: int | None = None) -> Json:
    entry = {"feature": step.feature, "question": step.question, "threshold": step.threshold}
    entry |= {"value": None, "answer": step.answer}
    if points is not None:
        entry["points"] = points
    if step.answer is None or is_blank:
        entry["note"] = _UNJUDGED_NOTE if step.answer is None else _BLANK_NOTE
    return entry


def reason_entry(reason: Reason, is_on_path: bool) -> Json:
    entry = {"feature": reason.feature, "value": None, "text": reason.text, "code": reason.code}
    return entry | {"on_path": is_on_path}


def input_labels(model: ModelDocument) -> dict[str, str]:
    return {each.name: label for each in model.inputs if (label := model.wording(each.name).label)}


def reason_cells(reasons: Sequence[tuple[str, str | None]]) -> dict[str, str | None]:
    """Texts and codes in matching order."""
    codes = [code or "" for _, code in reasons]
    return {
        "principal_reasons": REASON_SEPARATOR.join(text for text, _ in reasons) or None,
        "reason_codes": REASON_SEPARATOR.join(codes) if any(codes) else None,
    }


def answer_body(
    head: Json,
    explanation: Json,
    inputs: Mapping[str, object],
    recourse: Sequence[Changes],
    warnings: Sequence[str],
) -> Json:
    """The whole answer. `head` has its id, model and reference."""
    answer = head | explanation
    answer["path"] = _with_values(answer["path"], inputs)
    if reasons := answer.get("principal_reasons"):
        answer["principal_reasons"] = _with_values(reasons, inputs)
    if reasons is not None:
        answer["recourse"] = [{"changes": changes} for changes in recourse]
    if labels := answer.pop("labels", None):
        for offer in answer["recourse"]:
            if own := {name: labels[name] for name in offer["changes"] if name in labels}:
                offer["labels"] = own
    answer["warnings"] = warnings
    return answer


def _with_values(entries: list[Json], inputs: Mapping[str, object]) -> list[Json]:
    copies = list(map(dict.copy, entries))
    for entry in copies:
        entry["value"] = inputs.get(entry["feature"])
    return copies
