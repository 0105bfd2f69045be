"""Choosing the few steps that best imitate the teacher.

Each feature's cells are laid in a row from the best to the worst: amounts in the order of their
direction, and levels wherever their effect falls among them. A *step* adds risk from some place in
that row on. So with steps that are all positive, every direction holds:

    debt       under 20    blank    20 to 40    over 40
    step 1        0          1         1           1
    step 2        0          0         0           1

Steps are added one at a time, each the one that gains most given those already in.
"""

from dataclasses import dataclass

import numpy as np

from whytree.learn.refine.monotone import pooled_chain
from whytree.learn.scorecard.cells import Quadratic, Span
from whytree.model.types import Bools, Floats, Ints

_LEAST_GAIN = 1e-3  # twice the log-likelihood


@dataclass(frozen=True)
class StepLimits:
    features: int
    rows: int  # between two steps
    directions: Ints  # by feature; 0 is free


def in_order(effects: Floats, weights: Floats) -> Floats:
    """The nearest effects that never fall."""
    return pooled_chain(effects, weights + 1e-9)


def direction_of(effects: Floats, weights: Floats) -> int:
    """1 if a rising curve fits a feature's amounts better than a falling one, and else -1."""
    rising, falling = (
        weights @ (each - in_order(each, weights)) ** 2 for each in (effects, -effects)
    )
    return 1 if rising <= falling else -1


def _row_of_cells(span: Span, effects: Floats, weights: Floats, direction: int) -> Ints:
    amounts = np.arange(span.amounts)[:: direction or 1]
    rank = effects.copy()
    rank[amounts] = in_order(effects[amounts], weights[amounts]) if direction else -np.inf
    cells = np.append(amounts, np.arange(span.amounts, span.size))
    return np.asarray(span.start + cells[rank[cells].argsort(kind="stable")])


class StepSearch:
    """A step is known by its place in `order`, which is all the features' rows end to end."""

    def __init__(
        self, spans: list[Span], loss: Quadratic, effects: Floats, rows: Floats, limits: StepLimits
    ) -> None:
        """`effects` are the teacher's, and `rows` counts the rows in each cell."""
        self.spans, self.limits, weights = spans, limits, loss.curvature.diagonal()
        self.order = np.concatenate(
            [
                _row_of_cells(span, effects[span.cells], weights[span.cells], direction)
                for span, direction in zip(spans, limits.directions.tolist(), strict=True)
            ]
        )
        self.feature = np.repeat(np.arange(len(spans)), [span.size for span in spans])
        self._rows = self._from_here_on(rows)
        curvature = self._from_here_on(self._from_here_on(loss.curvature).T)
        pull = self._from_here_on(loss.curvature @ effects)
        # Place 0 is a step for everyone: the constant, which is always in.
        self._means, self._mean_effect = curvature[0] / curvature[0, 0], pull[0] / curvature[0, 0]
        self._curvature = curvature - np.outer(self._means, curvature[0])
        self._pull = pull - self._means * pull[0]
        self._is_free = (limits.directions == 0)[self.feature]
        self._is_free &= np.array([span.amounts > 0 for span in spans])[self.feature]
        self._fits = np.minimum(self._rows, self._rows[0] - self._rows) >= limits.rows

    def _from_here_on(self, by_cell: Floats) -> Floats:
        """By place: the sum over the rest of its feature's row."""
        sums = np.empty(by_cell.shape)
        for span in self.spans:
            rank = self.order[span.cells].argsort()
            sums[span.cells] = (rank >= np.arange(span.size)[:, None]) @ by_cell[span.cells]
        return sums

    def growing(self, most: int) -> list[list[int]]:
        """The steps chosen, for each size from none up."""
        path: list[list[int]] = [[]]
        while len(path) <= most and (best := self._best_addition(path[-1])) is not None:
            path.append([*path[-1], best])
        return path

    def effects(self, steps: list[int]) -> Floats:
        """By cell. The first feature's carry the constant."""
        heights = np.zeros(len(self.order))
        heights[steps] = np.linalg.solve(self._curvature[np.ix_(steps, steps)], self._pull[steps])
        heights[0] = self._mean_effect - self._means @ heights
        running = np.append(0, heights.cumsum())
        starts = np.array([span.start for span in self.spans])[self.feature]
        effects = np.empty(len(heights))
        effects[self.order] = running[1:] - running[starts]
        return effects

    def runs(self, steps: list[int], feature: int) -> list[Ints]:
        """A feature's cells, counted from its own start, as the steps part them."""
        span = self.spans[feature]
        cuts = sorted(step - span.start for step in steps if self.feature[step] == feature)
        return np.split(self.order[span.cells] - span.start, cuts)

    def _best_addition(self, steps: list[int]) -> int | None:
        """Of those that leave every step's height positive."""
        beside = self._curvature[steps]
        inverse = np.linalg.inv(beside[:, steps])
        heights, overlap = inverse @ self._pull[steps], inverse @ beside
        variance = self._curvature.diagonal()
        own_variance = variance - (overlap * beside).sum(axis=0)
        height = (self._pull - heights @ beside) / np.maximum(own_variance, 1e-300)
        is_open = self._is_open(steps) & (own_variance > 1e-6 * variance)
        is_open &= (height > 0) | self._is_free
        height = np.where(is_open, height, 0)
        others = heights[:, None] - overlap * height
        is_open &= ((others > 0) | self._is_free[steps, None]).all(axis=0)
        gains = np.where(is_open, height**2 * own_variance, 0)
        # Steps that part the same rows tie, and rounding must not choose among them.
        best = int((gains >= gains.max() * (1 - 1e-9)).argmax())
        return best if gains[best] > _LEAST_GAIN else None

    def _is_open(self, steps: list[int]) -> Bools:
        is_alike = self.feature[steps, None] == self.feature
        is_too_near = is_alike & (np.abs(self._rows[steps, None] - self._rows) < self.limits.rows)
        has_room = len(set(self.feature[steps].tolist())) < self.limits.features
        return np.asarray(self._fits & ~is_too_near.any(axis=0) & (has_room | is_alike.any(axis=0)))
