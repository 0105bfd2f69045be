"""Recorded answers, counted in the ways that monitoring reports them."""

from collections import Counter, defaultdict
from typing import NamedTuple

import orjson

from whytree.decide.decider import Decider
from whytree.decide.rules import NO_RULE
from whytree.model.policy import DECISIONS
from whytree.score.explanations import Json
from whytree.score.phrasebook import DECISION, RULING, STOP, stored_phrasebook
from whytree.server.storage.decisions import Counted


class _Facts(NamedTuple):
    outcome: str
    risk: float | None
    leaves: list[int]
    rule: str | None  # the line of the rule that gave the answer
    reasons: list[Json]


class AnswerCounts:
    def __init__(self, decider: Decider) -> None:
        self.model, questions, self.total = decider.model, decider.questions, 0
        rulings = range(2 * len(self.model.knock_outs))
        self._rule_lines = {questions.ruling_step(ruling)[1] for ruling in rulings}
        self.outcomes: Counter[str] = Counter()
        self.reasons: Counter[tuple[str, str, str | None]] = Counter()
        self.by_leaf: Counter[int] = Counter()
        self.by_rule: Counter[tuple[str, str]] = Counter()
        # Of those whose outcome is known, and whether it was adverse.
        self.later: Counter[tuple[int, bool]] = Counter()
        self.later_risks: defaultdict[int, float] = defaultdict(float)
        self.by_risk: Counter[tuple[float, bool]] = Counter()

    def add_decisions(self, counted: Counted) -> None:
        facts, times = self._facts(counted), counted.times
        self.total += times
        if facts.rule:
            self.by_rule[facts.rule, facts.outcome] += times
        if self.model.labels:
            self.outcomes[facts.outcome] += times
        for leaf in facts.leaves:
            self.by_leaf[leaf] += times
        for reason in facts.reasons:
            self.reasons[reason["feature"], reason["text"], reason["code"]] += times

    def add_outcomes(self, counted: Counted) -> None:
        facts, times, is_adverse = self._facts(counted), counted.times, bool(counted.is_adverse)
        if facts.risk is None:
            return
        self.by_risk[facts.risk, is_adverse] += times
        for leaf in facts.leaves:
            self.later[leaf, is_adverse] += times
            self.later_risks[leaf] += times * facts.risk

    def _facts(self, counted: Counted) -> _Facts:
        if counted.parts is None:
            body = orjson.loads(counted.body)
            return _Facts(
                body.get("decision") or body["prediction"],
                body.get("risk"),
                [] if body["leaf"] is None else [body["leaf"]],
                body["reason"] if body["reason"] in self._rule_lines else None,
                body.get("principal_reasons", []),
            )
        book, key = stored_phrasebook(counted.body), orjson.loads(counted.parts)
        return _Facts(
            DECISIONS[key[DECISION]],
            book.risks[key[STOP]],
            [path["node"] for path in book.paths_of(key)],
            None if key[RULING] == NO_RULE else book.rulings[key[RULING]]["line"],
            [reason["entry"] for reason in book.reasons_of(key)],
        )
