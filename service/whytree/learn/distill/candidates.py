"""Trees grown on a teacher's predictions, and what the real rows show in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whytree.learn.distill.transfer import TransferSet
from whytree.learn.engine.criteria import Criterion, Entropy, SquaredError
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import NodeArrays
from whytree.model.arrays import sum_by, sum_rows_by
from whytree.model.types import Bools, Floats, Ints

MOST_DEPTH = 10
_TEACHER_ROWS = 200  # in a leaf's estimate, the teacher's view counts as this many rows


@dataclass(frozen=True)
class Prior:
    """What is expected of each node before its real rows are seen."""

    mean: Floats  # the teacher's, over real and invented rows
    rows: float  # how many real rows it counts as

    def of(self, nodes: Bools) -> Prior:
        return Prior(self.mean[nodes], self.rows)

    def updated(self, observed: Floats, rows: Floats) -> Floats:
        trust = (rows / (rows + self.rows))[:, None]
        return trust * observed + (1 - trust) * self.mean


@dataclass(frozen=True)
class CandidateTree:
    """A tree on the coarse rows. Arrays run over its nodes."""

    tree: NodeArrays
    real_rows: Floats
    observed: Floats  # the mean outcome of its real rows
    weight: Floats  # of all its rows, real and invented
    prior: Prior

    def cut(self, keep_split: Bools) -> CandidateTree:
        alive = self.tree.survivors(keep_split)
        rows, observed = self.real_rows[alive], self.observed[alive]
        tree, weight = self.tree.cut(keep_split), self.weight[alive]
        return CandidateTree(tree, rows, observed, weight, self.prior.of(alive))

    @property
    def estimate(self) -> Floats:
        return self.prior.updated(self.observed, self.real_rows)


def least_real_rows(transfer: TransferSet) -> int:
    return transfer.problem.settings.min_leaf_rows or min(max(transfer.real // 25, 1), 5)


def least_row_share(transfer: TransferSet) -> float:
    """Of real and invented rows together, for each leaf."""
    return max(least_real_rows(transfer) / transfer.real, min(0.004, 200 / len(transfer.rows)))


def stretched(risks: Floats) -> Floats:
    """On a scale where differences among very low or very high risks count for more."""
    return np.asarray(np.arcsin(np.sqrt(np.minimum(risks, 1))))


def grow_candidates(
    transfer: TransferSet,
    row_sets: Sequence[Ints],
    teachers: list[int],
    feature_share: float = 1,
) -> NodeArrays:
    """One tree for each set of rows, fitted to that set's teacher."""
    labels, copies = transfer.problem.labels, 1
    sample = Sample.for_trees(
        row_sets, np.resize(transfer.target, transfer.labelled), transfer.weights
    )
    criterion: Criterion = transfer.problem.criterion
    if transfer.teachers is not None:
        rows = sample.row_numbers
        predicted = transfer.teachers[np.array(teachers)[sample.node], rows]
        if labels > 2:  # each row comes once for each label, weighted by its probability
            weights = (predicted * transfer.weights_of(rows)[:, None]).ravel() + 1e-9
            sample = Sample(
                rows.repeat(labels),
                sample.node.repeat(labels),
                np.tile(np.arange(labels), len(rows)),
                weights,
            )
            criterion, copies = Entropy(labels, weighted=True), labels
        else:
            target = stretched(predicted[:, -1]) if labels else predicted[:, -1]
            sample = replace(sample, target=target)
            criterion = SquaredError(transfer.weights is not None)
    least = copies * max(int(least_row_share(transfer) * len(row_sets[0])), 1)
    depth = min(transfer.problem.max_depth, MOST_DEPTH)
    limits = Limits(
        depth, 2 * transfer.most_leaves, least, transfer.directions, feature_share=feature_share
    )
    return grow(transfer.data, criterion, sample, limits)


def as_candidate(
    transfer: TransferSet, tree: NodeArrays, rows: Ints, teacher: int
) -> CandidateTree:
    """With what its rows show, and without the splits that leave a side too few real rows."""
    leaf = tree.leaves(transfer.data, rows)
    weights = transfer.weights_of(rows)
    labels = transfer.problem.labels
    real, nodes = int(rows.searchsorted(transfer.real)), len(tree)
    target = transfer.target[rows[:real]]
    if labels:
        outcomes = sum_by(
            leaf[:real] * labels + target.astype(np.intp), weights[:real], nodes * labels
        )
    else:
        outcomes = sum_by(leaf[:real], weights[:real] * target, nodes)
    real_rows, real_weight, weight = (
        tree.totals(sum_by(leaf[:stop], values, nodes))
        for stop, values in ((real, None), (real, weights[:real]), (None, weights))
    )
    observed = tree.totals(outcomes.reshape(nodes, -1)) / np.maximum(real_weight, 1e-300)[:, None]
    prior = Prior(np.tile(observed[0], (nodes, 1)), 1)
    if transfer.teachers is not None:
        sums = sum_rows_by(leaf, transfer.teachers[teacher, rows] * weights[:, None], nodes)
        prior = Prior(tree.totals(sums) / weight[:, None], _TEACHER_ROWS)
    enough = real_rows >= least_real_rows(transfer)
    return CandidateTree(tree, real_rows, observed, weight, prior).cut(
        enough[tree.left] & enough[tree.left + 1]
    )
