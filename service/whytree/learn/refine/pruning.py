"""Cutting grown trees back: best first to a number of leaves, or by cost and complexity."""

import heapq

import numpy as np

from whytree.learn.engine.trees import NodeArrays
from whytree.model.types import Floats, Ints


def split_ranks(trees: NodeArrays) -> Ints:
    """The step at which best-first growth makes each split. A leaf gets a rank past them all."""
    ranks = np.full(len(trees), len(trees))
    gain, left = trees.gain.tolist(), trees.left.tolist()
    for root in np.flatnonzero((trees.parent < 0) & trees.is_split).tolist():
        # Ties go by the way from the root, which does not depend on how nodes were numbered.
        waiting, rank = [(-gain[root], "", root)], 0
        while waiting:
            _, way, node = heapq.heappop(waiting)
            ranks[node], rank = rank, rank + 1
            for turn, child in (("l", left[node]), ("r", left[node] + 1)):
                if left[child] >= 0:
                    heapq.heappush(waiting, (-gain[child], way + turn, child))
    return ranks


def best_first(trees: NodeArrays, max_leaves: int) -> NodeArrays:
    return trees.cut(split_ranks(trees) < max_leaves - 1)


def pruning_alphas(trees: NodeArrays) -> Floats:
    """The least alpha at which weakest-link pruning removes each split. A leaf gets 0."""
    gain = (trees.gain / trees.weight[trees.tree]).tolist()
    left, alphas = trees.left.tolist(), np.zeros(len(trees))
    # For each subtree, the groups of splits that fall together, as (-alpha, gain, splits).
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node in np.flatnonzero(trees.is_split)[::-1].tolist():
        heap, smaller = heaps.pop(left[node], []), heaps.pop(left[node] + 1, [])
        if len(smaller) > len(heap):
            heap, smaller = smaller, heap
        for group in smaller:
            heapq.heappush(heap, group)
        gained, splits = gain[node], 1
        while heap and -heap[0][0] >= gained / splits:
            _, more_gain, more_splits = heapq.heappop(heap)
            gained, splits = gained + more_gain, splits + more_splits
        alphas[node] = gained / splits
        heapq.heappush(heap, (-gained / splits, gained, splits))
        heaps[node] = heap
    for nodes in trees.generations:
        alphas[nodes] = np.minimum(alphas[nodes], alphas[trees.parent[nodes]])
    # Rounding joins alphas that differ by float noise alone.
    mantissa, exponent = np.frexp(alphas)
    return np.ldexp(np.floor(mantissa * 2.0**40 + 1e-2) / 2.0**40, exponent)


def strongest_splits(tree: NodeArrays) -> Ints:
    """The splits that gain, in the order in which pruning would keep them longest."""
    alphas = pruning_alphas(tree)
    # A parent is never weaker than its child, and comes first in a tie.
    return np.argsort(-alphas, kind="stable")[: np.count_nonzero(alphas)]


def pruned(trees: NodeArrays, alpha: float) -> NodeArrays:
    """Alpha 0 prunes nothing, not even a split that gains nothing."""
    return trees.cut(pruning_alphas(trees) > alpha) if alpha > 0 else trees
