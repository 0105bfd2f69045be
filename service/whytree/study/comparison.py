"""Who gets another decision from another model, why, and how those loans turned out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import BaseModel, Field

from whytree.answers import Decision
from whytree.data.files import Source
from whytree.data.labelled_table import outcomes_if_known
from whytree.errors import InvalidInput
from whytree.model.intervals import wilson_interval
from whytree.score.explanations import Explanation
from whytree.score.scored_file import ScoredFile
from whytree.score.scorer import Scorer
from whytree.study.options import ComparisonOptions

MOST_FLIPS = 1000


class Side(BaseModel):
    decision: Decision
    risk: float | None
    score: int | None = None
    reason: str
    principal_reasons: list[str]


class Flip(BaseModel):
    row: int
    reference: str | None
    before: Side
    after: Side


class Fate(BaseModel):
    """What became of some applicants."""

    rows: int
    outcomes: int = Field(description="Those whose outcome is known.")
    adverse: int
    adverse_rate: float | None
    interval: tuple[float, float] | None = Field(description="95% Wilson limits.")


class Move(Fate):
    before: Decision
    after: Decision
    reasons: dict[str, int] = Field(description="Those that came, or went if it is now approved.")
    flips: list[Flip] = Field(description=f"The first {MOST_FLIPS:,}.")


class Comparison(BaseModel):
    model: str
    other: str
    rows: int
    unreadable: int
    unchanged: int
    swap_in: Fate = Field(description="Approved by `other` alone.")
    swap_out: Fate = Field(description="Approved by `model` alone.")
    approved_by_both: Fate
    moves: list[Move]
    warnings: list[str]


class Pair(NamedTuple):
    """One applicant under both models. An explanation is None where their row cannot be read."""

    before: Explanation | None
    after: Explanation | None
    outcome: int  # 1 for adverse, 0 for good, and less if it is not known
    reference: str | None


def compare_on_table(
    one: Scorer, other: Scorer, data: Source, options: ComparisonOptions
) -> Comparison:
    _refuse_unless_both_decide(one, other)
    outcome = options.outcome or one.model.target
    first, second = ScoredFile(one, data, options, (outcome,)), ScoredFile(other, data, options)
    if (count := first.applicants.count) != second.applicants.count:
        raise InvalidInput(
            "ambiguous_header",
            "The two models find the header on different lines. Set `header_line`.",
        )
    outcomes = outcomes_if_known(first.table, one.model, options)
    references = [None] * count if first.references is None else first.references
    columns = _explanations(first), _explanations(second), outcomes.position.tolist(), references
    return comparison(
        one, other, map(Pair, *columns, strict=True), first.table.notes + outcomes.warnings
    )


def comparison(
    one: Scorer, other: Scorer, pairs: Iterable[Pair], warnings: list[str]
) -> Comparison:
    _refuse_unless_both_decide(one, other)
    counts: Counter[tuple[str | None, str | None, int]] = Counter()
    reasons: dict[tuple[str | None, str | None], Counter[str]] = {}
    flips: dict[tuple[str | None, str | None], list[Flip]] = {}
    row = 0
    for row, (before, after, outcome, reference) in enumerate(pairs, 1):
        if before is None or after is None:
            continue
        counts[before.decision, after.decision, outcome] += 1
        if before.decision != after.decision:
            way = before.decision, after.decision
            if way not in flips:
                reasons[way], flips[way] = Counter(), []
            for reason in (before if after.decision == "approved" else after).reasons:
                reasons[way][reason.text] += 1
            if len(flips[way]) < MOST_FLIPS:
                sides = {"before": _side(before), "after": _side(after)}
                flips[way].append(Flip(row=row, reference=reference, **sides))

    def fate(before: Iterable[str | None], after: Iterable[str | None]) -> Fate:
        by_outcome: Counter[int] = Counter()
        for (was, is_now, outcome), rows in counts.items():
            by_outcome[outcome] += rows * (was in before and is_now in after)
        return _fate(by_outcome)

    moves = [
        Move(
            **dict(fate(way[:1], way[1:])),
            before=examples[0].before.decision,
            after=examples[0].after.decision,
            reasons=dict(reasons[way].most_common()),
            flips=examples,
        )
        for way, examples in flips.items()
    ]
    approved, others = ["approved"], ["referred", "declined"]
    return Comparison(
        model=one.model.id,
        other=other.model.id,
        rows=row,
        unreadable=row - counts.total(),
        unchanged=counts.total() - sum(move.rows for move in moves),
        swap_in=fate(others, approved),
        swap_out=fate(approved, others),
        approved_by_both=fate(approved, approved),
        moves=sorted(moves, key=lambda move: -move.rows),
        warnings=warnings,
    )


def _refuse_unless_both_decide(*scorers: Scorer) -> None:
    for scorer in scorers:
        scorer.model.decision_policy("decisions to compare")


def _fate(by_outcome: Counter[int]) -> Fate:
    adverse, known = by_outcome[1], by_outcome[0] + by_outcome[1]
    return Fate(
        rows=by_outcome.total(),
        outcomes=known,
        adverse=adverse,
        adverse_rate=adverse / known if known else None,
        interval=wilson_interval(adverse / known, known) if known else None,
    )


def _explanations(file: ScoredFile) -> Iterator[Explanation | None]:
    for piece in file.pieces():
        distinct = piece.explanations
        for row, which in enumerate(piece.which.tolist()):
            yield None if row in piece.errors else distinct[which]


def _side(explanation: Explanation) -> Side:
    return Side.model_validate(
        explanation.body | {"principal_reasons": [each.text for each in explanation.reasons]}
    )
