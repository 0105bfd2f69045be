"""The transfer set of `method=auto`: coarse rows, and a teacher's predictions for them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whytree.evaluate.folds import stratified_folds
from whytree.learn.distill.coarse import Coarsening
from whytree.learn.distill.directions import infer_directions
from whytree.learn.distill.teacher import MOST_LABELS, boost, scarcity
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.problem import Problem
from whytree.model.features import Column
from whytree.model.types import Bools, Floats, Ints, Targets

DEFAULT_LEAVES = 32
_MOST_ROWS = 80_000
_MOST_ROWS_OF_ALL_LABELS = 120_000  # with over two labels, each has trees of its own
_FILLED_ROWS = 5000, 12_000  # a file is filled up to four times its size, within these
_SWAP_SHARE = 0.3


@dataclass(frozen=True)
class TransferSet:
    """`data` holds the real rows, then invented ones, then the `unseen` rows without a target.

    A small file is filled up with invented rows: real ones with some values swapped for another
    row's. Only the teacher labels them, and only the tree's shape is learned from them.
    """

    problem: Problem
    rows: Ints  # of the problem, to learn from
    sampled_rows: Ints  # those of them that are the real rows of `data`
    unseen: Ints  # of the problem, to judge the baselines on
    most_leaves: int
    plain_tree: NodeArrays  # the textbook tree of that size
    coarsening: Coarsening
    data: Binned
    real: int  # how many rows of `data` are real
    labelled: int  # how many are real or invented
    target: Targets  # of the real rows
    weights: Floats | None  # of the labelled rows
    directions: Ints  # as declared, or where the trend is clear
    is_free: Bools  # the features that may go both ways
    folds: int
    fold: Ints  # an invented row is in the fold of the row that it was made from
    # (folds + 1, rows, outputs): each fold's teacher, which is blind to it, then their mean
    teachers: Floats | None

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]


def fair_sample(problem: Problem, rows: Ints) -> Ints:
    """Enough of them to find a small model's shape. Rows come shuffled, so the first will do."""
    return rows[: int(_MOST_ROWS * scarcity(problem.target[rows], problem.labels))]


def transfer_set(problem: Problem, rows: Ints, unseen: Ints) -> TransferSet:
    labels, settings, features = problem.labels, problem.settings, problem.data.features
    most_leaves = settings.max_leaves or DEFAULT_LEAVES
    outputs = labels if 2 < labels <= MOST_LABELS else 1
    guiding = fair_sample(problem, rows)
    sampled = guiding if outputs == 1 else guiding[: _MOST_ROWS_OF_ALL_LABELS // outputs]
    least = settings.min_leaf_rows or max(len(guiding) // 200, 1)
    limits = Limits(problem.max_depth, most_leaves, least)
    plain_tree = grow(problem.data, problem.criterion, problem.sample([guiding]), limits)
    real, target = len(sampled), problem.target[sampled]
    has_teacher = labels <= MOST_LABELS and real > 1
    filled = int(np.clip(4 * real, *_FILLED_ROWS)) // outputs
    labelled = max(real, filled) if has_teacher else real
    made_from = np.arange(labelled) % real
    coarsening = Coarsening(
        [problem.data.column(at, sampled) for at in range(features)], plain_tree
    )
    data = Binned(coarsening.apply(_columns(problem, sampled, made_from, unseen)))

    directions = _directions(problem, data, sampled)
    is_free = np.full(features, not problem.is_decision)
    is_free[[place for place, sign in problem.directions.items() if not sign]] = True
    folds = min(4 if real < 10_000 else 3, real)
    fold = stratified_folds(target, folds)
    weights = None if problem.weights is None else problem.weights[sampled]
    teachers = None
    if has_teacher:
        by_fold = boost(data, target, weights, labels, fold, directions)
        teachers = np.concatenate([by_fold, by_fold.mean(axis=0, keepdims=True)])
    weights = None if weights is None else weights[made_from]
    return TransferSet(
        problem, rows, sampled, unseen, most_leaves, plain_tree, coarsening, data, real, labelled,
        target, weights, directions, is_free, folds, fold[made_from], teachers,
    )  # fmt: skip


def _columns(problem: Problem, sampled: Ints, made_from: Ints, unseen: Ints) -> Iterator[Column]:
    """One at a time, as only their coarse forms are kept."""
    random, count = np.random.default_rng(0), len(made_from)
    is_invented = np.arange(count) >= len(sampled)
    for place in range(problem.data.features):
        is_swapped = is_invented & (random.random(count) < _SWAP_SHARE)
        source = np.where(is_swapped, random.integers(len(sampled), size=count), made_from)
        yield problem.data.column(place, np.append(sampled[source], unseen))


def _directions(problem: Problem, data: Binned, sampled: Ints) -> Ints:
    if not problem.is_decision:
        return problem.direction_array()
    columns = [data.column(place, slice(len(sampled))) for place in range(data.features)]
    directions = infer_directions(columns, problem.target[sampled], problem.weights_of(sampled))
    directions[list(problem.directions)] = list(problem.directions.values())
    return directions
