"""`method=auto`: the small tree that best imitates a boosted teacher. See docs/methods.md."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.learn.lesson import Lesson
from whytree.learn.monotone import made_monotone
from whytree.learn.problem import Fit
from whytree.learn.pruning import pruning_alphas
from whytree.learn.refitting import refitted
from whytree.learn.students import Student, examined, grow_students
from whytree.learn.thresholds import with_thresholds
from whytree.learn.trimming import Trimmer
from whytree.tree.types import Bools, Floats

MOST_LEAVES = 256
_RANDOM_TREES = 7
_ROWS_A_RANDOM_TREE = 10_000
_FINALISTS = 3
_MOST_LEAVES_TO_EXCHANGE = 48  # the cost grows with the square of the size
_CLOSE, _CLOSE_FOR_ONE_LEAF = 0.25, 1.0  # standard errors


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
    forest = grow_students(lesson, learners, folds, stretched=True)
    losses = np.zeros((len(sizes), lesson.real))
    for fold, rows in enumerate(learners):
        student = examined(lesson, forest.only(fold), rows, fold)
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
    # Questions that only chance supports would give false reasons, so one leaf gets more room.
    errors = np.where(np.equal(sizes, 1), _CLOSE_FOR_ONE_LEAF, _CLOSE)
    # Close means within the noise, or within a sliver of all that the tree gains.
    close = np.maximum(errors * excess.std(axis=1) / lesson.real**0.5, 0.003 * excess[0].mean())
    return int(sizes[int((excess.mean(axis=1) <= close).argmax())])


def _best_student(lesson: Lesson, size: int) -> Student:
    """Greedy growth is short-sighted, so many trees are grown and judged whole."""
    everything, teacher, labels = np.arange(lesson.taught), lesson.folds, lesson.problem.labels
    some = [everything[: _ROWS_A_RANDOM_TREE // max(labels - 1, 1)]] * _RANDOM_TREES
    forests = []
    for stretched in (True, False) if labels == 2 else (True,):
        forests.append(grow_students(lesson, [everything], [teacher], stretched))
        if lesson.is_taught and size > 2 and lesson.data.features > 1:
            forests.append(grow_students(lesson, some, [teacher] * len(some), stretched, 0.7))
    drafts = []
    for forest in forests:
        for tree in np.flatnonzero(forest.parent < 0).tolist():
            student = examined(lesson, forest.only(tree), everything, teacher)
            trimmer = Trimmer(student.tree, lesson.data, lesson.directions)
            drafts.append(_Draft(student, trimmer, trimmer.strongest(size)))
    if labels == 2 and size <= _MOST_LEAVES_TO_EXCHANGE:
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
