"""A scorecard's scale: what its points mean as a risk."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from whytree.model.types import Floats, Frozen, Ints

MOST_QUESTIONS, MOST_FEATURES = 40, 15
WIDEST_RANGE = 5000  # of points

BaseScore = Annotated[int, Field(ge=0, le=10_000)]
BaseOdds = Annotated[float, Field(ge=0.001, le=10_000)]
PointsToDouble = Annotated[int, Field(ge=5, le=100)]


def risks_of(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


class Scale(Frozen):
    """A score of `base_score` stands for `base_odds` good to 1 adverse."""

    base_score: BaseScore
    base_odds: BaseOdds
    points_to_double: PointsToDouble = Field(description="That many more double the odds.")

    @property
    def points_a_log_odd(self) -> float:
        return self.points_to_double / math.log(2)

    def log_odds(self, scores: Ints | Floats) -> Floats:
        """Of adverse."""
        return np.asarray(
            (self.base_score - scores) / self.points_a_log_odd - math.log(self.base_odds)
        )

    def scores(self, log_odds: Floats) -> Floats:
        """Undoes `log_odds`."""
        return np.asarray(
            self.base_score - (log_odds + math.log(self.base_odds)) * self.points_a_log_odd
        )

    def risks(self, scores: Ints) -> Floats:
        """To 12 digits, so that every machine gives the same."""
        return np.array(
            [float(f"{risk:.12g}") for risk in risks_of(self.log_odds(scores)).tolist()]
        )


DEFAULT_SCALE = Scale(base_score=600, base_odds=50, points_to_double=20)
