"""A scorecard's trees as flat lists, for formats that run elsewhere."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whytree.decide.reasons import NO_REASON
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.decide.wording import Reason
from whytree.export.conditions import Condition
from whytree.model.features import Feature


@dataclass(frozen=True)
class Attribute:
    """One level, or one interval of amounts. All its conditions hold."""

    conditions: list[Condition]
    points: int
    assured: int  # less, if the values are unstated
    reason: Reason | None


@dataclass(frozen=True)
class FlatTree:
    """A value that has no attribute cannot be judged."""

    feature: Feature
    best: int
    attributes: list[Attribute]


def flat_trees(decider: ScorecardDecider) -> list[FlatTree]:
    """By the features' names, which is how reasons break a tie."""
    router, best = decider.router, decider.reasoner.best
    return [
        FlatTree(router.features[at], best.item(router.first_cell[at]), _attributes(decider, at))
        for at in np.sort(decider.points.places).tolist()
    ]


def _attributes(decider: ScorecardDecider, place: int) -> list[Attribute]:
    router, points, reasons = decider.router, decider.points, decider.reasoner.reason
    feature, start = router.features[place], router.first_amount.item(place)

    def attribute(cell: int, conditions: list[Condition]) -> Attribute:
        reason = None if reasons[cell] == NO_REASON else decider.wordings[reasons.item(cell)]
        return Attribute(conditions, points.earned.item(cell), points.assured.item(cell), reason)

    found = []
    bounds = [-math.inf, *router.cuts[place].tolist(), math.inf] if feature.type == "number" else []
    for cell, (low, high) in enumerate(pairwise(bounds), start):
        lower = [Condition(feature, None, low, ())] if low > -math.inf or high == math.inf else []
        upper = [Condition(feature, high, None, ())] if high < math.inf else []
        found.append(attribute(cell, lower + upper))
    for cell in range(router.first_cell[place], start):
        if not points.is_unjudged[cell]:
            level = Condition(feature, None, None, (router.cell_code.item(cell),))
            found.append(attribute(cell, [level]))
    return found
