"""A scorecard on some of a problem's rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from whytree.learn.orders import as_read
from whytree.learn.problem import Problem
from whytree.learn.scorecard.bins import Characteristic
from whytree.learn.scorecard.counting import Rows, Scorecard, counted
from whytree.learn.scorecard.search import CardSearch
from whytree.learn.scorecard.thresholds import placed
from whytree.model.types import Floats, Ints

_MOST_LONG_DECLINES = 0.01
_MOST_TRIES = 4


@dataclass(frozen=True)
class CardFit:
    """It answers as a tree's `Fit` does."""

    scorecard: Scorecard
    directions: Ints

    @cached_property
    def estimate(self) -> Floats:
        """By stop."""
        risks = self.scorecard.scale.risks(np.array(self.scorecard.scores))
        return np.column_stack([1 - risks, risks])

    @property
    def reached(self) -> tuple[Ints, Floats]:
        """The stops of its own rows, and their weight by label."""
        by_score = self.scorecard.by_score
        return np.array([each.stop for each in by_score]), np.array([e.counts for e in by_score])

    def stops(self, problem: Problem, rows: Ints) -> Ints:
        card, points = self.scorecard.card, np.concatenate(self.scorecard.points)
        scores = _rows_of(problem, card, rows).bins(card).totals(points.astype(float))
        return scores.astype(np.intp) - self.scorecard.scores.start


def fit_scorecard(
    problem: Problem, rows: Ints, share_of_long_declines: Callable[[CardFit], float]
) -> CardFit:
    """Where many declines would list over four reasons, a card with fewer features is tried."""
    search, tried = CardSearch(problem, rows), list[tuple[float, CardFit]]()
    for card in islice(search.cards(), _MOST_TRIES):
        card = placed(card, _rows_of(problem, card, search.rows), problem.settings.thresholds)
        fit = CardFit(
            counted(card, _rows_of(problem, card, rows), problem.scale), search.directions
        )
        tried.append((share_of_long_declines(fit), fit))
        if tried[-1][0] <= _MOST_LONG_DECLINES:
            return fit
    return min(tried, key=lambda each: each[0])[1]


def _rows_of(problem: Problem, card: Sequence[Characteristic], rows: Ints) -> Rows:
    wanted = {one.feature.name for one in card}
    columns = {
        feature.name: as_read(feature, problem.data.column(place, rows))
        for place, feature in enumerate(problem.features)
        if feature.name in wanted
    }
    return Rows(columns, problem.target[rows], problem.weights_of(rows))
