"""A model's report, worked out from the model alone."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel, Field

from whytree.answers import Metrics
from whytree.decide.decider import Decider
from whytree.decide.wording import Reason
from whytree.evaluate.figures import StoredFigures, stored_figures
from whytree.evaluate.metrics import CalibrationBin, Tally, metrics_of, ratio
from whytree.evaluate.points_table import PointsLine, points_table
from whytree.evaluate.trade_off import Cutoff, trade_off, with_scores
from whytree.model.document import Ancestor, ModelDocument
from whytree.model.intervals import wilson_interval
from whytree.model.policy import DECISIONS, Policy
from whytree.model.training import Baseline, CurvePoint, Scores, Settings

_T_95 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


class LabelFigures(BaseModel):
    precision: float | None
    recall: float | None


class Performance(BaseModel):
    rows: int
    unscored_rows: int
    metrics: Metrics
    decisions: dict[str, float] | None = Field(None, description="Their shares of the weight.")
    confusion_matrix: list[list[float]] | None = Field(
        None, description="True label by predicted, in the order of `labels`."
    )
    by_label: dict[str, LabelFigures] = {}
    calibration: list[CalibrationBin] = []
    cutoffs: list[Cutoff] = []


class NodeFacts(BaseModel):
    node: int
    question: str | None
    feature: str | None
    threshold: float | None
    yes: int | None
    no: int | None
    rows: int
    counts: list[float]
    impurity: float
    points: int | None = Field(None, exclude_if=lambda points: points is None)


class LeafFacts(BaseModel):
    leaf: int
    rule: str
    outcome: str | float = Field(description="In a scorecard, its points.")
    rows: int
    risk: float | None = Field(None, description="In a scorecard, the mean over its rows.")
    observed: float | None = Field(None, description="The share among its own training rows.")
    interval: tuple[float, float] | None = Field(description="95% limits, from training rows.")


class DepthPoint(CurvePoint):
    at: int = Field(alias="depth")


class AlphaPoint(CurvePoint):
    at: float = Field(alias="alpha")


class Report(BaseModel):
    model: str
    imported: bool = Field(False, description="If so, these figures are its file's own claim.")
    settings: Settings
    lineage: list[Ancestor] = Field(description="The models that it revises, the oldest first.")
    labels: list[str]
    train: Performance
    validation: Performance | None
    test: Performance | None
    as_decided: StoredFigures | None = Field(
        description="The rows that were last counted with every rule and referral."
    )
    by_depth: list[DepthPoint]
    pruning_path: list[AlphaPoint]
    importances: dict[str, float]
    leaves: list[LeafFacts]
    nodes: list[NodeFacts]
    points: list[PointsLine] = Field(description="A scorecard as a table.")
    readability_cost: list[Baseline] = Field(description="Other kinds of model on the same folds.")
    agreement: float | None = Field(description="How often resampled trees decide the same.")
    reasons: list[Reason] = Field(description="Every reason that the model can give.")
    blanks_without_wording: list[str]
    outdated: str | None = Field(description="Which figures a revision has outdated, and why.")


def report_of(decider: Decider) -> Report:
    model, questions, training = decider.model, decider.questions, decider.model.training
    reasons = decider.wordings.possible if model.policy else []
    return Report(
        model=model.id,
        settings=training.settings,
        lineage=list(model.lineage),
        labels=list(model.labels),
        train=_performance(model, training.train),
        validation=training.validation and _performance(model, training.validation),
        test=training.test and _performance(model, training.test),
        as_decided=stored_figures(model) if training.decided else None,
        by_depth=[
            DepthPoint.model_validate(dict(each), by_name=True) for each in training.by_depth
        ],
        pruning_path=[
            AlphaPoint.model_validate(dict(each), by_name=True) for each in training.by_alpha
        ],
        importances=importances(model),
        leaves=[_leaf(model, leaf, questions.line(leaf)) for leaf in model.leaves],
        nodes=[
            NodeFacts(
                node=index,
                question=questions.texts.get(index),
                feature=node.question.feature if node.question else None,
                threshold=node.question.below if node.question else None,
                **node.model_dump(include={"yes", "no", "rows", "counts", "impurity", "points"}),
            )
            for index, node in enumerate(model.nodes)
        ],
        points=points_table(decider.router),
        readability_cost=list(training.rivals),
        agreement=training.agreement if _declines_as_trained(model) else None,
        reasons=reasons,
        blanks_without_wording=[
            r.feature
            for r in reasons
            if r.kind == "missing" and not (r.own_wording or model.wording(r.feature).blank_means)
        ],
        outdated=outdated_figures(model),
    )


def outdated_figures(model: ModelDocument) -> str | None:
    instead = " `as_decided` has them, counted on a dataset." if model.training.decided else ""
    if model.knock_outs:
        return (
            "The knock-out rules came after the rows were scored, so the figures that count "
            f"decisions are null or empty.{instead} Those that judge the risks still hold."
        )
    if model.training.meanings_revised:
        return (
            "The meanings of blanks or special values changed after the rows were scored, so the "
            f"rates of approval and referral are null.{instead}"
        )
    return None


def _declines_as_trained(model: ModelDocument) -> bool:
    if model.policy is None:
        return True
    then, now = (Tally.of(model.training.train, 2, policy) for policy in (None, model.policy))
    return not model.policy.knock_outs and bool((then.predicted == now.predicted).all())


def importances(model: ModelDocument) -> dict[str, float]:
    """Each feature's share of the fall in impurity; or in a scorecard, of the points' variance."""
    parts = dict.fromkeys((feature.name for feature in model.features), 0.0)
    for name, part in _variances_of_points(model) if model.scale else _falls_in_impurity(model):
        parts[name] += part
    total = sum(parts.values())
    return {name: part / total if total else 0.0 for name, part in parts.items()}


def _falls_in_impurity(model: ModelDocument) -> Iterator[tuple[str, float]]:
    mass = [node.weight * node.impurity for node in model.nodes]
    for index, node in enumerate(model.nodes):
        if node.question and node.yes and node.no:
            yield node.question.feature, max(mass[index] - mass[node.yes] - mass[node.no], 0)


def _variances_of_points(model: ModelDocument) -> Iterator[tuple[str, float]]:
    for tree in model.trees:
        if question := model.nodes[tree.start].question:
            leaves = [node for at in tree if not (node := model.nodes[at]).question]
            points, weights = np.array([(leaf.points, leaf.weight) for leaf in leaves]).T
            yield question.feature, float(np.cov(points, aweights=weights, ddof=0))


def _leaf(model: ModelDocument, leaf: int, rule: str) -> LeafFacts:
    node = model.nodes[leaf]
    facts = LeafFacts(
        leaf=leaf, rule=rule, outcome=model.leaf_outcome(leaf), rows=node.rows, interval=None
    )
    if model.labels:
        label = 1 if model.policy else node.value.index(max(node.value))
        facts.risk = node.value[1] if model.policy else None
        facts.observed = min(node.counts[label] / node.weight, 1)
        low, high = wilson_interval(facts.observed, node.rows)
        # A pooled or shrunk estimate rests on more than the leaf's rows, and may lie beyond them.
        facts.interval = min(low, node.value[label]), max(high, node.value[label])
    elif freedom := node.rows - 1:
        t = _T_95.get(freedom, 1.96 + 2.372 / freedom + 3.3 / freedom**2)
        half = t * (node.impurity / freedom) ** 0.5
        facts.interval = node.value[0] - half, node.value[0] + half
    return facts


def _performance(model: ModelDocument, scores: Scores) -> Performance:
    labels = len(model.labels)
    metrics = metrics_of(scores, labels, model.policy)
    performance = Performance(rows=scores.rows, unscored_rows=scores.unscored_rows, metrics=metrics)
    if labels and scores.groups:
        tally = Tally.of(scores, labels, model.policy)
        performance.calibration = tally.calibration()
        if model.policy and model.policy.knock_outs:
            return performance
        matrix = tally.confusion()
        performance.confusion_matrix = matrix.tolist()
        performance.by_label = {
            label: LabelFigures(
                precision=ratio(matrix[at, at], matrix[:, at].sum()),
                recall=ratio(matrix[at, at], matrix[at].sum()),
            )
            for at, label in enumerate(model.labels)
        }
        if policy := model.policy:
            knows_referrals = not model.training.meanings_revised
            performance.cutoffs = with_scores(_cutoffs(tally, policy, knows_referrals), model)
            weights = np.bincount(tally.decisions(policy), tally.counts.sum(axis=1), len(DECISIONS))
            parts = (weights / weights.sum()).tolist()
            shares: dict[str, float] = dict(zip(DECISIONS, parts, strict=True))
            performance.decisions = shares if knows_referrals else None
    return performance


def _cutoffs(tally: Tally, policy: Policy, knows_referrals: bool) -> list[Cutoff]:
    points = trade_off(tally.risks, tally.counts, policy.refer_from)
    for point in () if knows_referrals else points:
        point.approval_rate = point.referral_rate = point.adverse_rate_approved = None
    return points
