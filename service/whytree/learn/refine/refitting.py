"""What the real rows show in a tree whose shape was found some other way."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whytree.learn.engine.criteria import Criterion, NodeStats
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.learn.refine.thresholds import with_thresholds
from whytree.model.types import Floats, Ints


def refitted(tree: NodeArrays, problem: Problem, rows: Ints) -> NodeArrays:
    """With the rows' counts, impurities and gains, and each threshold placed in its gap.

    Every leaf must have some of the rows.
    """
    data = problem.data
    least, most = np.full(len(tree), np.inf), np.full(len(tree), -np.inf)  # of the parent's feature

    def note_amounts(part: Sample) -> None:
        feature = tree.feature[tree.parent[part.node]]
        amounts = data.values[data.places[feature] * data.is_number[feature], part.row_numbers]
        np.fmin.at(least, part.node, amounts)
        np.fmax.at(most, part.node, amounts)

    sample = problem.sample([rows]).moved(tree.leaves(data, rows))
    stats = node_stats(problem.criterion, sample, tree.parent, tree.depth, note_amounts)
    left, right, mass = tree.left, tree.left + 1, stats.weight * stats.impurity
    low, high = _shared_gaps(tree, most[left], least[right])
    counted = replace(
        tree,
        rows=stats.rows,
        weight=stats.weight,
        value=stats.value,
        impurity=stats.impurity,
        gain=np.where(tree.is_split, np.maximum(mass - mass[left] - mass[right], 0), 0),
        low=low,
        threshold=high,
    )
    return with_thresholds(counted, problem.features, problem.settings.thresholds)


def node_stats(
    criterion: Criterion,
    sample: Sample,
    parent: Ints,
    depth: Ints,
    visit: Callable[[Sample], None] = lambda _: None,
) -> NodeStats:
    """The rows climb from their leaves to the root. `visit` gets those of each depth."""
    rows, weight, impurity = np.zeros((3, len(parent)))
    value = np.zeros((len(parent), criterion.layers))
    for current in range(depth.max(), -1, -1):
        nodes = np.flatnonzero(depth == current)
        here = np.flatnonzero(depth[sample.node] == current)
        visit(part := sample.take(here))
        stats = criterion.describe([part.moved(nodes.searchsorted(part.node))], len(nodes))
        rows[nodes], weight[nodes] = stats.rows, stats.weight
        value[nodes], impurity[nodes] = stats.value, stats.impurity
        sample.node[here] = parent[part.node]
    return NodeStats(rows, weight, value, impurity)


def _shared_gaps(tree: NodeArrays, most_left: Floats, least_right: Floats) -> tuple[Floats, Floats]:
    """By node, the gap in which its threshold may move without changing which leaves overlap.

    So questions that share a threshold share a gap, and the gaps of one feature keep their order.
    """
    low, high = np.nextafter(tree.threshold, -np.inf), tree.threshold.copy()
    compares = tree.is_split & (tree.threshold < np.inf)
    for feature in np.unique(tree.feature[compares]):
        nodes = np.flatnonzero(compares & (tree.feature == feature))
        thresholds, group = np.unique(tree.threshold[nodes], return_inverse=True)
        lows, highs = np.append(-np.inf, thresholds[:-1]), np.full(len(thresholds), np.inf)
        np.maximum.at(lows, group, most_left[nodes])
        np.minimum.at(highs, group, least_right[nodes])
        highs[:-1] = np.minimum(highs[:-1], lows[1:])
        # Where a side has no amount, the threshold has no gap to move in.
        movable = (np.isfinite(lows) & np.isfinite(highs))[group]
        low[nodes[movable]], high[nodes[movable]] = lows[group[movable]], highs[group[movable]]
    return low, high
