"""`method=cart`: the textbook greedy tree, exactly as the options say."""

from whytree.learn.engine.growing import Limits, grow
from whytree.learn.problem import Fit, Problem, Progress
from whytree.learn.refine.monotone import made_monotone
from whytree.learn.refine.pruning import pruned
from whytree.learn.refine.thresholds import with_thresholds
from whytree.model.nodes import MAX_LEAVES, tree_too_large
from whytree.model.types import Ints

_ROWS_TOGETHER = 200_000  # small trees share array calls; large ones would only share memory


def fit_cart(problem: Problem, row_sets: list[Ints], progress: Progress) -> list[Fit]:
    if sum(map(len, row_sets)) <= _ROWS_TOGETHER:
        return _fit_together(problem, row_sets)
    fits: list[Fit] = []
    for rows in row_sets:
        progress("validating" if fits else "fitting", 0.1 + 0.85 * len(fits) / len(row_sets))
        fits += _fit_together(problem, [rows])
    return fits


def _fit_together(problem: Problem, row_sets: list[Ints]) -> list[Fit]:
    settings, directions = problem.settings, problem.direction_array()
    least = settings.min_leaf_rows or 1
    limits = Limits(problem.max_depth, settings.max_leaves, least, directions, thorough=least > 1)
    trees = grow(problem.data, problem.criterion, problem.sample(row_sets), limits)
    fits = []
    for index in range(len(row_sets)):
        unpruned = with_thresholds(trees.only(index), problem.features, settings.thresholds)
        tree = pruned(unpruned, settings.ccp_alpha)
        if len(tree) > 2 * MAX_LEAVES:
            raise tree_too_large(f"has over {MAX_LEAVES:,} leaves")
        estimate = made_monotone(tree.value, tree, problem.data, directions)
        fits.append(Fit(tree, estimate, directions, unpruned))
    return fits
