"""`method=auto`: the small tree that best imitates a boosted teacher. See docs/methods.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whytree.learn.criteria import Criterion, Entropy, SquaredError
from whytree.learn.forest import Forest
from whytree.learn.growing import Limits, grow
from whytree.learn.lesson import Lesson
from whytree.learn.monotone import made_monotone
from whytree.learn.problem import Fit
from whytree.learn.pruning import pruning_alphas
from whytree.learn.refitting import refitted
from whytree.learn.samples import Sample
from whytree.learn.thresholds import with_thresholds
from whytree.learn.trimming import Trimmer
from whytree.tree.arrays import sum_by, sum_rows_by
from whytree.tree.types import Bools, Floats, Ints

MOST_LEAVES = 256
_MOST_DEPTH = 10
_TEACHER_ROWS = 200  # in a leaf's estimate, the teacher's view counts as this many rows
_RANDOM_TREES = 7
_ROWS_A_RANDOM_TREE = 10_000
_FINALISTS = 3
_CLOSE = 0.25  # standard errors


@dataclass(frozen=True)
class Student:
    """A tree on the coarse rows. Arrays run over its nodes."""

    tree: Forest
    real_rows: Floats
    observed: Floats  # the mean outcome of its real rows
    weight: Floats  # of all its rows, real and invented
    prior: Floats  # the teacher's mean over them
    prior_rows: float

    def cut(self, keep_split: Bools) -> "Student":
        alive = self.tree.survivors(keep_split)
        rows, observed = self.real_rows[alive], self.observed[alive]
        tree, weight, prior = self.tree.cut(keep_split), self.weight[alive], self.prior[alive]
        return Student(tree, rows, observed, weight, prior, self.prior_rows)

    def estimate(self, observed: Floats, rows: Floats) -> Floats:
        trust = (rows / (rows + self.prior_rows))[:, None]
        return trust * observed + (1 - trust) * self.prior


def fit_auto(lesson: Lesson) -> Fit:
    problem, settings = lesson.problem, lesson.problem.settings
    student = _best_student(lesson, _chosen_size(lesson))
    tree = lesson.coarsening.restore(student.tree, problem.data.level_slots)
    tree = with_thresholds(
        refitted(tree, problem, lesson.rows), problem.features, settings.thresholds
    )
    unpruned, keep = tree, tree.is_split
    if settings.ccp_alpha:
        keep = pruning_alphas(tree) > settings.ccp_alpha
    estimate = student.estimate(tree.value, tree.rows)[tree.survivors(keep)]
    tree = tree.cut(keep)
    estimate = made_monotone(estimate, tree, problem.data, lesson.directions)
    # A question is idle if pooling left every leaf below it with the same estimate.
    matters = np.zeros(len(tree), bool)
    for nodes in reversed(tree.generations):
        lefts, parents = nodes[::2], tree.parent[nodes[::2]]
        matters[parents] = (
            matters[lefts]
            | matters[lefts + 1]
            | (estimate[lefts] != estimate[lefts + 1]).any(axis=1)
        )
        idle = ~matters[parents]
        estimate[parents[idle]] = estimate[lefts[idle]]
    return Fit(tree.cut(matters), estimate[tree.survivors(matters)], lesson.directions, unpruned)


def _size_losses(lesson: Lesson, sizes: list[int]) -> Floats:
    """(sizes, real rows): each row's log loss or squared error in a tree that did not see it."""
    labels, folds = lesson.problem.labels, list(range(lesson.folds))
    learners = [np.flatnonzero(lesson.fold != fold) for fold in folds]
    forest = _grown(lesson, learners, folds, stretched=True)
    losses = np.zeros((len(sizes), lesson.real))
    for fold, rows in enumerate(learners):
        student = _student(lesson, forest.only(fold), rows, fold)
        trimmer = Trimmer(student.tree, lesson.data, lesson.directions)
        held_out = np.flatnonzero(lesson.fold[: lesson.real] == fold)
        leaf, target = student.tree.leaves(lesson.data, held_out), lesson.target[held_out]
        unpooled = student.estimate(student.observed, student.real_rows)
        for place, size in enumerate(sizes):
            holders, estimate = trimmer.holders(trimmer.strongest(size)), unpooled
            if labels == 2:
                risks = trimmer.in_order(unpooled[:, 1], holders)
                estimate = np.column_stack([1 - risks, risks])
            given = estimate[holders[leaf], target.astype(np.intp) if labels else 0]
            losses[place, held_out] = -np.log(given + 1e-9) if labels else (given - target) ** 2
    return losses


def _chosen_size(lesson: Lesson) -> int:
    """The fewest leaves whose cross-validated loss is close to the best."""
    if lesson.real == 1:
        return 1
    sizes = np.unique(np.geomspace(1, lesson.most_leaves, 11).round()).astype(int).tolist()
    losses = _size_losses(lesson, sizes) * lesson.weights_of(np.arange(lesson.real))
    excess = losses - losses[losses.mean(axis=1).argmin()]
    # Close means within the noise, or within a sliver of all that the tree gains.
    close = np.maximum(_CLOSE * excess.std(axis=1) / lesson.real**0.5, 0.003 * excess[0].mean())
    return int(sizes[int((excess.mean(axis=1) <= close).argmax())])


def _best_student(lesson: Lesson, size: int) -> Student:
    """Greedy growth is short-sighted, so many trees are grown and judged whole."""
    everything, teacher, labels = np.arange(lesson.taught), lesson.folds, lesson.problem.labels
    some = [everything[: _ROWS_A_RANDOM_TREE // max(labels - 1, 1)]] * _RANDOM_TREES
    forests = []
    for stretched in (True, False) if labels == 2 else (True,):
        forests.append(_grown(lesson, [everything], [teacher], stretched))
        if lesson.is_taught and size > 2 and lesson.data.features > 1:
            forests.append(_grown(lesson, some, [teacher] * len(some), stretched, 0.7))
    drafts = []
    for forest in forests:
        for tree in np.flatnonzero(forest.parent < 0).tolist():
            student = _student(lesson, forest.only(tree), everything, teacher)
            trimmer = Trimmer(student.tree, lesson.data, lesson.directions)
            drafts.append(_Draft(student, trimmer, trimmer.strongest(size)))
    if labels == 2:
        drafts = [each.improved() for each in sorted(drafts, key=_Draft.merit)[-_FINALISTS:]]
    best = max(drafts, key=_Draft.merit)
    return best.student.cut(best.choice)


@dataclass(frozen=True)
class _Draft:
    student: Student
    trimmer: Trimmer
    choice: Bools

    def merit(self) -> float:
        """If the teacher is right: the AUC for two labels, and otherwise the variance explained."""
        prior, weight = self.student.prior, self.student.weight
        if prior.shape[1] == 2:
            return self.trimmer.separation(self.choice, prior[:, 1], weight)
        leaf = self.student.tree.survivors(self.choice) & ~self.choice
        return float(weight[leaf] @ ((prior[leaf] - prior[0]) ** 2).sum(axis=1))

    def improved(self) -> "_Draft":
        risks, weight = self.student.prior[:, 1], self.student.weight
        return replace(self, choice=self.trimmer.exchanged(self.choice, risks, weight))


def _least_real_rows(lesson: Lesson) -> int:
    return lesson.problem.settings.min_leaf_rows or min(max(lesson.real // 25, 1), 5)


def _grown(
    lesson: Lesson,
    row_sets: Sequence[Ints],
    teachers: list[int],
    stretched: bool,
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
            # Stretching makes differences among very low or very high risks count for more.
            target = np.arcsin(np.sqrt(taught[:, -1])) if labels and stretched else taught[:, -1]
            sample, criterion = (
                replace(sample, target=target),
                SquaredError(lesson.weights is not None),
            )
    share = max(_least_real_rows(lesson) / lesson.real, min(0.004, 200 / len(lesson.rows)))
    least = copies * max(int(share * len(row_sets[0])), 1)
    depth = min(lesson.problem.max_depth, _MOST_DEPTH)
    limits = Limits(
        depth, 2 * lesson.most_leaves, least, lesson.directions, feature_share=feature_share
    )
    return grow(lesson.data, criterion, sample, limits)


def _student(lesson: Lesson, tree: Forest, rows: Ints, teacher: int) -> Student:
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
    prior, prior_rows = np.tile(observed[0], (nodes, 1)), 1
    if lesson.teachers is not None:
        sums = sum_rows_by(leaf, lesson.teachers[teacher, rows] * weights[:, None], nodes)
        prior, prior_rows = tree.totals(sums) / weight[:, None], _TEACHER_ROWS
    enough = real_rows >= _least_real_rows(lesson)
    return Student(tree, real_rows, observed, weight, prior, prior_rows).cut(
        enough[tree.left] & enough[tree.left + 1]
    )
