"""What a method is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import Criterion
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import NodeArrays
from whytree.model.features import Feature
from whytree.model.nodes import MAX_DEPTH
from whytree.model.scale import Scale
from whytree.model.training import Settings
from whytree.model.types import Floats, Ints, Targets

Progress = Callable[[str, float], None]  # a stage, and the share of the work that is done


@dataclass(frozen=True)
class Problem:
    data: Binned
    features: Sequence[Feature]
    target: Targets
    weights: Floats | None
    labels: int  # 0 for regression
    is_decision: bool
    criterion: Criterion
    settings: Settings
    directions: dict[int, int]  # declared or presumed, by feature: 1 rises, -1 falls, 0 free
    scale: Scale  # for a scorecard, be it the model or a baseline

    @property
    def max_depth(self) -> int:
        return self.settings.max_depth or MAX_DEPTH

    def direction_array(self) -> Ints:
        return np.array([self.directions.get(place, 0) for place in range(self.data.features)])

    def sample(self, row_sets: list[Ints]) -> Sample:
        if len(row_sets) == 1 and len(row_sets[0]) == self.data.rows:
            return Sample.whole(self.target, self.weights)
        return Sample.for_trees(row_sets, self.target, self.weights)

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]


@dataclass(frozen=True)
class Fit:
    """One tree. `tree.value` is what its rows showed, and `estimate` is what it predicts."""

    tree: NodeArrays
    estimate: Floats
    directions: Ints
    unpruned: NodeArrays

    @property
    def reached(self) -> tuple[Ints, Floats]:
        """The stops of its own rows, and their weight by label."""
        leaves = np.flatnonzero(~self.tree.is_split)
        return leaves, self.tree.counts[leaves]

    def stops(self, problem: Problem, rows: Ints) -> Ints:
        return self.tree.leaves(problem.data, rows)
