"""Every way to a decision, in the order in which they apply, each with its rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from whytree.answers import Decision
from whytree.decide.questions import knock_out_text
from whytree.decide.segments import Segments
from whytree.evaluate.figures import adverse_rate
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK
from whytree.model.policy import APPROVED, DECISIONS, KnockOut
from whytree.model.types import Bools


class PolicyRule(BaseModel):
    decision: Decision
    text: str
    is_knock_out: bool = False
    leaves: list[int] = Field([], description="Those of the full tree that it stands for.")
    rows: int | None = Field(description="That no earlier rule took. Null if none were counted.")
    adverse_rate: float | None


class OwnRule(NamedTuple):
    """One that the tree or the score gives."""

    decision: str
    text: str
    stops: Sequence[int]


class RuleList:
    def __init__(self, model: ModelDocument, segments: Segments | None) -> None:
        self.model, self.is_counted = model, segments is not None
        self.segments = segments or Segments.before_rules(model)
        self.by_rule = self.segments.ends_by_rule

    def of(self, rules: list[OwnRule]) -> Iterator[PolicyRule]:
        model, segments = self.model, self.segments
        yield from self._knock_outs("declined")
        left = ~self.by_rule & segments.is_scored
        for rule in rules:
            among = left & np.isin(segments.stop, rule.stops)
            left &= ~among
            leaves = [] if model.scale else rule.stops
            yield self._rule(rule.decision, rule.text, among, leaves=leaves)
        yield from self._knock_outs("referred")
        is_approved = segments.decisions == APPROVED
        if model.guarded_codes:
            text = "a value is blank or a bare code, and another in its place would not be approved"
            yield self._rule("referred", text, left & ~is_approved if self.is_counted else None)
        if (is_unjudged := ~segments.is_scored & ~self.by_rule).any():
            yield self._rule("referred", "a value that training never saw", is_unjudged)
        if "approved" in model.outcomes:
            yield self._rule(
                DECISIONS[APPROVED],
                "everyone else" if rules or model.knock_outs else "everyone",
                is_approved,
            )

    def _knock_outs(self, decision: Decision) -> Iterator[PolicyRule]:
        ways = [
            (2 * index, self._fires(rule))
            for index, rule in enumerate(self.model.knock_outs)
            if rule.decision == decision
        ]
        for index, rule in enumerate(self.model.knock_outs if decision == "referred" else ()):
            unjudged = "blank or unknown" if BLANK in self.model.unjudged_codes(rule) else "unknown"
            ways.append((2 * index + 1, f"{rule.feature} is {unjudged}, so its rule cannot tell"))
        for ruling, text in ways:
            among = self.by_rule & (self.segments.ruling == ruling)
            yield self._rule(decision, text, among if self.is_counted else None, is_knock_out=True)

    def _fires(self, rule: KnockOut) -> str:
        return knock_out_text(rule, self.model.feature_by_name[rule.feature]).removesuffix("?")

    def _rule(self, decision: str, text: str, among: Bools | None, **more: object) -> PolicyRule:
        counted: dict[str, object] = {"rows": None, "adverse_rate": None}
        if among is not None:
            rows = self.segments.rows[among].sum()
            counted = {"rows": rows, "adverse_rate": adverse_rate(self.segments, among)}
        return PolicyRule.model_validate({"decision": decision, "text": text, **counted, **more})
