"""What `method=auto` learns from: coarse rows, their directions, and a teacher's view of them."""

from collections.abc import Iterator

import numpy as np

from whytree.evaluate.folds import stratified_folds
from whytree.learn.distill.coarse import Coarsening
from whytree.learn.distill.directions import infer_directions
from whytree.learn.distill.teacher import MOST_LABELS, boost, scarcity
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.problem import Problem
from whytree.model.features import Column
from whytree.model.types import Floats, Ints, Targets

DEFAULT_LEAVES = 32
_MOST_ROWS = 120_000
_FILLED_ROWS = 5000, 12_000  # a file is filled up to four times its size, within these
_SWAP_SHARE = 0.3


class Lesson:
    """`data` holds the real rows, then invented ones, then the `unseen` rows without a target.

    A small file is filled up with invented rows: real ones with some values swapped for another
    row's. Only the teacher labels them, and only the tree's shape is learned from them.
    """

    def __init__(self, problem: Problem, rows: Ints, unseen: Ints) -> None:
        self.problem, self.rows, self.unseen = problem, rows, unseen
        labels, settings = problem.labels, problem.settings
        self.most_leaves = settings.max_leaves or DEFAULT_LEAVES
        least = settings.min_leaf_rows or max(len(rows) // 200, 1)
        limits = Limits(problem.max_depth, self.most_leaves, least)
        self.plain_tree = grow(problem.data, problem.criterion, problem.sample([rows]), limits)

        outputs = labels if 2 < labels <= MOST_LABELS else 1
        rows = _sampled(rows, problem.target[rows], labels, int(_MOST_ROWS / outputs))
        self.sampled_rows = rows
        self.real, self.target = len(rows), problem.target[rows]
        self.is_taught = labels <= MOST_LABELS and self.real > 1
        filled = int(np.clip(4 * self.real, *_FILLED_ROWS)) // outputs
        self.taught = max(self.real, filled) if self.is_taught else self.real
        self.coarsening = Coarsening(
            [problem.data.column(place, rows) for place in range(problem.data.features)],
            self.plain_tree,
        )
        model_row = np.arange(self.taught) % self.real
        self.data = Binned(self.coarsening.apply(self._columns(rows, model_row)))
        self.weights = None if problem.weights is None else problem.weights[rows][model_row]
        self.directions = self._directions()  # as declared, or where the trend is clear
        self.is_free = np.full(self.data.features, not problem.is_decision)
        self.is_free[[place for place, sign in problem.directions.items() if not sign]] = True
        self.folds = min(4 if self.real < 10_000 else 3, self.real)
        self.fold = stratified_folds(self.target, self.folds)[model_row]
        # (folds + 1, rows, outputs): each fold's teacher, which is blind to it, then their mean
        self.teachers: Floats | None = None
        if self.is_taught:
            weights = None if self.weights is None else self.weights[: self.real]
            by_fold = boost(
                self.data, self.target, weights, labels, self.fold[: self.real], self.directions
            )
            self.teachers = np.concatenate([by_fold, by_fold.mean(axis=0, keepdims=True)])

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def _columns(self, rows: Ints, model_row: Ints) -> Iterator[Column]:
        """One at a time, as only their coarse forms are kept."""
        random, invented = np.random.default_rng(0), np.arange(self.taught) >= self.real
        for place in range(self.problem.data.features):
            swapped = invented & (random.random(self.taught) < _SWAP_SHARE)
            source = np.where(swapped, random.integers(self.real, size=self.taught), model_row)
            yield self.problem.data.column(place, np.append(rows[source], self.unseen))

    def _directions(self) -> Ints:
        directions, real = self.problem.direction_array(), slice(self.real)
        if self.problem.is_decision:
            columns = [self.data.column(place, real) for place in range(self.data.features)]
            directions = infer_directions(
                columns, self.target, self.weights_of(np.arange(self.real))
            )
            directions[list(self.problem.directions)] = list(self.problem.directions.values())
        return directions


def _sampled(rows: Ints, target: Targets, labels: int, most: int) -> Ints:
    """Rows come shuffled, so the first ones are a fair sample."""
    return rows[: int(most * scarcity(target, labels))]
