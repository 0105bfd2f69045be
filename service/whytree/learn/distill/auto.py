"""`method=auto`: the small tree that best imitates a boosted teacher. See docs/methods.md."""

from collections.abc import Callable

import numpy as np

from whytree.learn.distill.candidates import Student, examined, grow_students
from whytree.learn.distill.ordered_search import OrderedSearch
from whytree.learn.distill.teaching import Lesson
from whytree.learn.problem import Fit
from whytree.learn.refine.estimates import settled
from whytree.learn.refine.pruning import pruning_alphas, strongest_splits
from whytree.learn.refine.refitting import refitted
from whytree.learn.refine.rounding import rounded
from whytree.model.arrays import sum_by
from whytree.model.types import Floats, Ints

_RANDOM_TREES = 7
_ROWS_A_RANDOM_TREE = 10_000
_MOST_SEARCHED_FEATURES = 48
# In standard errors of the cross-validated loss.
_CLOSE, _CLOSE_FOR_FEWER_REASONS, _CLOSE_FOR_ONE_LEAF = 0.25, 2.0, 1.5
_MOST_LONG_DECLINES = 0.03


def fit_auto(lesson: Lesson, share_of_long_declines: Callable[[Fit], float]) -> Fit:
    """Where many declines would list over four reasons, a smaller tree is tried."""
    search = None
    if lesson.problem.labels == 2 and lesson.is_taught:
        search = OrderedSearch(lesson, _searched_features(lesson))
    tried: list[tuple[float, Fit]] = []
    for size in _sizes(lesson):
        if search:
            tree, directions = search.best(size)
            student = examined(lesson, tree, np.arange(lesson.taught), lesson.folds)
        else:
            student, directions = _best_student(lesson, size), lesson.directions
        fit = _on_real_rows(lesson, student, directions)
        tried.append((share_of_long_declines(fit), fit))
        if tried[-1][0] <= _MOST_LONG_DECLINES:
            break
    return min(tried, key=lambda each: each[0])[1]


def _on_real_rows(lesson: Lesson, student: Student, directions: Ints) -> Fit:
    problem, settings = lesson.problem, lesson.problem.settings
    tree = lesson.coarsening.restore(student.tree, problem.data.level_slots)
    if settings.thresholds == "round":
        tree = rounded(tree, student.estimate, directions, lesson)
    unpruned = refitted(tree, problem, lesson.rows)
    keep = unpruned.is_split
    if settings.ccp_alpha:
        keep = pruning_alphas(unpruned) > settings.ccp_alpha
    prior = student.prior.of(unpruned.survivors(keep))
    tree, estimate = settled(unpruned.cut(keep), prior, problem, lesson.rows, directions)
    return Fit(tree, estimate, directions, unpruned)


def _size_losses(lesson: Lesson, sizes: list[int]) -> Floats:
    """(sizes, real rows): each row's log loss or squared error in a tree that did not see it."""
    labels, folds = lesson.problem.labels, list(range(lesson.folds))
    learners = [np.flatnonzero(lesson.fold != fold) for fold in folds]
    forest = grow_students(lesson, learners, folds)
    losses = np.zeros((len(sizes), lesson.real))
    for fold, rows in enumerate(learners):
        student = examined(lesson, forest.only(fold), rows, fold)
        held_out = np.flatnonzero(lesson.fold[: lesson.real] == fold)
        leaf, target = student.tree.leaves(lesson.data, held_out), lesson.target[held_out]
        estimate, by_strength = student.estimate, strongest_splits(student.tree)
        for place, size in enumerate(sizes):
            holder = student.tree.holders(by_strength[: size - 1])[leaf]
            given = estimate[holder, target.astype(np.intp) if labels else 0]
            losses[place, held_out] = -np.log(given + 1e-9) if labels else (given - target) ** 2
    return losses


def _sizes(lesson: Lesson) -> list[int]:
    """The fewest leaves whose loss is close to the best; then smaller sizes, if fairly close."""
    if lesson.real == 1:
        return [1]
    sizes = np.unique(np.geomspace(1, lesson.most_leaves, 11).round()).astype(int)
    losses = _size_losses(lesson, sizes.tolist()) * lesson.weights_of(np.arange(lesson.real))
    excess = losses - losses[losses.mean(axis=1).argmin()]
    standard_error = excess.std(axis=1) / lesson.real**0.5
    # Close means within the noise, or within a sliver of all that the tree gains.
    sliver = 0.003 * excess[0].mean()

    def are_within(standard_errors: float) -> list[int]:
        is_close = excess.mean(axis=1) <= np.maximum(standard_errors * standard_error, sliver)
        return list(map(int, sizes[is_close]))

    # Questions that only chance supports would give false reasons, so one leaf gets more room.
    if 1 in are_within(_CLOSE_FOR_ONE_LEAF):
        return [1]
    chosen = are_within(_CLOSE)[0]
    return [size for size in are_within(_CLOSE_FOR_FEWER_REASONS)[::-1] if 1 < size <= chosen]


def _overgrown_students(lesson: Lesson, with_random_trees: bool) -> list[Student]:
    everything, teacher = np.arange(lesson.taught), lesson.folds
    forests = [grow_students(lesson, [everything], [teacher])]
    if with_random_trees:
        rows = _ROWS_A_RANDOM_TREE // max(lesson.problem.labels - 1, 1)
        some = [everything[:rows]] * _RANDOM_TREES
        forests.append(grow_students(lesson, some, [teacher] * len(some), 0.7))
    return [
        examined(lesson, forest.only(tree), everything, teacher)
        for forest in forests
        for tree in np.flatnonzero(forest.parent < 0).tolist()
    ]


def _searched_features(lesson: Lesson) -> Ints:
    """In a wide table, those that gain most in freely grown trees."""
    count = lesson.data.features
    gains = np.zeros(count)
    if count > _MOST_SEARCHED_FEATURES:
        for tree in (student.tree for student in _overgrown_students(lesson, True)):
            gains += sum_by(tree.feature, tree.is_split * tree.gain / tree.weight[0], count)
    return np.sort(np.argsort(-gains, kind="stable")[:_MOST_SEARCHED_FEATURES])


def _best_student(lesson: Lesson, size: int) -> Student:
    """Greedy growth is short-sighted, so many trees are grown, pruned and judged whole."""
    with_random_trees = lesson.is_taught and size > 2 and lesson.data.features > 1
    pruned = []
    for student in _overgrown_students(lesson, with_random_trees):
        kept = strongest_splits(student.tree)[: size - 1]
        pruned.append(student.cut(np.isin(np.arange(len(student.tree)), kept)))
    return max(pruned, key=_variance_explained)


def _variance_explained(student: Student) -> float:
    """If the teacher is right."""
    leaves, means = ~student.tree.is_split, student.prior.mean
    return float(student.weight[leaves] @ ((means[leaves] - means[0]) ** 2).sum(axis=1))
