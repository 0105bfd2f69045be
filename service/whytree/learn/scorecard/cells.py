"""Rows as numbered cells, and the sums that stand in for them while a card is sought.

Near a good fit, the log loss of any sum of effects by cell is a quadratic in those effects. Its
coefficients take one pass over the rows. After that, no step of the search reads a row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import add

import numpy as np

from whytree.model.arrays import sum_by
from whytree.model.features import Column
from whytree.model.levels import AMOUNT
from whytree.model.types import Floats, Ints
from whytree.parallel import map_threads


@dataclass(frozen=True)
class Span:
    """One feature's cells: its steps of amounts, and then its level codes."""

    start: int
    amounts: int
    size: int

    @property
    def cells(self) -> slice:
        return slice(self.start, self.start + self.size)


@dataclass(frozen=True)
class Quadratic:
    """The loss of effects `e` is `e @ curvature @ e / 2 - pull @ e`, but for a constant."""

    curvature: Floats
    pull: Floats

    def __add__(self, other: Quadratic) -> Quadratic:
        return Quadratic(self.curvature + other.curvature, self.pull + other.pull)

    def __sub__(self, other: Quadratic) -> Quadratic:
        return Quadratic(self.curvature - other.curvature, self.pull - other.pull)

    def losses(self, effects: Floats) -> Floats:
        """For each row of `effects`."""
        return np.asarray(((effects @ self.curvature / 2 - self.pull) * effects).sum(axis=-1))


class Cells:
    """`of_row` is (features, rows), and counts from each feature's own start."""

    def __init__(self, of_row: Ints, amounts: Sequence[int], sizes: Sequence[int]) -> None:
        self.of_row, self.count = of_row, sum(sizes)
        self.spans = list(map(Span, accumulate(sizes[:-1], initial=0), amounts, sizes, strict=True))

    @classmethod
    def of_coarse(
        cls, columns: Sequence[Column], steps: Sequence[int], levels: Sequence[int]
    ) -> Cells:
        of_row = np.zeros((len(columns), len(columns[0])), np.int16)
        for own, column, amounts in zip(of_row, columns, steps, strict=True):
            if column.amounts is not None:
                own[:] = np.nan_to_num(column.amounts)
            if column.levels is not None:
                np.copyto(own, amounts + column.levels, where=column.levels != AMOUNT)
        return cls(of_row, steps, list(map(add, steps, levels, strict=True)))

    def sums(self, values: Floats | None) -> Floats:
        """By cell."""
        pairs = zip(self.of_row, self.spans, strict=True)
        return np.concatenate([sum_by(own, values, span.size) for own, span in pairs])

    def totals(self, effects: Floats) -> Floats:
        """By row."""
        total = np.zeros(self.of_row.shape[1])
        for own, span in zip(self.of_row, self.spans, strict=True):
            total += effects[span.cells].take(own)
        return total

    def by_fold(self, weights: Floats, pulls: Floats, fold: Ints) -> list[Quadratic]:
        """From each row's curvature and pull."""
        folds, spans = int(fold.max()) + 1, self.spans
        curvature, pull = np.zeros((folds, self.count, self.count)), np.zeros((folds, self.count))
        widest = max(span.size for span in spans)

        def fill(first: int) -> None:
            one = spans[first]
            key = fold * one.size + self.of_row[first]
            own, shape = np.arange(one.start, one.start + one.size), (folds, one.size)
            curvature[:, own, own] = sum_by(key, weights, folds * one.size).reshape(shape)
            pull[:, own] = sum_by(key, pulls, folds * one.size).reshape(shape)
            key *= widest
            for other, cells in zip(spans[:first], self.of_row, strict=False):
                sums = sum_by(key + cells, weights, folds * one.size * widest)
                block = sums.reshape(*shape, widest)[:, :, : other.size]
                curvature[:, one.cells, other.cells] = block
                curvature[:, other.cells, one.cells] = block.transpose(0, 2, 1)

        map_threads(fill, range(len(spans))[::-1], self.of_row.size * len(spans) // 2)
        return list(map(Quadratic, curvature, pull, strict=True))
