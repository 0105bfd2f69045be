"""How a model is doing on the applicants that it has decided."""

from collections import Counter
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
from whytree.score.scorer import Scorer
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
    knocked_out: int = Field(description="Declined by a rule. They are in no leaf.")
    knock_outs: list[RuleCount] = Field(description="The answers that a rule gave.")
    performance: LivePerformance
    leaf_stability: Stability
    leaves: list[LeafHealth]
    inputs_read: int = Field(description=f"Features are judged on the latest {MOST_INPUTS_READ:,}.")
    features: list[FeatureHealth]
    alarms: list[str]


def monitor(catalog: Catalog, period: Period) -> Monitoring:
    scorer, decisions = catalog.find(period.model), catalog.store.decisions
    model = scorer.model
    wanted = Filter(model=model.id, since=period.since, until=period.until)
    outcomes: Counter[str] = Counter()
    reasons: Counter[tuple[str, str, str | None]] = Counter()
    by_leaf: Counter[int | None] = Counter()
    by_rule: Counter[tuple[str, str]] = Counter()
    line_of = scorer.decider.questions.knock_out_line
    rule_lines = {line_of(rule, fired) for rule in model.knock_outs for fired in (True, False)}
    for text, times in decisions.counts(wanted):
        body = orjson.loads(text)
        if body["reason"] in rule_lines:
            by_rule[body["reason"], body["decision"]] += times
        by_leaf[body["leaf"]] += times
        if model.labels:
            outcomes[body.get("decision") or body["prediction"]] += times
        for reason in body.get("principal_reasons", ()):
            reasons[reason["feature"], reason["text"], reason["code"]] += times
    later: Counter[tuple[int | None, bool]] = Counter()
    by_risk: Counter[tuple[float, bool]] = Counter()
    for text, adverse, times in decisions.outcome_counts(wanted) if model.policy else ():
        body = orjson.loads(text)
        later[body["leaf"], adverse] += times
        if body["risk"] is not None:
            by_risk[body["risk"], adverse] += times
    performance, alarms = live_performance(by_risk)
    tests = len(model.training.bins) + 1
    pages = islice(decisions.pages(wanted, newest_first=True), MOST_INPUTS_READ // 1000)
    inputs = [orjson.loads(each.row.inputs) for page in pages for each in page if each.row.inputs]
    features, leaf_stability = _features(scorer, inputs, tests)
    return Monitoring(
        model=model.id,
        total=by_leaf.total(),
        decisions=dict(outcomes.most_common()),
        reasons=[
            ReasonCount(feature=f, text=t, code=c, decisions=n)
            for (f, t, c), n in reasons.most_common()
        ],
        knocked_out=sum(n for (_, decision), n in by_rule.items() if decision == "declined"),
        knock_outs=[
            RuleCount(rule=r, decision=d, decisions=n) for (r, d), n in by_rule.most_common()
        ],
        performance=performance,
        leaf_stability=leaf_stability,
        leaves=_leaves(model, by_leaf, later),
        inputs_read=len(inputs),
        features=features,
        alarms=alarms + _drift_alarms(leaf_stability, features),
    )


def _drift_alarms(leaves: Stability, features: list[FeatureHealth]) -> list[str]:
    alarms = []
    if leaves.status == "shifted":
        alarms.append(f"The mix of leaves has shifted since training (PSI {leaves.psi:.2f}).")
    for feature in features:
        if moved := feature.movement:
            way = f"It moved {moved.direction}" if moved.direction else "Above all"
            alarms.append(
                f"{feature.name} has shifted since training (PSI {feature.psi:.2f}). {way}: "
                f"{moved.text}."
            )
    return alarms


def _leaves(
    model: ModelDocument, by_leaf: Counter[int | None], later: Counter[tuple[int | None, bool]]
) -> list[LeafHealth]:
    """`later` counts outcomes, by leaf and by whether they were adverse."""
    in_leaves, leaves = by_leaf.total() - by_leaf[None], []
    for leaf in model.leaves:
        known = later[leaf, True] + later[leaf, False]
        leaves.append(
            LeafHealth(
                leaf=leaf,
                decisions=by_leaf[leaf],
                training_share=model.nodes[leaf].rows / model.nodes[0].rows,
                share=by_leaf[leaf] / in_leaves if in_leaves else None,
                predicted_risk=model.nodes[leaf].value[1] if model.policy else None,
                outcomes=known,
                actual_risk=later[leaf, True] / known if known else None,
                interval=wilson_interval(later[leaf, True] / known, known) if known else None,
            )
        )
    return leaves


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
    reached = np.bincount(router.walk(router.cells(values)), minlength=len(model.nodes))
    leaves = list(model.leaves)
    return health, stability(
        np.array([model.nodes[leaf].rows for leaf in leaves]), reached[leaves], tests
    )
