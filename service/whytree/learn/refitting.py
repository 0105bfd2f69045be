"""What the real rows show in a tree whose shape was found some other way."""

from dataclasses import replace

import numpy as np

from whytree.learn.forest import Forest
from whytree.learn.problem import Problem
from whytree.tree.types import Ints


def refitted(tree: Forest, problem: Problem, rows: Ints) -> Forest:
    """With the rows' counts, impurities and gains, and the gap that each threshold lies in.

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
    # Where a side has no amount, the threshold has no gap to move in.
    movable = (tree.threshold < np.inf) & (least[right] < np.inf) & (most[left] > -np.inf)
    return replace(
        tree,
        rows=counts,
        weight=weight,
        value=value,
        impurity=impurity,
        gain=np.where(tree.is_split, np.maximum(mass - mass[left] - mass[right], 0), 0),
        low=np.where(movable, most[left], np.nextafter(tree.threshold, -np.inf)),
        threshold=np.where(movable, least[right], tree.threshold),
    )
