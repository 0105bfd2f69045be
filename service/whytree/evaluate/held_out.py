"""A finished model, judged on rows that it never saw."""

import numpy as np

from whytree.data.results import LabelledRows
from whytree.decide import decider_of
from whytree.decide.segments import Walks
from whytree.evaluate.metrics import Tally, amount_scores
from whytree.model.document import ModelDocument
from whytree.model.routing import Values
from whytree.model.training import Scores
from whytree.model.types import Floats, Targets


def held_out_scores(model: ModelDocument, rows: LabelledRows) -> Scores:
    """Test rows go through the finished model, just as applicants will."""
    decider, size = decider_of(model), len(rows.target)
    by_name = dict(zip((feature.name for feature in model.features), rows.columns, strict=True))
    inputs = [by_name[feature.name] for feature in model.inputs]
    walks = Walks.of(decider, Values.pieces(inputs, size))
    scored = np.flatnonzero(model.stops.is_scored[walks.stop])
    weights = np.ones(len(scored)) if rows.weights is None else rows.weights[scored]
    return leaf_scores(model, walks.take(scored), rows.target[scored], weights, size - len(scored))


def leaf_scores(
    model: ModelDocument, walks: Walks, target: Targets, weights: Floats, unscored_rows: int
) -> Scores:
    """Of rows that were scored, before any knock-out rule."""
    values = model.stops.values
    if not model.labels:
        return amount_scores(values[walks.stop, 0], target, weights, unscored_rows)
    tally = Tally.by_group(values, walks.stop, target, weights, walks.worst_risk)
    if model.policy:
        tally = tally.under(model.policy.cutoff)
    return tally.scores(len(target), unscored_rows)
