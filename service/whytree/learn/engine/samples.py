"""The rows that trees are grown on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whytree.model.types import Floats, Ints, Targets


@dataclass(frozen=True)
class Sample:
    """Rows, each with the node it sits in. A row may come once for each tree."""

    rows: Ints | slice  # a slice lets passes over whole columns skip the gather
    node: Ints
    target: Targets
    weights: Floats | None = None

    @classmethod
    def whole(cls, target: Targets, weights: Floats | None = None) -> Sample:
        return cls(slice(0, len(target)), np.zeros(len(target), np.intp), target, weights)

    @classmethod
    def for_trees(cls, row_sets: Sequence[Ints], target: Targets, weights: Floats | None) -> Sample:
        """One tree for each set of rows."""
        rows = np.concatenate(row_sets)
        tree = np.repeat(np.arange(len(row_sets)), [len(each) for each in row_sets])
        return cls(rows, tree, target[rows], None if weights is None else weights[rows])

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def row_numbers(self) -> Ints:
        if isinstance(self.rows, slice):
            return np.arange(self.rows.start, self.rows.stop)
        return self.rows

    def take(self, at: Ints | slice) -> Sample:
        rows: Ints | slice
        if not isinstance(self.rows, slice):
            rows = self.rows[at]
        elif isinstance(at, slice):
            rows = slice(self.rows.start + at.start, min(self.rows.start + at.stop, self.rows.stop))
        else:
            rows = at + self.rows.start
        weights = None if self.weights is None else self.weights[at]
        return Sample(rows, self.node[at], self.target[at], weights)

    def moved(self, node: Ints) -> Sample:
        return Sample(self.rows, node, self.target, self.weights)

    def pieces(self, size: int) -> list[Sample]:
        return [self.take(slice(start, start + size)) for start in range(0, len(self), size)]

    @staticmethod
    def joined(samples: list[Sample]) -> Sample:
        if len(samples) == 1:
            return samples[0]
        weights = [sample.weights for sample in samples if sample.weights is not None]
        return Sample(
            np.concatenate([sample.row_numbers for sample in samples]),
            np.concatenate([sample.node for sample in samples]),
            np.concatenate([sample.target for sample in samples]),
            np.concatenate(weights) if weights else None,
        )
