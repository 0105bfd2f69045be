"""What the real rows show in a tree whose shape was found some other way."""

from dataclasses import replace

import numpy as np

from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.learn.refine.thresholds import with_thresholds
from whytree.model.types import Floats, Ints


def refitted(tree: NodeArrays, problem: Problem, rows: Ints) -> NodeArrays:
    """With the rows' counts, impurities and gains, and each threshold placed in its gap.

    Every leaf must have some of the rows.
    """
    data, nodes = problem.data, len(tree)
    sample = problem.sample([rows]).moved(tree.leaves(data, rows))
    counts, weight, impurity = np.zeros((3, nodes))
    value = np.zeros((nodes, problem.labels or 1))
    least, most = np.full(nodes, np.inf), np.full(nodes, -np.inf)  # of the parent's feature
    for generation in [*reversed(tree.generations), np.zeros(1, np.intp)]:
        here = np.flatnonzero(tree.depth[sample.node] == tree.depth[generation[0]])
        part = sample.take(here)
        stats = problem.criterion.describe(
            [part.moved(generation.searchsorted(part.node))], len(generation)
        )
        counts[generation], weight[generation] = stats.rows, stats.weight
        value[generation], impurity[generation] = stats.value, stats.impurity
        parent = sample.node[here] = tree.parent[part.node]
        feature = tree.feature[parent]
        amounts = data.values[data.places[feature] * data.is_number[feature], part.row_numbers]
        np.fmin.at(least, part.node, amounts)
        np.fmax.at(most, part.node, amounts)
    left, right, mass = tree.left, tree.left + 1, weight * impurity
    low, high = _shared_gaps(tree, most[left], least[right])
    counted = replace(
        tree,
        rows=counts,
        weight=weight,
        value=value,
        impurity=impurity,
        gain=np.where(tree.is_split, np.maximum(mass - mass[left] - mass[right], 0), 0),
        low=low,
        threshold=high,
    )
    return with_thresholds(counted, problem.features, problem.settings.thresholds)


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
