"""A scorecard's part in a decision."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from whytree.decide.decider import Decider, Explained, Recourses
from whytree.decide.scorecard.reasons import Reasoner, level_reasons, unstated_reasons
from whytree.decide.scorecard.recourse import Recourse
from whytree.model.points import Points
from whytree.model.routing import Values
from whytree.model.scale import risks_of
from whytree.model.types import Floats, Ints
from whytree.model.worst_cases import UNJUDGED_RISK


class ScorecardDecider(Decider):
    @cached_property
    def points(self) -> Points:
        return Points(self.router)

    @cached_property
    def reasoner(self) -> Reasoner:
        return Reasoner(self.points, self.rules, self.model.score_limits[1])

    @cached_property
    def _recourse(self) -> Recourse:
        return Recourse(self.reasoner, self.are_approved)

    def prepare(self) -> None:
        super().prepare()
        _ = self._recourse

    def stops(self, cells: Ints) -> Ints:
        return self.points.stops(cells)

    def worst_risks(self, cells: Ints, stop: Ints) -> Floats:
        stops = self.model.stops
        worst_stop = self.points.assured_scores(cells) - stops.scores.start
        risks = stops.values[:, 1].take(worst_stop, mode="clip")
        return np.where(stops.is_scored[stop], risks, UNJUDGED_RISK)

    def estimates(self, cells: Ints) -> Floats:
        stops, scale = self.model.stops, self.model.scale
        assert scale is not None
        stop = self.stops(cells)
        shares, unscored = stops.values[stop], np.flatnonzero(~stops.is_scored[stop])
        risks = risks_of(scale.log_odds(self.points.expected_scores(cells[:, unscored])))
        shares[unscored] = np.column_stack([1 - risks, risks])
        return shares

    def can_approve(self) -> bool:
        return self.reasoner.can_approve

    def _possible_reasons(self) -> list[int]:
        return self.reasoner.possible()

    def _explain_adverse(
        self, values: Values, cells: Ints, rows: Ints, recourse: Recourses | None
    ) -> Iterator[Explained]:
        cells = cells.take(rows, axis=1)
        if recourse is not None:
            offers = self._recourse.offers(values.take(rows), cells)
            recourse.update(zip(rows.tolist(), offers, strict=True))
        yield rows, self.reasoner.explain(cells)

    def _explain_unstated(self, cells: Ints, rows: Ints) -> Iterator[Explained]:
        yield rows, unstated_reasons(self.points, cells.take(rows, axis=1))

    def _explain_unjudged(self, cells: Ints, stop: Ints) -> Ints:
        return level_reasons(cells, self.points.is_unjudged[cells])
