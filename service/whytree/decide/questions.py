"""Questions and paths as text. Nothing is rounded, so each is true of the value it was asked of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from whytree.model.features import Feature, number_text
from whytree.model.levels import BLANK, LevelSet
from whytree.model.nodes import Question
from whytree.model.policy import KnockOut
from whytree.model.routing import Router


@dataclass(frozen=True)
class Step:
    feature: str
    question: str
    threshold: float | None
    answer: bool | None  # None: the value is one that the question cannot judge


def points_text(points: int) -> str:
    return f"{points} point{'s' * (abs(points) != 1)}"


def condition_text(
    feature: Feature,
    comparisons: Sequence[str],
    codes: Sequence[int],
    otherwise: Sequence[int] = (),
) -> str:
    """`codes` are the levels that answer yes, and `otherwise` those to name as answering no."""
    named = [feature.level_text(code) for code in codes if code != BLANK]
    if comparisons:
        parts = [*comparisons, *named]
    else:
        parts = (
            [f"in {{{', '.join(named)}}}"] if len(named) > 1 else [f"is {text}" for text in named]
        )
    if BLANK in codes:
        parts.append("missing" if parts else "is missing")
    rest = f" (no if {' or '.join(map(feature.level_text, otherwise))})" if otherwise else ""
    return f"{feature.name} {' or '.join(parts)}{rest}?"


def question_text(feature: Feature, question: Question) -> str:
    """Apart from any tree."""
    comparisons = [] if question.below is None else [f"< {number_text(question.below)}"]
    return condition_text(feature, comparisons, sorted(question.yes_codes(feature)))


def knock_out_text(rule: KnockOut, feature: Feature) -> str:
    limits = (("<", rule.below), (">=", rule.at_least))
    comparisons = [f"{sign} {number_text(limit)}" for sign, limit in limits if limit is not None]
    return condition_text(feature, comparisons, rule.codes(feature))


class Questions:
    def __init__(self, router: Router) -> None:
        self.router, self.model = router, router.model

    @cached_property
    def texts(self) -> dict[int, str]:
        """By node."""
        router, texts = self.router, {}
        for index, node in enumerate(self.model.nodes):
            if node.question is None:
                continue
            place, below = router.asked[index], node.question.below
            feature = router.features[place]
            yes: list[int] = []
            no: list[int] = []
            if feature.level_codes:
                sides = (router.boxes.levels[child, place] for child in (node.yes, node.no))
                yes, no = (list(LevelSet(each)) for each in sides)
            if below is None:
                no = [code for code in no if code == BLANK]
            comparisons = [] if below is None else [f"< {number_text(below)}"]
            texts[index] = condition_text(feature, comparisons, yes, no)
        return texts

    def outcome_text(self, leaf: int) -> str:
        if (points := self.model.nodes[leaf].points) is not None:
            return points_text(points)
        outcome = self.model.outcome(leaf)
        return outcome if isinstance(outcome, str) else number_text(outcome)

    def line(self, node: int) -> str:
        """The path to a leaf, or to a question that had no answer."""
        steps = [
            f"{self.texts[at]} {'yes' if answer else 'no'}: "
            for at, answer in self.router.way_to(node)
        ]
        if node not in self.texts:
            return "".join(steps) + self.outcome_text(node)
        end = "no points" if self.model.scale else "referred"
        return "".join(steps) + f"{self.texts[node]} unknown: {end}"

    def steps(self, node: int) -> list[Step]:
        """The same path."""
        way: list[tuple[int, bool | None]] = [*self.router.way_to(node), (node, None)]
        return [
            Step(question.feature, self.texts[at], question.below, answer)
            for at, answer in way
            if (question := self.model.nodes[at].question)
        ]

    def ruling_step(self, ruling: int) -> tuple[Step, str]:
        """For a ruling as `Rules` numbers them: its one step, and its line."""
        index, is_in_doubt = divmod(ruling, 2)
        rule = self.model.knock_outs[index]
        question = knock_out_text(rule, self.model.feature_by_name[rule.feature])
        step = Step(rule.feature, question, None, None if is_in_doubt else True)
        return step, self.knock_out_line(rule, not is_in_doubt)

    def knock_out_line(self, rule: KnockOut, fired: bool = True) -> str:
        question = knock_out_text(rule, self.model.feature_by_name[rule.feature])
        return f"{question} yes: {rule.decision}" if fired else f"{question} unknown: referred"

    def rules(self) -> list[str]:
        """Rules that decline, one line for each leaf, and the rules that stop an approval."""
        declining = [rule for rule in self.model.knock_outs if rule.declines]
        lines = [*map(self.knock_out_line, declining), *map(self.line, self.model.leaves)]
        return [*lines, *self.score_rules(), *self.referring_rules()]

    def score_rules(self) -> list[str]:
        """What a scorecard's total decides."""
        if self.model.scale is None:
            return []
        declines_below, approves_from = self.model.score_limits
        band = [f"total < {approves_from}? yes: referred"] * (approves_from > declines_below)
        approval = f"total < {approves_from}? no: approved"
        return [f"total < {declines_below}? yes: declined", *band, approval]

    def referring_rules(self) -> list[str]:
        referring = (rule for rule in self.model.knock_outs if not rule.declines)
        lines = [self.knock_out_line(rule) for rule in referring]
        if names := self.model.guarded_codes:
            lines.append(
                f"another value in place of an unstated {' or '.join(names)} would not be: referred"
            )
        return [f"approved, but {line}" for line in lines]
