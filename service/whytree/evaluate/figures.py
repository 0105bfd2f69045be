"""How a model does on labelled rows, exactly as it decides them."""

import numpy as np
from pydantic import BaseModel, Field

from whytree.answers import DataFacts, Decision, Metrics
from whytree.decide.questions import knock_out_text
from whytree.decide.segments import Segments
from whytree.evaluate.metrics import CalibrationBin, Tally, metrics_of, ratio
from whytree.evaluate.trade_off import Cutoff, Money, Prices, trade_off, with_scores
from whytree.model.arrays import sum_by
from whytree.model.document import ModelDocument
from whytree.model.intervals import Z_95, wilson_interval
from whytree.model.policy import APPROVED, DECISIONS
from whytree.model.round_numbers import cutoff_between
from whytree.model.training import Scores
from whytree.model.types import Bools, Floats, Ints, Targets

Interval = tuple[float, float]


class LeafFigures(BaseModel):
    """Risk; or for other tasks the share of the predicted label, or the mean."""

    leaf: int
    outcome: str | float = Field(description="In a scorecard, its points.")
    rows: int
    expected: float
    actual: float
    interval: Interval | None = Field(description="95% Wilson limits of an actual share.")


class RuleFigures(BaseModel):
    rule: str
    decision: Decision
    rows: int = Field(description="Those whose answer it gave.")
    adverse_rate: float | None


class Figures(BaseModel):
    """Rates are by weight. Those about decisions are null for other tasks."""

    rows: int
    unscored_rows: int = Field(description="They met a value that training never saw.")
    decisions: dict[str, int] = Field(description="Rows by decision, or by predicted label.")
    metrics: Metrics = Field(description="Of the rows that have a risk or a prediction.")
    gini: float | None = None
    adverse_rate: float | None = None
    expected_adverse_rate: float | None = Field(None, description="The mean risk.")
    approval_rate: float | None = None
    adverse_rate_approved: float | None = None
    intervals: dict[str, Interval] = Field({}, description="95% limits, by the figure's name.")
    adverse_rates: dict[str, float | None] = Field({}, description="By decision.")
    calibration: list[CalibrationBin] = []
    leaves: list[LeafFigures] = Field(
        description="In a tree, without the rows that a rule answered."
    )
    knock_outs: list[RuleFigures] = []
    money: Money | None = None


class StoredFigures(Figures):
    data: DataFacts | None
    amount: str | None
    cutoffs: list[Cutoff]


def stored_figures(model: ModelDocument) -> StoredFigures | None:
    """Of the rows that the model remembers, if it has counted any under its rules."""
    if model.policy is None or (segments := Segments.of_model(model)) is None:
        return None
    decided = model.training.decided
    amount = decided.amount if decided else None
    prices = Prices() if amount else None
    figures = decision_figures(segments, prices)
    if model.scale and (decided is None or model.training.was_fitted_to_its_count):
        figures.leaves = training_leaves(model)
    return StoredFigures(
        **dict(figures),
        data=decided.data if decided else model.training.data,
        amount=amount,
        cutoffs=cutoffs_of(segments, prices),
    )


def cutoffs_of(segments: Segments, prices: Prices | None) -> list[Cutoff]:
    """Each under a short number that gives it, so that it can be printed and typed in again."""
    policy = segments.model.decision_policy("a cut-off")
    money = (segments.amounts, prices) if prices else None
    points = trade_off(segments.risks, segments.counts, policy.refer_from, money)
    for point, below in zip(points, [-1, *(each.cutoff for each in points)], strict=False):
        if below < policy.cutoff <= point.cutoff:
            point.cutoff = policy.cutoff
        elif point.cutoff < 1:
            point.cutoff = cutoff_between(below, point.cutoff)
    return with_scores(points, segments.model)


def decision_figures(segments: Segments, prices: Prices | None) -> Figures:
    decision, is_scored, tally = segments.decisions, segments.is_scored, Tally.of_segments(segments)
    rows, weight = segments.rows, segments.counts.sum(axis=1)
    is_approved, metrics = decision == APPROVED, tally.metrics()
    figures = Figures(
        rows=rows.sum(),
        unscored_rows=rows[~is_scored].sum(),
        decisions={name: rows[decision == at].sum() for at, name in enumerate(DECISIONS)},
        metrics=metrics,
        gini=None if metrics["auc"] is None else 2 * metrics["auc"] - 1,
        adverse_rate=adverse_rate(segments, rows > 0),
        expected_adverse_rate=ratio(
            weight[is_scored] @ tally.probabilities[:, 1], weight[is_scored].sum()
        ),
        approval_rate=ratio(weight[is_approved].sum(), weight.sum()),
        adverse_rate_approved=adverse_rate(segments, is_approved),
        adverse_rates={
            name: adverse_rate(segments, decision == at) for at, name in enumerate(DECISIONS)
        },
        calibration=tally.calibration() if is_scored.any() else [],
        leaves=[] if segments.model.scale else _decided_leaves(segments),
        knock_outs=_rules(segments),
    )
    worth = rows / segments.design_effect
    for name, among in (
        ("adverse_rate", worth),
        ("approval_rate", worth),
        ("adverse_rate_approved", worth[is_approved]),
    ):
        if (rate := getattr(figures, name)) is not None:
            figures.intervals[name] = wilson_interval(min(rate, 1), among.sum())
    if is_scored.any() and (limits := tally.auc_limits(worth[is_scored].sum(), Z_95)):
        figures.intervals |= {"auc": limits, "gini": (2 * limits[0] - 1, 2 * limits[1] - 1)}
    if prices:
        amounts = segments.amounts
        figures.money = prices.money(amounts[is_approved].sum(axis=0), amounts.sum(axis=0))
    return figures


def adverse_rate(segments: Segments, among: Bools) -> float | None:
    return ratio(segments.counts[among, 1].sum(), segments.counts[among].sum())


def _decided_leaves(segments: Segments) -> list[LeafFigures]:
    kept = segments.is_scored & ~segments.ends_by_rule
    parts = segments.rows.astype(np.float64), segments.counts.sum(axis=1), segments.counts[:, 1]
    sums = [sum_by(segments.stop[kept], part[kept]) for part in parts]
    return leaf_figures(segments.model, sums, segments.design_effect)


def training_leaves(model: ModelDocument) -> list[LeafFigures]:
    sums = np.array([(node.rows, node.weight, node.counts[1]) for node in model.nodes]).T
    return leaf_figures(model, list(sums * [node.question is None for node in model.nodes]))


def leaf_figures(
    model: ModelDocument, sums: list[Floats], design_effect: float = 1, risks: Floats | None = None
) -> list[LeafFigures]:
    """`sums` are by node, and the last over the weight is what came true.

    A scorecard's leaf has no risk of its own, so `risks` are the weighted sums of its rows'.
    """
    (rows, weight, total), leaves = sums, []
    for leaf in np.flatnonzero(rows).tolist():
        value, actual = model.nodes[leaf].value, total[leaf] / weight[leaf]
        expected, limits = value[1] if model.policy else max(value), None
        if model.labels:
            limits = wilson_interval(min(actual, 1), rows[leaf] / design_effect)
        leaves.append(
            LeafFigures(
                leaf=leaf,
                outcome=model.leaf_outcome(leaf),
                rows=rows[leaf],
                expected=expected if risks is None else risks[leaf] / weight[leaf],
                actual=actual,
                interval=limits,
            )
        )
    return leaves


def _rules(segments: Segments) -> list[RuleFigures]:
    model, ends_by_rule, figures = segments.model, segments.ends_by_rule, []
    for index, rule in enumerate(model.knock_outs):
        question = knock_out_text(rule, model.feature_by_name[rule.feature])
        for is_in_doubt, answer in enumerate(("yes", "unknown")):
            among = ends_by_rule & (segments.ruling == 2 * index + is_in_doubt)
            if among.any() or not is_in_doubt:
                figures.append(
                    RuleFigures(
                        rule=f"{question} {answer}",
                        decision="referred" if is_in_doubt else rule.decision,
                        rows=segments.rows[among].sum(),
                        adverse_rate=adverse_rate(segments, among),
                    )
                )
    return figures


def prediction_figures(
    model: ModelDocument, scores: Scores, leaf: Ints, target: Targets, weights: Floats
) -> Figures:
    """For classification and regression. The arrays are of the rows that were scored."""
    labels, came_true, by_label = len(model.labels), target, {}
    if labels:
        predicted = np.array([np.argmax(node.value) for node in model.nodes])[leaf]
        came_true = predicted == target
        by_label = dict(zip(model.labels, sum_by(predicted, None, labels), strict=True))
    return Figures(
        rows=scores.rows + scores.unscored_rows,
        unscored_rows=scores.unscored_rows,
        decisions=by_label,
        metrics=metrics_of(scores, labels),
        calibration=Tally.of(scores, labels).calibration() if scores.groups else [],
        leaves=leaf_figures(
            model, [sum_by(leaf, part) for part in (None, weights, weights * came_true)]
        ),
    )
