"""A finished model, judged on rows that it never saw."""

import numpy as np

from whytree.data.results import LabelledRows
from whytree.decide.decider import Decider
from whytree.evaluate.metrics import Tally, amount_scores
from whytree.model.document import ModelDocument
from whytree.model.routing import PIECE_ROWS, Values
from whytree.model.training import Scores


def held_out_scores(model: ModelDocument, rows: LabelledRows) -> Scores:
    """Test rows go through the finished model, just as applicants will."""
    decider, size = Decider(model), len(rows.target)
    by_name = dict(zip((feature.name for feature in model.features), rows.columns, strict=True))
    walks = []
    for start in range(0, size, PIECE_ROWS):
        part = slice(start, min(start + PIECE_ROWS, size))
        columns = [by_name[feature.name].take(part) for feature in model.inputs]
        walks.append(decider.walk(Values.of(columns, part.stop - start)))
    node, worst_risks = map(np.concatenate, zip(*walks, strict=True))
    scored = np.flatnonzero(decider.is_leaf[node])
    node, target, unscored = node[scored], rows.target[scored], size - len(scored)
    weights = np.ones(len(scored)) if rows.weights is None else rows.weights[scored]
    values = np.array([each.value for each in model.nodes])
    if not model.labels:
        return amount_scores(values[node, 0], target, weights, unscored)
    tally = Tally.by_group(values, node, target, weights, worst_risks[scored])
    if model.policy:
        tally = tally.under(model.policy.cutoff)
    return tally.scores(len(scored), unscored)
