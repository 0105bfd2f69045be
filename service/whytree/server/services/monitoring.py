"""How a model is doing on the applicants that it has decided."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import orjson
from pydantic import BaseModel, Field

from whytree.evaluate.drift import Movement, Stability, bin_counts, movement, stability
from whytree.evaluate.live import LivePerformance, live_performance
from whytree.model.document import ModelDocument
from whytree.model.features import Column
from whytree.model.intervals import wilson_interval
from whytree.model.levels import BLANK, UNSEEN
from whytree.model.types import Ints
from whytree.score.scorer import Scorer
from whytree.server.services.answer_counts import AnswerCounts
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import Period
from whytree.server.storage.search import Filter

MOST_INPUTS_READ = 100_000


class ReasonCount(BaseModel):
    feature: str
    text: str
    code: str | None
    decisions: int


class RuleCount(BaseModel):
    rule: str
    decision: str
    decisions: int


class FeatureHealth(Stability):
    name: str
    movement: Movement | None = Field(description="Which way, if it has shifted.")
    blank_rate: float | None
    training_blank_rate: float | None
    unseen_rate: float | None


class LeafHealth(BaseModel):
    leaf: int
    decisions: int
    training_share: float
    share: float | None
    predicted_risk: float | None
    outcomes: int
    actual_risk: float | None
    interval: tuple[float, float] | None = Field(
        description="95% Wilson limits of the actual risk."
    )


class Monitoring(BaseModel):
    model: str
    total: int
    decisions: dict[str, int] = Field(description="By decision, or by predicted label.")
    reasons: list[ReasonCount]
    knocked_out: int = Field(description="Declined by a rule. In a tree, they are in no leaf.")
    knock_outs: list[RuleCount] = Field(description="The answers that a rule gave.")
    performance: LivePerformance
    leaf_stability: Stability = Field(description="For a scorecard, of the tenths of its scores.")
    leaves: list[LeafHealth]
    inputs_read: int = Field(description=f"Features are judged on the latest {MOST_INPUTS_READ:,}.")
    features: list[FeatureHealth]
    alarms: list[str]
    outcome_alarms: list[str] = Field(description="Those of them that tell of outcomes.")


def monitor(catalog: Catalog, period: Period) -> Monitoring:
    scorer, decisions = catalog.find(period.model), catalog.store.decisions
    model = scorer.model
    wanted = Filter(model=model.id, since=period.since, until=period.until)
    seen = AnswerCounts(scorer.decider)
    for counted in decisions.counts(wanted):
        seen.add_decisions(counted)
    for counted in decisions.outcome_counts(wanted) if model.policy else ():
        seen.add_outcomes(counted)
    by_rule, (performance, alarms) = seen.by_rule, live_performance(seen.by_risk)
    tests = len(model.training.bins) + 1
    pages = islice(decisions.pages(wanted, newest_first=True), MOST_INPUTS_READ // 1000)
    inputs = [orjson.loads(each.row.inputs) for page in pages for each in page if each.row.inputs]
    features, leaf_stability = _features(scorer, inputs, tests)
    return Monitoring(
        model=model.id,
        total=seen.total,
        decisions=dict(seen.outcomes.most_common()),
        reasons=[
            ReasonCount(feature=f, text=t, code=c, decisions=n)
            for (f, t, c), n in seen.reasons.most_common()
        ],
        knocked_out=sum(n for (_, decision), n in by_rule.items() if decision == "declined"),
        knock_outs=[
            RuleCount(rule=r, decision=d, decisions=n) for (r, d), n in by_rule.most_common()
        ],
        performance=performance,
        leaf_stability=leaf_stability,
        leaves=[leaf for tree in model.trees for leaf in _leaves(model, tree, seen)],
        inputs_read=len(inputs),
        features=features,
        alarms=alarms + _drift_alarms(model, leaf_stability, features),
        outcome_alarms=alarms,
    )


def _drift_alarms(
    model: ModelDocument, leaves: Stability, features: list[FeatureHealth]
) -> list[str]:
    alarms = []
    if leaves.status == "shifted":
        kind = "scores" if model.scale else "leaves"
        alarms.append(f"The mix of {kind} has shifted since training (PSI {leaves.psi:.2f}).")
    for feature in features:
        if moved := feature.movement:
            way = f"It moved {moved.direction}" if moved.direction else "Above all"
            alarms.append(
                f"{feature.name} has shifted since training (PSI {feature.psi:.2f}). {way}: "
                f"{moved.text}."
            )
    return alarms


def _leaves(model: ModelDocument, tree: range, seen: AnswerCounts) -> Iterator[LeafHealth]:
    leaves = [at for at in tree if model.nodes[at].question is None]
    in_leaves = sum(seen.by_leaf[leaf] for leaf in leaves)
    for leaf in leaves:
        node, adverse = model.nodes[leaf], seen.later[leaf, True]
        known = adverse + seen.later[leaf, False]
        predicted = node.value[1] if model.policy else None
        if model.scale and known:  # its rows differ in their other features
            predicted = seen.later_risks[leaf] / known
        yield LeafHealth(
            leaf=leaf,
            decisions=seen.by_leaf[leaf],
            training_share=node.rows / model.nodes[0].rows,
            share=seen.by_leaf[leaf] / in_leaves if in_leaves else None,
            predicted_risk=predicted,
            outcomes=known,
            actual_risk=adverse / known if known else None,
            interval=wilson_interval(adverse / known, known) if known else None,
        )


def _features(
    scorer: Scorer, inputs: list[dict[str, object]], tests: int
) -> tuple[list[FeatureHealth], Stability]:
    """The health of each input, and the stability of the leaves."""
    model, router, count = scorer.model, scorer.decider.router, len(inputs)
    values, _ = scorer.record_reader.read(inputs)
    health = []
    for feature, amounts, levels in zip(model.inputs, values.amounts, values.levels, strict=True):
        bins = model.training.bins.get(feature.name)
        verdict, moved = Stability(psi=None, psi_by_chance=None, status="too_few"), None
        if bins:
            seen = bin_counts(bins, Column(amounts, levels))
            verdict = stability(np.append(bins.rows, 0), seen, tests)
            moved = movement(feature, bins, seen) if verdict.status == "shifted" else None
        health.append(
            FeatureHealth(
                **dict(verdict),
                name=feature.name,
                movement=moved,
                blank_rate=np.mean(levels == BLANK) if count else None,
                training_blank_rate=bins.rows[len(bins.edges) + 1] / sum(bins.rows)
                if bins
                else None,
                unseen_rate=np.mean(levels == UNSEEN) if count else None,
            )
        )
    # Knock-outs keep applicants from their leaves, which is no drift, so the tree is walked alone.
    reached = np.bincount(scorer.decider.stops(router.cells(values)), minlength=len(model.stops))
    return health, stability(*_trained_and_reached(model, reached), tests)


def _trained_and_reached(model: ModelDocument, reached: Ints) -> tuple[Ints, Ints]:
    """Rows by leaf, or by tenth of a scorecard's training scores."""
    if model.scale is None:
        leaves = list(model.leaves)
        return np.array([model.nodes[leaf].rows for leaf in leaves]), reached[leaves]
    trained = np.zeros(len(model.stops.scores), np.intp)
    for each in model.training.by_score:
        trained[each.stop] = each.rows
    tenth = np.minimum(10 * (trained.cumsum() - trained) // trained.sum(), 9)
    starts = np.unique(tenth, return_index=True)[1]
    starts = starts[starts <= trained.nonzero()[0][-1]]
    return np.add.reduceat(trained, starts), np.add.reduceat(reached[:-1], starts)
