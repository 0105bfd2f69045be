"""Decisions for any number of applicants. A single request is a batch of one.

Each applicant has a *stop* (see `Stops`) and an *ending*, which also tells what the policy made of
them. Endings are numbered in three runs:

    the stops                  they got that stop's own outcome
    two for each rule          it fired, or it could not tell
    the stops again            their approval rests on an unstated value, so they are referred
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whytree.decide.offers import Changes
from whytree.decide.questions import Questions
from whytree.decide.reasons import KINDS, KNOCK_OUT, LEVEL, NO_REASON
from whytree.decide.rules import NO_RULE, Rules
from whytree.decide.wording import Wordings
from whytree.model.document import ModelDocument
from whytree.model.policy import APPROVED
from whytree.model.routing import Router, Values
from whytree.model.types import Bools, Floats, Ints

# The grounds on which an applicant is not approved.
_NONE, _RISK_OR_KNOCK_OUT, _UNSTATED, _UNJUDGED, _RULE_THAT_REFERS = range(5)
Recourses = dict[int, list[Changes]]  # by applicant
Explained = tuple[Ints, Ints]  # some applicants, and their reasons as (applicants, most reasons)


@dataclass(frozen=True)
class Outcomes:
    """Arrays by applicant."""

    cells: Ints
    stop: Ints
    ending: Ints
    reasons: Ints  # (applicants, most reasons), padded with NO_REASON
    recourse: Recourses


class Decider(ABC):
    """What a tree and a scorecard share: the way from a stop to a decision."""

    def __init__(self, model: ModelDocument) -> None:
        self.model, self.router = model, Router(model)
        self.questions = Questions(self.router)
        self.first_ruling = len(model.stops)
        self.first_referral = self.first_ruling + 2 * len(model.knock_outs)

    @abstractmethod
    def stops(self, cells: Ints) -> Ints: ...

    @abstractmethod
    def worst_risks(self, cells: Ints, stop: Ints) -> Floats:
        """The highest that stating values could give. Only for a model with `guarded_codes`."""

    @abstractmethod
    def estimates(self, cells: Ints) -> Floats:
        """(applicants, labels or 1), even for those with a value that cannot be judged."""

    @abstractmethod
    def can_approve(self) -> bool:
        """Whether the rules and the unstated values leave anyone an approval."""

    @abstractmethod
    def _possible_reasons(self) -> list[int]: ...

    @abstractmethod
    def _explain_adverse(
        self, values: Values, cells: Ints, rows: Ints, recourse: Recourses | None
    ) -> Iterator[Explained]:
        """For those whom a rule declines or their risk does not approve. Fills in `recourse`."""

    @abstractmethod
    def _explain_unstated(self, cells: Ints, rows: Ints) -> Iterator[Explained]: ...

    @abstractmethod
    def _explain_unjudged(self, cells: Ints, stop: Ints) -> Ints: ...

    def prepare(self) -> None:
        """Work out now the tables that a first decline would wait for."""
        _ = self.questions.texts, self.router.parents
        policy = self.model.policy
        if policy and any(wording.reason for wording in policy.wording.values()):
            _ = self.wordings.two_way_features

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.router)

    @cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.router, self.rules, self._possible_reasons)

    @cached_property
    def _outcome_by_ending(self) -> list[str | float | None]:
        """None where a value could not be judged."""
        model, is_scored = self.model, self.model.stops.is_scored.tolist()
        own = [model.outcome(stop) if scored else None for stop, scored in enumerate(is_scored)]
        by_rules = [outcome for rule in model.knock_outs for outcome in (rule.decision, None)]
        return [*own, *by_rules, *["referred"] * len(own)]

    @cached_property
    def _approves(self) -> Bools:
        return np.array([outcome == "approved" for outcome in self._outcome_by_ending])

    @cached_property
    def _declines(self) -> Bools:
        return np.array([outcome == "declined" for outcome in self._outcome_by_ending])

    @cached_property
    def decision_by_ending(self) -> Ints:
        """Places in `DECISIONS`."""
        return np.add(~self._approves, self._declines, dtype=np.intp)

    @cached_property
    def _ground_by_ending(self) -> Ints:
        grounds = np.full(len(self._approves), _RISK_OR_KNOCK_OUT)
        grounds[: self.first_ruling][~self.model.stops.is_scored] = _UNJUDGED
        by_rules = slice(self.first_ruling, self.first_referral)
        grounds[by_rules][~self._declines[by_rules]] = _RULE_THAT_REFERS
        grounds[self.first_referral :] = _UNSTATED
        grounds[self._approves] = _NONE
        return grounds

    def reasons_of_declines(self, outcomes: Outcomes) -> Ints:
        """How many each declined applicant has."""
        return np.asarray((outcomes.reasons[self._declines[outcomes.ending]] != NO_REASON).sum(1))

    def _endings(self, cells: Ints) -> tuple[Ints, Ints]:
        """Each applicant's stop, and their ending."""
        model = self.model
        stop = ending = self.stops(cells)
        if model.policy and model.guarded_codes:
            risks = model.stops.values[stop, 1]
            decision = model.policy.decide(risks, self.worst_risks(cells, stop))
            rests_on_unstated = self._approves[stop] & (decision != APPROVED)
            ending = stop + self.first_referral * rests_on_unstated
        if model.knock_outs:
            ruling = self.rules.rulings(cells)
            by_rule = self.first_ruling + ruling
            # A rule that refers, or that cannot tell, only stops an approval.
            counts = (ruling != NO_RULE) & (self._declines[by_rule] | self._approves[ending])
            ending = np.where(counts, by_rule, ending)
        return stop, ending

    def decisions(self, values: Values) -> Ints:
        """Places in `DECISIONS`, without the reasons."""
        return self.decision_by_ending[self._endings(self.router.cells(values))[1]]

    def are_approved(self, values: Values) -> Bools:
        return np.asarray(self.decisions(values) == APPROVED)

    def decide(self, values: Values, with_recourse: bool = False) -> Outcomes:
        cells = self.router.cells(values)
        stop, ending = self._endings(cells)
        found: list[Explained] = []
        rows: Ints
        recourse: Recourses = {}
        grounds = self._ground_by_ending[ending]
        if self.model.policy and len(cells) and grounds.any():
            if len(rows := np.flatnonzero(grounds == _RISK_OR_KNOCK_OUT)):
                wanted = recourse if with_recourse else None
                found += self._explain_adverse(values, cells, rows, wanted)
            if len(rows := np.flatnonzero(grounds == _UNSTATED)):
                found += self._explain_unstated(cells, rows)
            if len(rows := np.flatnonzero(grounds == _UNJUDGED)):
                found.append((rows, self._explain_unjudged(cells[:, rows], stop[rows])))
            if len(rows := np.flatnonzero(grounds == _RULE_THAT_REFERS)):
                found.append((rows, self._explain_ruling(cells[:, rows], ending[rows])))
        table = np.full(
            (len(stop), max((part.shape[1] for _, part in found), default=0)), NO_REASON
        )
        for rows, part in found:
            table[rows, : part.shape[1]] = part
        return Outcomes(cells, stop, ending, table, recourse)

    def _explain_ruling(self, cells: Ints, ending: Ints) -> Ints:
        """The value that the rule refers, or cannot judge, is the only reason."""
        rule, is_in_doubt = np.divmod(ending - self.first_ruling, 2)
        places = np.array([self.router.place[each.feature] for each in self.model.knock_outs])
        cell = cells[places[rule], np.arange(len(ending))]
        return np.asarray(cell * KINDS + np.where(is_in_doubt, LEVEL, KNOCK_OUT))[:, None]
