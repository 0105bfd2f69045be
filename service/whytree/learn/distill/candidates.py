"""Trees grown on a teacher's predictions, and what the real rows show in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whytree.learn.distill.teaching import Lesson
from whytree.learn.engine.criteria import Criterion, Entropy, SquaredError
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import Forest
from whytree.model.arrays import sum_by, sum_rows_by
from whytree.model.types import Bools, Floats, Ints

MOST_DEPTH = 10
_TEACHER_ROWS = 200  # in a leaf's estimate, the teacher's view counts as this many rows


@dataclass(frozen=True)
class Prior:
    """What is expected of each node before its real rows are seen."""

    mean: Floats  # the teacher's, over real and invented rows
    rows: float  # how many real rows it counts as

    def of(self, nodes: Bools) -> "Prior":
        return Prior(self.mean[nodes], self.rows)

    def updated(self, observed: Floats, rows: Floats) -> Floats:
        trust = (rows / (rows + self.rows))[:, None]
        return trust * observed + (1 - trust) * self.mean


@dataclass(frozen=True)
class Student:
    """A tree on the coarse rows. Arrays run over its nodes."""

    tree: Forest
    real_rows: Floats
    observed: Floats  # the mean outcome of its real rows
    weight: Floats  # of all its rows, real and invented
    prior: Prior

    def cut(self, keep_split: Bools) -> "Student":
        alive = self.tree.survivors(keep_split)
        rows, observed = self.real_rows[alive], self.observed[alive]
        tree, weight = self.tree.cut(keep_split), self.weight[alive]
        return Student(tree, rows, observed, weight, self.prior.of(alive))

    @property
    def estimate(self) -> Floats:
        return self.prior.updated(self.observed, self.real_rows)


def least_real_rows(lesson: Lesson) -> int:
    return lesson.problem.settings.min_leaf_rows or min(max(lesson.real // 25, 1), 5)


def least_row_share(lesson: Lesson) -> float:
    """Of real and invented rows together, for each leaf."""
    return max(least_real_rows(lesson) / lesson.real, min(0.004, 200 / len(lesson.rows)))


def stretched(risks: Floats) -> Floats:
    """On a scale where differences among very low or very high risks count for more."""
    return np.asarray(np.arcsin(np.sqrt(np.minimum(risks, 1))))


def grow_students(
    lesson: Lesson,
    row_sets: Sequence[Ints],
    teachers: list[int],
    feature_share: float = 1,
) -> Forest:
    """One tree for each set of rows, fitted to that set's teacher."""
    labels, copies = lesson.problem.labels, 1
    sample = Sample.for_trees(row_sets, np.resize(lesson.target, lesson.taught), lesson.weights)
    criterion: Criterion = lesson.problem.criterion
    if lesson.teachers is not None:
        rows = sample.row_numbers
        taught = lesson.teachers[np.array(teachers)[sample.node], rows]
        if labels > 2:  # each row comes once for each label, weighted by its probability
            weights = (taught * lesson.weights_of(rows)[:, None]).ravel() + 1e-9
            sample = Sample(
                rows.repeat(labels),
                sample.node.repeat(labels),
                np.tile(np.arange(labels), len(rows)),
                weights,
            )
            criterion, copies = Entropy(labels, weighted=True), labels
        else:
            target = stretched(taught[:, -1]) if labels else taught[:, -1]
            sample, criterion = (
                replace(sample, target=target),
                SquaredError(lesson.weights is not None),
            )
    least = copies * max(int(least_row_share(lesson) * len(row_sets[0])), 1)
    depth = min(lesson.problem.max_depth, MOST_DEPTH)
    limits = Limits(
        depth, 2 * lesson.most_leaves, least, lesson.directions, feature_share=feature_share
    )
    return grow(lesson.data, criterion, sample, limits)


def examined(lesson: Lesson, tree: Forest, rows: Ints, teacher: int) -> Student:
    """With what its rows show, and without the splits that leave a side too few real rows."""
    leaf, weights, labels = (
        tree.leaves(lesson.data, rows),
        lesson.weights_of(rows),
        lesson.problem.labels,
    )
    real, nodes = int(rows.searchsorted(lesson.real)), len(tree)
    target = lesson.target[rows[:real]]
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
    if lesson.teachers is not None:
        sums = sum_rows_by(leaf, lesson.teachers[teacher, rows] * weights[:, None], nodes)
        prior = Prior(tree.totals(sums) / weight[:, None], _TEACHER_ROWS)
    enough = real_rows >= least_real_rows(lesson)
    return Student(tree, real_rows, observed, weight, prior).cut(
        enough[tree.left] & enough[tree.left + 1]
    )
