"""A model made ready to answer."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import orjson

from whytree.data.applicant_json import ApplicantReader
from whytree.data.names import listed, shown
from whytree.decide.decider import Decider, Outcomes
from whytree.decide.reasons import NO_REASON
from whytree.decide.recourse import Changes
from whytree.errors import InvalidInput
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK, UNSEEN
from whytree.model.routing import Values
from whytree.model.types import Ints

Json = dict[str, Any]
_MOST_QUICK_NODES = 2048
_BLANK_NOTE = "The value is missing, so it takes the branch learned for blanks."
_UNJUDGED_NOTE = "This question cannot judge the value, so a person must decide."


class Explanation:
    """An answer without the applicant's own values, so that many applicants share one."""

    def __init__(self, decider: Decider, key: Sequence[int]) -> None:
        self.model, self.ending = decider.model, decider.endings[key[0]]
        node, blanks = decider.model.nodes[key[1]], decider.model.inputs_with_blanks
        self.value = None if node.question else node.value
        self._blank = [name for name, is_blank in zip(blanks, key[2:], strict=False) if is_blank]
        self.reasons = [
            decider.wordings[each] for each in key[2 + len(blanks) :] if each != NO_REASON
        ]
        self.decision = str(self.ending.outcome) if self.model.policy else None
        self.risk = self.value[1] if self.value and self.decision else None
        self.error = None
        if self.ending.unjudged and not self.decision:
            cause = f"{shown(self.ending.unjudged)} has a blank or value that training never saw"
            self.error = InvalidInput("unseen_value", f"{cause}, so the tree has no branch for it.")

    @cached_property
    def body(self) -> Json:
        ending = self.ending
        body: Json = {"decision": self.decision, "risk": self.risk}
        if not self.decision:
            body = {"prediction": ending.outcome}
            if self.model.labels and self.value:
                body["probabilities"] = dict(zip(self.model.labels, self.value, strict=True))
        body |= {"leaf": ending.leaf, "reason": ending.line, "path": []}
        for step in ending.steps:
            entry = {
                "feature": step.feature,
                "question": step.question,
                "threshold": step.threshold,
            }
            entry |= {"value": None, "answer": step.answer}
            if step.answer is None or (step.feature in self._blank and ending.leaf is not None):
                entry["note"] = _UNJUDGED_NOTE if step.answer is None else _BLANK_NOTE
            body["path"].append(entry)
        if self.decision:
            body["principal_reasons"] = [
                {
                    "feature": r.feature,
                    "value": None,
                    "text": r.text,
                    "code": r.code,
                    "on_path": r.feature in ending.asked,
                }
                for r in self.reasons
            ]
            labels = {each.name: self.model.wording(each.name).label for each in self.model.inputs}
            if self.reasons and any(labels.values()):
                body["labels"] = {name: label for name, label in labels.items() if label}
        return body

    @cached_property
    def stored(self) -> tuple[str, str]:
        """Its id and its JSON, which also keeps the reasons as a notice would word them."""
        on_notices = {
            "notice_reasons": [r.notice_text for r in self.reasons],
            "notice_reasons_with_thresholds": [r.notice_text_with_threshold for r in self.reasons],
        }
        text = orjson.dumps(self.body | on_notices)
        return hashlib.sha256(text).hexdigest()[:24], text.decode()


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


@dataclass(slots=True)
class Scored:
    explanation: Explanation
    recourse: Sequence[Changes]
    warnings: list[str]

    def answer(self, head: Json, inputs: Mapping[str, object]) -> Json:
        return answer_body(head, self.explanation.body, inputs, self.recourse, self.warnings)


class Scorer:
    def __init__(self, model: ModelDocument) -> None:
        self.model, self.decider = model, Decider(model)
        self.is_quick = False  # it is prepared, and so small that no applicant takes long
        self.names = [feature.name for feature in model.inputs]
        self.reader = ApplicantReader(model.inputs)
        self.record_reader = ApplicantReader(model.inputs, are_stored=True)
        self.explanation = lru_cache(maxsize=4096)(lambda key: Explanation(self.decider, key))
        self._known = frozenset({*model.training.columns, *self.names})
        trained = {feature.name: feature for feature in model.features}
        expects_blanks = [name not in trained or trained[name].blanks for name in self.names]
        self._strange = np.where(expects_blanks, UNSEEN, BLANK)[:, None]
        self._with_blanks = [self.names.index(name) for name in model.inputs_with_blanks]

    def prepare(self) -> None:
        self.decider.prepare()
        self.is_quick = len(self.model.nodes) <= _MOST_QUICK_NODES

    def keys(self, values: Values, outcomes: Outcomes) -> Ints:
        """For each applicant, the row of numbers that settles their explanation."""
        blanks = values.levels[self._with_blanks] == BLANK
        return np.concatenate(
            [outcomes.ending[None], outcomes.node[None], blanks, outcomes.reasons.T]
        ).T

    def warnings(self, values: Values) -> dict[int, list[str]]:
        """By applicant, for those who have any."""
        found: dict[int, list[str]] = {}
        far = self.decider.far_outside(values)
        flagged = far | (values.levels == UNSEEN) | (values.levels == self._strange)
        for place in np.flatnonzero(flagged.any(axis=1)).tolist():
            name, rows = self.names[place], np.flatnonzero(flagged[place])
            texts = {
                BLANK: f"{name} is missing, and training saw no blank there.",
                UNSEEN: f"{name} has a value that training never saw.",
            }
            otherwise = self.decider.range_warning(place)
            for row, level in zip(rows.tolist(), values.levels[place, rows].tolist(), strict=True):
                found.setdefault(row, []).append(texts.get(level, otherwise))
        return found

    def score(
        self, applicants: Sequence[Mapping[str, object]], are_stored: bool = False
    ) -> list[Scored | InvalidInput]:
        values, errors = (self.record_reader if are_stored else self.reader).read(applicants)
        outcomes = self.decider.decide(values, with_recourse=True)
        warnings = self.warnings(values)
        results: list[Scored | InvalidInput] = []
        for row, key in enumerate(self.keys(values, outcomes).tolist()):
            explanation, own = self.explanation(tuple(key)), warnings.get(row, [])
            if not self._known.issuperset(applicants[row]):
                unknown = sorted(applicants[row].keys() - self._known)
                own.append(
                    "These keys were no column of the training file, and were ignored: "
                    f"{listed(unknown)}."
                )
            if explanation.decision == "declined" and not explanation.reasons:
                own.append(
                    "No stated values would be approved, so none of the applicant's is a reason."
                )
            error = errors.get(row) or explanation.error
            results.append(error or Scored(explanation, outcomes.recourse.get(row, ()), own))
        return results
