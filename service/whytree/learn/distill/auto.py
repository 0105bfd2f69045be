"""`method=auto`: the small tree that best imitates a boosted teacher. See docs/methods.md."""

from collections.abc import Callable

import numpy as np

from whytree.learn.distill.candidates import CandidateTree, as_candidate, grow_candidates
from whytree.learn.distill.ordered_search import OrderedSearch
from whytree.learn.distill.transfer import TransferSet
from whytree.learn.problem import Fit
from whytree.learn.refine.estimates import settled
from whytree.learn.refine.pruning import pruning_alphas, strongest_splits
from whytree.learn.refine.refitting import refitted
from whytree.learn.refine.rounding import rounded
from whytree.model.arrays import sum_by
from whytree.model.types import Floats, Ints

_RANDOM_TREES = 7
_ROWS_A_RANDOM_TREE = 10_000
_ROWS_TO_SHAPE_A_TREE = 16_000  # a teacher's predictions have no noise, so more add little
_MOST_SEARCHED_FEATURES = 48
# In standard errors of the cross-validated loss.
_CLOSE, _CLOSE_FOR_FEWER_REASONS, _CLOSE_FOR_ONE_LEAF = 0.25, 2.0, 1.5
_MOST_LONG_DECLINES = 0.03


def fit_auto(transfer: TransferSet, share_of_long_declines: Callable[[Fit], float]) -> Fit:
    """Where many declines would list over four reasons, a smaller tree is tried."""
    search = None
    if transfer.problem.labels == 2 and transfer.teachers is not None:
        search = OrderedSearch(transfer, _searched_features(transfer))
    tried: list[tuple[float, Fit]] = []
    for size in sizes_worth_trying(transfer):
        if search:
            tree, directions = search.best(size)
            candidate = as_candidate(transfer, tree, np.arange(transfer.labelled), transfer.folds)
        else:
            candidate, directions = _best_candidate(transfer, size), transfer.directions
        fit = _on_real_rows(transfer, candidate, directions)
        tried.append((share_of_long_declines(fit), fit))
        if tried[-1][0] <= _MOST_LONG_DECLINES:
            break
    return min(tried, key=lambda each: each[0])[1]


def _on_real_rows(transfer: TransferSet, candidate: CandidateTree, directions: Ints) -> Fit:
    problem, settings = transfer.problem, transfer.problem.settings
    tree = transfer.coarsening.restore(candidate.tree, problem.data.level_slots)
    if settings.thresholds == "round":
        tree = rounded(tree, candidate.estimate, directions, transfer)
    unpruned = refitted(tree, problem, transfer.rows)
    keep = unpruned.is_split
    if settings.ccp_alpha:
        keep = pruning_alphas(unpruned) > settings.ccp_alpha
    prior = candidate.prior.of(unpruned.survivors(keep))
    tree, estimate = settled(unpruned.cut(keep), prior, problem, transfer.rows, directions)
    return Fit(tree, estimate, directions, unpruned)


def _size_losses(transfer: TransferSet, sizes: list[int]) -> Floats:
    """(sizes, real rows): each row's log loss or squared error in a tree that did not see it."""
    labels, folds = transfer.problem.labels, list(range(transfer.folds))
    learners = [np.flatnonzero(transfer.fold != fold) for fold in folds]
    trees = grow_candidates(transfer, [rows[:_ROWS_TO_SHAPE_A_TREE] for rows in learners], folds)
    losses = np.zeros((len(sizes), transfer.real))
    for fold, rows in enumerate(learners):
        candidate = as_candidate(transfer, trees.only(fold), rows, fold)
        held_out = np.flatnonzero(transfer.fold[: transfer.real] == fold)
        leaf, target = candidate.tree.leaves(transfer.data, held_out), transfer.target[held_out]
        estimate, by_strength = candidate.estimate, strongest_splits(candidate.tree)
        for place, size in enumerate(sizes):
            holder = candidate.tree.holders(by_strength[: size - 1])[leaf]
            given = estimate[holder, target.astype(np.intp) if labels else 0]
            losses[place, held_out] = -np.log(given + 1e-9) if labels else (given - target) ** 2
    return losses


def sizes_worth_trying(transfer: TransferSet) -> list[int]:
    """The fewest leaves whose loss is close to the best; then smaller sizes, if fairly close."""
    if transfer.real == 1:
        return [1]
    sizes = np.unique(np.geomspace(1, transfer.most_leaves, 11).round()).astype(int)
    losses = _size_losses(transfer, sizes.tolist()) * transfer.weights_of(np.arange(transfer.real))
    excess = losses - losses[losses.mean(axis=1).argmin()]
    standard_error = excess.std(axis=1) / transfer.real**0.5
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


def _overgrown_candidates(transfer: TransferSet, with_random_trees: bool) -> list[CandidateTree]:
    everything, teacher = np.arange(transfer.labelled), transfer.folds
    grown = [grow_candidates(transfer, [everything], [teacher])]
    if with_random_trees:
        rows = _ROWS_A_RANDOM_TREE // max(transfer.problem.labels - 1, 1)
        some = [everything[:rows]] * _RANDOM_TREES
        grown.append(grow_candidates(transfer, some, [teacher] * len(some), 0.7))
    return [
        as_candidate(transfer, trees.only(tree), everything, teacher)
        for trees in grown
        for tree in np.flatnonzero(trees.parent < 0).tolist()
    ]


def _searched_features(transfer: TransferSet) -> Ints:
    """In a wide table, those that gain most in freely grown trees."""
    count = transfer.data.features
    gains = np.zeros(count)
    if count > _MOST_SEARCHED_FEATURES:
        for tree in (candidate.tree for candidate in _overgrown_candidates(transfer, True)):
            gains += sum_by(tree.feature, tree.is_split * tree.gain / tree.weight[0], count)
    return np.sort(np.argsort(-gains, kind="stable")[:_MOST_SEARCHED_FEATURES])


def _best_candidate(transfer: TransferSet, size: int) -> CandidateTree:
    """Greedy growth is short-sighted, so many trees are grown, pruned and judged whole."""
    with_random_trees = transfer.teachers is not None and size > 2 and transfer.data.features > 1
    pruned = []
    for candidate in _overgrown_candidates(transfer, with_random_trees):
        kept = strongest_splits(candidate.tree)[: size - 1]
        pruned.append(candidate.cut(np.isin(np.arange(len(candidate.tree)), kept)))
    return max(pruned, key=_variance_explained)


def _variance_explained(candidate: CandidateTree) -> float:
    """If the teacher is right."""
    leaves, means = ~candidate.tree.is_split, candidate.prior.mean
    return float(candidate.weight[leaves] @ ((means[leaves] - means[0]) ** 2).sum(axis=1))
