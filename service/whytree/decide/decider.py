"""Decisions for any number of applicants. A single request is a batch of one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whytree.decide.approvals import NO_RULE, Approvals
from whytree.decide.questions import Questions, knock_out_text
from whytree.decide.reasons import KINDS, KNOCK_OUT, LEVEL, NO_REASON, Reasoner
from whytree.decide.recourse import Changes, Recourse
from whytree.decide.wording import Wordings
from whytree.model.document import ModelDocument
from whytree.model.features import number_text
from whytree.model.policy import APPROVED
from whytree.model.routing import Router, Values
from whytree.model.types import Bools, Ints
from whytree.model.worst_cases import WorstCases

_CELLS_AT_ONCE = 1 << 22
_REFERRED_CELLS = 1 << 15


@dataclass(frozen=True)
class Step:
    feature: str
    question: str
    threshold: float | None
    answer: bool | None  # None: the value is one that the question cannot judge


@dataclass(frozen=True)
class Ending:
    """One way for a walk to end."""

    outcome: str | float
    leaf: int | None
    line: str
    steps: tuple[Step, ...]
    asked: frozenset[str]

    @property
    def unjudged(self) -> str | None:
        return self.steps[-1].feature if self.steps and self.steps[-1].answer is None else None


@dataclass(frozen=True)
class Outcomes:
    """Arrays by applicant."""

    cells: Ints
    node: Ints  # where the tree's walk stopped
    ending: Ints  # that node, or a number past the nodes: see `Endings`
    reasons: Ints  # (applicants, most reasons), padded with NO_REASON
    recourse: dict[int, list[Changes]]


class Endings(dict[int, Ending]):
    """After the nodes come two endings for each knock-out rule: it fired, or it could not tell.

    From `first_referral` on come the nodes again, for approvals that rest on an unstated value.
    """

    def __init__(self, questions: Questions) -> None:
        self.questions, self.model = questions, questions.model
        self.rules = len(self.model.knock_outs)
        self.first_referral = len(self.model.nodes) + 2 * self.rules

    def __missing__(self, ending: int) -> Ending:
        model, questions = self.model, self.questions
        outcome: str | float
        if ending >= self.first_referral:
            approval = self[ending - self.first_referral]
            line = approval.line.removesuffix("approved") + "referred"
            self[ending] = replace(approval, outcome="referred", line=line)
            return self[ending]
        if ending >= len(model.nodes):
            index, undecided = divmod(ending - len(model.nodes), 2)
            rule = model.knock_outs[index]
            question = knock_out_text(rule, model.feature_by_name[rule.feature])
            steps = [Step(rule.feature, question, None, None if undecided else True)]
            outcome, leaf = "referred" if undecided else rule.decision, None
            line = questions.knock_out_line(rule, not undecided)
        else:
            way: list[tuple[int, bool | None]] = [*questions.router.way_to(ending)]
            leaf = None if model.nodes[ending].question else ending
            way += [(ending, None)] if leaf is None else []
            asked = [
                (model.nodes[node].question, questions.texts[node], answer) for node, answer in way
            ]
            steps = [
                Step(each.feature, text, each.below, answer) for each, text, answer in asked if each
            ]
            outcome = "referred" if leaf is None else model.outcome(leaf)
            line = questions.line(ending)
        self[ending] = Ending(
            outcome, leaf, line, tuple(steps), frozenset(step.feature for step in steps)
        )
        return self[ending]


class Decider:
    def __init__(self, model: ModelDocument) -> None:
        self.model, self.router = model, Router(model)
        self.questions = Questions(self.router)
        self.endings = Endings(self.questions)
        self.is_leaf = self.router.is_leaf
        ranges = [(feature.minimum, feature.maximum) for feature in model.inputs]
        low, high = np.array(ranges, float).reshape(-1, 2).T[:, :, None]
        # Far means by more than the range itself, or negative where training had no such amount.
        self._least = np.where(low >= 0, np.maximum(2 * low - high, 0), 2 * low - high)
        self._most = 2 * high - low
        # Or by a tenfold step, as a fraction is among percentages. 0 is no such step below 1.
        step_down = np.nextafter(low / 10, np.inf)
        self._least = np.where(low > 0, np.maximum(self._least, step_down), self._least)
        self._most = np.where(
            high > 0, np.minimum(self._most, np.nextafter(10 * high, 0)), self._most
        )
        self._is_zero_near = (low >= 0) & (low < 10) & (2 * low <= high)

    @cached_property
    def approvals(self) -> Approvals:
        return Approvals(self.router)

    @cached_property
    def reasoner(self) -> Reasoner:
        return Reasoner(self.approvals)

    @cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.approvals)

    @cached_property
    def worst_cases(self) -> WorstCases | None:
        """None if no approval can rest on an unstated value."""
        return WorstCases(self.router) if self.model.guarded_codes else None

    @cached_property
    def _recourse(self) -> Recourse:
        def is_approved(values: Values) -> Bools:
            return self._approves[self._endings(self.router.cells(values))[1]]

        return Recourse(self.approvals, is_approved)

    @cached_property
    def _outcome_by_ending(self) -> list[str | float | None]:
        """None where a value could not be judged."""
        model = self.model
        nodes = [model.outcome(at) if is_leaf else None for at, is_leaf in enumerate(self.is_leaf)]
        by_rules = [outcome for rule in model.knock_outs for outcome in (rule.decision, None)]
        return [*nodes, *by_rules, *["referred"] * len(nodes)]

    @cached_property
    def _approves(self) -> Bools:
        return np.array([outcome == "approved" for outcome in self._outcome_by_ending])

    @cached_property
    def _rests_on_one_value(self) -> Bools:
        """One that could not be judged, or that a rule refers."""
        is_so = np.array([outcome is None for outcome in self._outcome_by_ending])
        by_rules = slice(len(self.is_leaf), self.endings.first_referral)
        is_so[by_rules] = ~self._declines[by_rules]
        return is_so

    @cached_property
    def _declines(self) -> Bools:
        return np.array([outcome == "declined" for outcome in self._outcome_by_ending])

    def prepare(self) -> None:
        """Work out now the tables that a first decline would wait for."""
        _ = self.questions.texts, self.router.parents
        if policy := self.model.policy:
            _ = self.reasoner, self.worst_cases, self._recourse
            if any(wording.reason for wording in policy.wording.values()):
                _ = self.wordings.two_way_features

    def reasons_of_declines(self, outcomes: Outcomes) -> Ints:
        """How many each declined applicant has."""
        return np.asarray((outcomes.reasons[self._declines[outcomes.ending]] != NO_REASON).sum(1))

    def _endings(self, cells: Ints) -> tuple[Ints, Ints]:
        """Where the tree stops each applicant, and their place in `endings`."""
        node = ending = self.router.walk(cells)
        if self.model.policy and (cases := self.worst_cases):
            decision = self.model.policy.decide(cases.risks[node], cases.worst_risks(cells, node))
            rests_on_unstated = self._approves[node] & (decision != APPROVED)
            ending = node + self.endings.first_referral * rests_on_unstated
        if self.endings.rules:
            ruling = self.approvals.rulings(cells)
            by_rule = len(self.is_leaf) + ruling
            # A rule that refers, or that cannot tell, only stops an approval.
            counts = (ruling != NO_RULE) & (self._declines[by_rule] | self._approves[ending])
            ending = np.where(counts, by_rule, ending)
        return node, ending

    def decisions(self, values: Values) -> Ints:
        """Places in `DECISIONS`, without the reasons."""
        ending = self._endings(self.router.cells(values))[1]
        return np.add(~self._approves[ending], self._declines[ending], dtype=np.intp)

    def decide(self, values: Values, with_recourse: bool = False) -> Outcomes:
        cells = self.router.cells(values)
        node, ending = self._endings(cells)
        found: list[tuple[Ints, Ints]] = []
        rows: Ints
        recourse: dict[int, list[Changes]] = {}
        if self.model.policy and len(cells):
            on_one_value = self._rests_on_one_value[ending]
            rests_on_unstated = ending >= self.endings.first_referral
            adverse = np.flatnonzero(~(self._approves[ending] | on_one_value | rests_on_unstated))
            step = max(_CELLS_AT_ONCE // (len(cells) * max(len(self.approvals.boxes), 8)), 16)
            for start in range(0, len(adverse), step):
                rows = adverse[start : start + step]
                reasons, fixes = self.reasoner.explain(cells.take(rows, axis=1))
                found.append((rows, reasons))
                if with_recourse:
                    recourse.update(
                        zip(
                            rows.tolist(),
                            self._recourse.offers(values.take(rows), fixes),
                            strict=True,
                        )
                    )
            if (cases := self.worst_cases) and len(rows := np.flatnonzero(rests_on_unstated)):
                is_adverse = ~self._approves[: len(self.is_leaf)]
                for part in np.array_split(rows, 1 + cells[:, rows].size // _REFERRED_CELLS):
                    reasons = self.reasoner.explain_referrals(cells[:, part], cases, is_adverse)
                    found.append((part, reasons))
            if len(rows := np.flatnonzero(on_one_value)):
                # The value that stopped the applicant is the only reason.
                last = [self.endings[at].steps[-1] for at in ending[rows].tolist()]
                place = [self.router.place[step.feature] for step in last]
                kind = np.array([KNOCK_OUT if step.answer else LEVEL for step in last])
                found.append((rows, (cells[place, rows] * KINDS + kind)[:, None]))
        table = np.full(
            (len(node), max((part.shape[1] for _, part in found), default=0)), NO_REASON
        )
        for rows, part in found:
            table[rows, : part.shape[1]] = part
        return Outcomes(cells, node, ending, table, recourse)

    def far_outside(self, values: Values) -> Bools:
        """(inputs, applicants)"""
        is_far = (values.amounts < self._least) | (values.amounts > self._most)
        return np.asarray(is_far & ~((values.amounts == 0) & self._is_zero_near))

    def range_warning(self, place: int) -> str:
        feature = self.router.features[place]
        low, high = (number_text(end or 0) for end in (feature.minimum, feature.maximum))
        return f"{feature.name} is far outside the training range, {low} to {high}. Check its unit."
