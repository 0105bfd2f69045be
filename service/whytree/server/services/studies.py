"""What-if studies of decision models on a CSV. Nothing is recorded."""

from collections import Counter

import numpy as np
from pydantic import BaseModel, Field

from whytree.answers import Decision
from whytree.data.applicant_file import required_column
from whytree.data.columns.categories import category_feature
from whytree.data.columns.cells import Cells
from whytree.data.columns.conversion import Converter
from whytree.data.names import shown
from whytree.data.options import ColumnOptions
from whytree.errors import InvalidInput
from whytree.model.intervals import wilson_interval
from whytree.model.spelling import text_key
from whytree.score.scored_file import ScoredFile
from whytree.score.scorer import Explanation, Scorer
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import ComparisonOptions, GroupOptions

MOST_FLIPS = 1000


class Side(BaseModel):
    decision: Decision
    risk: float | None
    reason: str
    principal_reasons: list[str]


class Flip(BaseModel):
    row: int
    reference: str | None
    before: Side
    after: Side


class Move(BaseModel):
    before: Decision
    after: Decision
    rows: int
    reasons: dict[str, int] = Field(description="Those that came, or went if it is now approved.")
    flips: list[Flip] = Field(description=f"The first {MOST_FLIPS:,}.")


class Comparison(BaseModel):
    model: str
    other: str
    rows: int
    unreadable: int
    unchanged: int
    moves: list[Move]


class GroupRate(BaseModel):
    group: str | None
    rows: int
    approved: int
    referred: int
    approval_rate: float
    interval: tuple[float, float] = Field(description="95% Wilson limits.")


class GroupRates(BaseModel):
    model: str
    column: str
    unreadable: int
    groups: list[GroupRate]


def decision_model(catalog: Catalog, name: str) -> Scorer:
    scorer = catalog.find(name)
    if scorer.model.policy is None:
        raise InvalidInput(
            "not_a_decision_model",
            f"This needs a decision model, and {name} is a {scorer.model.task} model.",
        )
    return scorer


def compare(catalog: Catalog, data: bytes, options: ComparisonOptions) -> Comparison:
    one, other = (
        ScoredFile(decision_model(catalog, name), data, options)
        for name in (options.model, options.other)
    )
    if one.applicants.count != other.applicants.count:
        raise InvalidInput(
            "ambiguous_header",
            "The two models find the header on different lines. Set `header_line`.",
        )
    moves: dict[tuple[object, object], Move] = {}
    unreadable = 0
    for row, (before, after) in enumerate(
        zip(_explanations(one), _explanations(other), strict=True)
    ):
        if before is None or after is None:
            unreadable += 1
        elif before.decision != after.decision:
            key = (before.decision, after.decision)
            if key not in moves:
                moves[key] = Move(
                    before=_side(before).decision,
                    after=_side(after).decision,
                    rows=0,
                    reasons={},
                    flips=[],
                )
            move = moves[key]
            move.rows += 1
            for reason in (before if after.decision == "approved" else after).reasons:
                move.reasons[reason.text] = move.reasons.get(reason.text, 0) + 1
            if len(move.flips) < MOST_FLIPS:
                reference = None if one.references is None else one.references[row]
                move.flips.append(
                    Flip(row=row + 1, reference=reference, before=_side(before), after=_side(after))
                )
    for move in moves.values():
        move.reasons = dict(Counter(move.reasons).most_common())
    rows = one.applicants.count
    return Comparison(
        model=one.scorer.model.id,
        other=other.scorer.model.id,
        rows=rows,
        unreadable=unreadable,
        unchanged=rows - unreadable - sum(move.rows for move in moves.values()),
        moves=sorted(moves.values(), key=lambda move: -move.rows),
    )


def group_rates(catalog: Catalog, data: bytes, options: GroupOptions) -> GroupRates:
    scorer = decision_model(catalog, options.model)
    if text_key(options.group) in map(text_key, scorer.names):
        raise InvalidInput(
            "group_is_an_input",
            f"The model reads {shown(options.group)}. Give as `group` a column that it does not.",
        )
    file = ScoredFile(scorer, data, options, (options.group,))
    cells = Cells(required_column(file.table, options.group))
    feature = category_feature(cells, ColumnOptions())
    codes = np.asarray(Converter(feature).convert(cells, ".").levels).tolist()
    counts = Counter(
        (code, each and each.decision)
        for code, each in zip(codes, _explanations(file), strict=True)
    )
    groups = []
    for code, name in enumerate([None, *feature.levels]):
        approved, referred = counts[code, "approved"], counts[code, "referred"]
        if rows := approved + referred + counts[code, "declined"]:
            rate = approved / rows
            groups.append(
                GroupRate(
                    group=name,
                    rows=rows,
                    approved=approved,
                    referred=referred,
                    approval_rate=rate,
                    interval=wilson_interval(rate, rows),
                )
            )
    unreadable = len(codes) - sum(group.rows for group in groups)
    return GroupRates(
        model=scorer.model.id, column=feature.name, unreadable=unreadable, groups=groups
    )


def _explanations(file: ScoredFile) -> list[Explanation | None]:
    return [
        None if row in piece.errors else piece.explanations[which]
        for piece in file.pieces()
        for row, which in enumerate(piece.which.tolist())
    ]


def _side(explanation: Explanation) -> Side:
    return Side.model_validate(
        explanation.body | {"principal_reasons": [each.text for each in explanation.reasons]}
    )
