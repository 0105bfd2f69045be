"""Training against validation error, as a tree is cut back by depth or by alpha."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.learn.refine.pruning import pruning_alphas
from whytree.model.arrays import sum_by
from whytree.model.training import CurvePoint
from whytree.model.types import Floats, Ints


@dataclass(frozen=True)
class _Errors:
    """`losses` is (nodes, 2): each node's error and Brier loss if it were a leaf."""

    tree: NodeArrays
    losses: Floats

    def totals(self, lasts_until: Floats, points: Floats) -> Floats:
        """The sum over the leaves at each point, where a split stands while point < its value."""
        tree = self.tree
        splits = np.flatnonzero(tree.is_split)
        splits = splits[np.argsort(-lasts_until[splits], kind="stable")]
        change = (
            self.losses[tree.left[splits]]
            + self.losses[tree.left[splits] + 1]
            - self.losses[splits]
        )
        running = np.concatenate([self.losses[:1], change]).cumsum(axis=0)
        return np.asarray(np.maximum(running[(-lasts_until[splits]).searchsorted(-points)], 0))


def size_curves(
    problem: Problem, tree: NodeArrays, folds: Sequence[tuple[NodeArrays, Ints]]
) -> tuple[tuple[CurvePoint, ...], tuple[CurvePoint, ...]]:
    """By depth, and by alpha. `folds` has each fold's tree with the rows it did not see."""
    if problem.labels:
        losses = _label_losses(tree, tree.counts)
    else:
        losses = np.repeat((tree.weight * tree.impurity)[:, None], 2, axis=1)
    facts = [np.full(len(tree), tree.weight[0]), tree.weight * tree.impurity]
    trained = _Errors(tree, np.column_stack([losses, *facts]))
    held_out = [_held_out(problem, *fold) for fold in folds]

    def curve(at: Floats, points: Floats, probes: Floats, by_alpha: bool) -> tuple[CurvePoint, ...]:
        def lasts(tree: NodeArrays) -> Floats:
            return pruning_alphas(tree) if by_alpha else -tree.depth.astype(float)

        train = trained.totals(lasts(tree), points) / tree.weight[0]
        validation = (
            sum(each.totals(lasts(each.tree), probes) for each in held_out) / tree.weight[0]
        )
        return tuple(
            CurvePoint(
                at=at[index],
                leaves=round(leaves),
                impurity=impurity,
                train_error=error,
                validation_error=validation[index, 0] if folds else None,
                train_brier=brier if problem.labels else None,
                validation_brier=validation[index, 1] if folds and problem.labels else None,
            )
            for index, (error, brier, leaves, impurity) in enumerate(
                train.round(15).tolist() if problem.labels else train.tolist()
            )
        )

    depths = np.arange(tree.depth.max() + 1, dtype=float)
    alphas = np.unique(pruning_alphas(tree))
    # A fold's tree is pruned in the middle of the range of alphas that gives this size.
    probes = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    points = alphas.copy()
    points[0] = probes[0] = -1  # alpha 0 prunes nothing
    return curve(depths, -depths, -depths, False), curve(alphas, points, probes, True)


def _label_losses(tree: NodeArrays, counts: Floats) -> Floats:
    weight = counts.sum(axis=1)
    wrong = weight - counts[np.arange(len(tree)), tree.value.argmax(axis=1)]
    brier = weight * (1 + (tree.value**2).sum(axis=1)) - 2 * (counts * tree.value).sum(axis=1)
    return np.column_stack([wrong, brier / 2 if counts.shape[1] == 2 else brier])


def _held_out(problem: Problem, tree: NodeArrays, rows: Ints) -> _Errors:
    node = tree.leaves(problem.data, rows)
    target = problem.target[rows]
    weights = problem.weights_of(rows)
    if labels := problem.labels:
        counts = sum_by(node * labels + target, weights, len(tree) * labels)
        return _Errors(tree, _label_losses(tree, tree.totals(counts.reshape(-1, labels))))
    squares = np.zeros(len(tree))
    while len(node):
        squares += sum_by(node, weights * (target - tree.value[node, 0]) ** 2, len(tree))
        below_root = node > 0
        node = tree.parent[node[below_root]]
        target = target[below_root]
        weights = weights[below_root]
    return _Errors(tree, np.column_stack([squares, squares]))
