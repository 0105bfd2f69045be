"""A tree's explanations. It has few, so each is made whole, and many applicants share it."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from whytree.data.names import shown
from whytree.decide.decider import Decider, Outcomes
from whytree.decide.questions import Step
from whytree.decide.reasons import NO_REASON
from whytree.errors import InvalidInput
from whytree.model.arrays import distinct_rows
from whytree.model.levels import BLANK
from whytree.model.routing import Values
from whytree.model.types import Ints
from whytree.score.explanations import (
    Json,
    Key,
    input_labels,
    reason_cells,
    reason_entry,
    step_entry,
    stored_form,
)


class _Ending(NamedTuple):
    outcome: str | float
    leaf: int | None
    line: str
    steps: list[Step]


class TreeExplainer:
    """A key is the ending, the stop, a mark for each input that can be blank, and the reasons."""

    def __init__(self, decider: Decider) -> None:
        self.decider, self.model = decider, decider.model
        self._with_blanks = [decider.router.place[name] for name in self.model.inputs_with_blanks]
        self._cached = lru_cache(maxsize=4096)(lambda key: TreeExplanation(self, key))
        self.ending = lru_cache(maxsize=None)(self._ending)

    def keys(self, values: Values, outcomes: Outcomes) -> Ints:
        blanks = values.levels[self._with_blanks] == BLANK
        parts = [outcomes.ending[None], outcomes.stop[None], blanks, outcomes.reasons.T]
        return np.concatenate(parts).T

    def distinct(self, keys: Ints) -> tuple[Ints, Ints]:
        examples, which = distinct_rows(keys)
        return keys[examples], which

    def explanation(self, key: Key) -> TreeExplanation:
        return self._cached(key)

    def results(self, keys: Ints) -> pl.DataFrame:
        explanations = [self._cached(tuple(key)) for key in keys.tolist()]
        outcomes = [each.ending.outcome for each in explanations]
        columns = [
            pl.Series("leaf", [each.ending.leaf for each in explanations], pl.Int64),
            pl.Series("reason", [each.ending.line for each in explanations], pl.String),
        ]
        if not self.model.policy:
            known = [None if each.error else each.ending.outcome for each in explanations]
            kind = pl.String if self.model.labels else pl.Float64
            return pl.DataFrame([pl.Series("prediction", known, kind), *columns])
        cells = [reason_cells([(r.text, r.code) for r in each.reasons]) for each in explanations]
        columns += [
            pl.Series(name, [c[name] for c in cells], pl.String) for name in reason_cells([])
        ]
        risks = pl.Series("risk", [each.risk for each in explanations], pl.Float64)
        return pl.DataFrame([pl.Series("decision", outcomes, pl.String), risks, *columns])

    def _ending(self, ending: int) -> _Ending:
        decider, model, questions = self.decider, self.model, self.decider.questions
        if ending >= decider.first_referral:
            approval = self.ending(ending - decider.first_referral)
            line = approval.line.removesuffix("approved") + "referred"
            return approval._replace(outcome="referred", line=line)
        if ending >= decider.first_ruling:
            ruling = ending - decider.first_ruling
            step, line = questions.ruling_step(ruling)
            outcome = model.knock_outs[ruling // 2].decision if step.answer else "referred"
            return _Ending(outcome, None, line, [step])
        line, steps = questions.line(ending), questions.steps(ending)
        if model.nodes[ending].question:
            return _Ending("referred", None, line, steps)
        return _Ending(model.outcome(ending), ending, line, steps)


class TreeExplanation:
    parts = None

    def __init__(self, explainer: TreeExplainer, key: Key) -> None:
        self.model, self.ending = explainer.model, explainer.ending(key[0])
        node, blanks = self.model.nodes[key[1]], self.model.inputs_with_blanks
        self.value = None if node.question else node.value
        self._blank = [name for name, is_blank in zip(blanks, key[2:], strict=False) if is_blank]
        reasons = (each for each in key[2 + len(blanks) :] if each != NO_REASON)
        self.reasons = [explainer.decider.wordings[each] for each in reasons]
        self.decision = str(self.ending.outcome) if self.model.policy else None
        self.risk = self.value[1] if self.value and self.decision else None
        self.error = None
        if node.question and not self.decision:
            cause = f"{shown(node.question.feature)} has a blank or value that training never saw"
            self.error = InvalidInput("unseen_value", f"{cause}, so the tree has no branch for it.")

    @cached_property
    def body(self) -> Json:
        ending = self.ending
        body: Json = {"decision": self.decision, "risk": self.risk}
        if not self.decision:
            body = {"prediction": ending.outcome}
            if self.model.labels and self.value:
                body["probabilities"] = dict(zip(self.model.labels, self.value, strict=True))
        blank = self._blank if ending.leaf is not None else []
        path = [step_entry(step, step.feature in blank) for step in ending.steps]
        body |= {"leaf": ending.leaf, "reason": ending.line, "path": path}
        if self.decision:
            asked = {step.feature for step in ending.steps}
            body["principal_reasons"] = [reason_entry(r, r.feature in asked) for r in self.reasons]
            if self.reasons and (labels := input_labels(self.model)):
                body["labels"] = labels
        return body

    @cached_property
    def stored(self) -> tuple[str, str]:
        """It also keeps the reasons as a notice would word them."""
        on_notices = {
            "notice_reasons": [r.notice_text for r in self.reasons],
            "notice_reasons_with_thresholds": [r.notice_text_with_threshold for r in self.reasons],
        }
        return stored_form(self.body | on_notices)
