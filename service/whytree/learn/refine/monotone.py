"""Make declared directions hold over a whole tree, by pooling leaves that are out of order."""

import heapq

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.engine.trees import NodeArrays
from whytree.model.boxes import Boxes
from whytree.model.types import Floats, Ints


def made_monotone(estimate: Floats, tree: NodeArrays, data: Binned, directions: Ints) -> Floats:
    """`estimate` has the shares of two labels by node, and directions speak of the second."""
    lower, upper = ordered_pairs(tree, data, directions)
    if not len(lower):
        return estimate
    risks = pooled(estimate[:, 1], tree.weight, lower, upper)
    return np.column_stack([1 - risks, risks])


def ordered_pairs(trees: NodeArrays, data: Binned, directions: Ints) -> tuple[Ints, Ints]:
    """Pairs of leaves where the first may not have the higher mean."""
    if not directions[trees.feature[trees.is_split]].any():
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    return touching_pairs(trees.boxes(data), directions)


def touching_pairs(boxes: Boxes, directions: Ints) -> tuple[Ints, Ints]:
    left, right, feature = boxes.neighbours(directions != 0)
    # Leaves that do not touch are ordered through the leaves between them.
    touch = boxes.high[left, feature] == boxes.low[right, feature]
    touch &= boxes.has_amounts(left, feature) & boxes.has_amounts(right, feature)
    rises = directions[feature] > 0
    return np.where(rises, left, right)[touch], np.where(rises, right, left)[touch]


def inherited_limits(
    floor: Floats, ceiling: Floats, lower: Ints, upper: Ints
) -> tuple[Floats, Floats]:
    """Along chains of pairs, each leaf takes the floors below it and the ceilings above it."""
    floor, ceiling = floor.copy(), ceiling.copy()
    while (floor[lower] > floor[upper]).any() or (ceiling[upper] < ceiling[lower]).any():
        np.maximum.at(floor, upper, floor[lower])
        np.minimum.at(ceiling, lower, ceiling[upper])
    return floor, ceiling


def pooled_chain(means: Floats, weights: Floats) -> Floats:
    """The nearest means that never fall: `pooled` for a plain row, without its graph."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(means.tolist(), weights.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] > mean:
            other_mean, other_weight, other_size = pools.pop()
            weight, size = weight + other_weight, size + other_size
            mean += (other_mean - mean) * other_weight / weight
        pools.append((mean, weight, size))
    return np.repeat([pool[0] for pool in pools], [pool[2] for pool in pools])


def pooled(means: Floats, weights: Floats, lower: Ints, upper: Ints) -> Floats:
    """Generalised pool-adjacent-violators: each result is the true mean of a pool of leaves.

    The pairs have no cycle, since each runs across one fork in that fork's fixed direction.
    """
    if (means[lower] <= means[upper]).all():
        return means
    lows, highs = lower.tolist(), upper.tolist()
    below: dict[int, set[int]] = {node: set() for node in {*lows, *highs}}
    above: dict[int, list[int]] = {node: [] for node in below}
    for low, high in set(zip(lows, highs, strict=True)):
        below[high].add(low)
        above[low].append(high)
    mean, weight, pool = means.tolist(), weights.tolist(), list(range(len(means)))

    def find(node: int) -> int:
        while pool[node] != node:
            pool[node] = pool[pool[node]]
            node = pool[node]
        return node

    blocked = {node: len(others) for node, others in below.items()}
    ready = sorted((mean[node], node) for node, count in blocked.items() if not count)
    while ready:
        _, node = heapq.heappop(ready)
        while others := {find(other) for other in below[node]} - {node}:
            below[node] = others
            worst = max(others, key=lambda other: (mean[other], other))
            if mean[worst] <= mean[node]:
                break
            weight[node] += weight[worst]
            mean[node] = min(
                mean[node] + (mean[worst] - mean[node]) * weight[worst] / weight[node], mean[worst]
            )
            pool[worst] = node
            below[node] |= below.pop(worst)
        for later in above[node]:
            blocked[later] -= 1
            if not blocked[later]:
                heapq.heappush(ready, (mean[later], later))
    result, nodes = means.copy(), list(above)
    result[nodes] = [mean[find(node)] for node in nodes]
    return result
