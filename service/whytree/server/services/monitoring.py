"""How a model is doing on the applicants that it has decided."""

from collections import Counter
from datetime import datetime
from itertools import islice

import numpy as np
import orjson
from pydantic import BaseModel, Field

from whytree.evaluate.drift import Stability, bin_counts, stability
from whytree.model.features import Column
from whytree.model.intervals import wilson_interval
from whytree.model.levels import BLANK, UNSEEN
from whytree.model.types import Frozen
from whytree.score.scorer import Scorer
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import ModelName
from whytree.server.storage.search import Filter

MOST_INPUTS_READ = 100_000


class Period(Frozen):
    model: ModelName
    since: datetime | None = None
    until: datetime | None = None


class ReasonCount(BaseModel):
    feature: str
    text: str
    code: str | None
    decisions: int


class FeatureHealth(Stability):
    name: str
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
    for text, times in decisions.counts(wanted):
        body = orjson.loads(text)
        by_leaf[body["leaf"]] += times
        if model.labels:
            outcomes[body.get("decision") or body["prediction"]] += times
        for reason in body.get("principal_reasons", ()):
            reasons[reason["feature"], reason["text"], reason["code"]] += times
    later: Counter[tuple[int | None, bool]] = Counter()
    for text, adverse, times in decisions.outcome_counts(wanted) if model.policy else ():
        later[orjson.loads(text)["leaf"], adverse] += times
    trained = np.array([model.nodes[leaf].rows for leaf in model.leaves])
    seen = np.array([by_leaf[leaf] for leaf in model.leaves])
    leaves = []
    for leaf, rows, count in zip(model.leaves, trained, seen, strict=True):
        known = later[leaf, True] + later[leaf, False]
        leaves.append(
            LeafHealth(
                leaf=leaf,
                decisions=count,
                training_share=rows / trained.sum(),
                share=count / seen.sum() if seen.any() else None,
                predicted_risk=model.nodes[leaf].value[1] if model.policy else None,
                outcomes=known,
                actual_risk=later[leaf, True] / known if known else None,
                interval=wilson_interval(later[leaf, True] / known, known) if known else None,
            )
        )
    tests = len(model.training.bins) + 1
    pages = islice(decisions.pages(wanted, newest_first=True), MOST_INPUTS_READ // 1000)
    inputs = [orjson.loads(each.row.inputs) for page in pages for each in page if each.row.inputs]
    features, leaf_stability = _features(scorer, inputs, tests)
    shifted = [("The mix of leaves", leaf_stability), *((each.name, each) for each in features)]
    return Monitoring(
        model=model.id,
        total=by_leaf.total(),
        decisions=dict(outcomes.most_common()),
        reasons=[
            ReasonCount(feature=f, text=t, code=c, decisions=n)
            for (f, t, c), n in reasons.most_common()
        ],
        leaf_stability=leaf_stability,
        leaves=leaves,
        inputs_read=len(inputs),
        features=features,
        alarms=[
            f"{name} has shifted since training (PSI {each.psi:.2f})."
            for name, each in shifted
            if each.status == "shifted"
        ],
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
        verdict = Stability(psi=None, psi_by_chance=None, status="too_few")
        if bins:
            verdict = stability(
                np.append(bins.rows, 0), bin_counts(bins, Column(amounts, levels)), tests
            )
        health.append(
            FeatureHealth(
                **dict(verdict),
                name=feature.name,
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
