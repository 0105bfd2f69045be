"""A scorecard's recourse: few features, each changed no further than an approval needs.

Say that an applicant is 25 points short, and these moves are open to them:

    debt    to 39: +10    to 29: +22
    late    to 1:  +8     to 0:  +20
    years   to 5:  +4

No one feature is enough, but {debt, late} and {debt, years} are. Each starts from its furthest
moves, and eases them while the points allow. The first has 17 to spare, so it becomes debt 29 and
late 1, or debt 39 and late 0, whichever spares the applicant the larger change.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from whytree.decide.offers import MOST_OFFERS, Amounts, Changes, spread_of, written
from whytree.decide.rules import NO_RULE
from whytree.decide.scorecard.reasons import Reasoner
from whytree.model.levels import AMOUNT
from whytree.model.routing import Values
from whytree.model.types import Bools, Ints

_MOST_TRIED = 6  # sets of several features


class _Move(NamedTuple):
    place: int
    gain: int
    amount: float
    level: int


class Recourse:
    def __init__(self, reasoner: Reasoner, are_approved: Callable[[Values], Bools]) -> None:
        self.reasoner, self.points, self.are_approved = reasoner, reasoner.points, are_approved
        self.router, rules = reasoner.points.router, reasoner.rules
        model, features = self.router.model, self.router.features
        rulings = np.array([rules.fired, rules.referred, rules.undecided])
        self._is_stopped = (rulings != NO_RULE).any(axis=0)
        self._spread = [spread_of(each, model.training.bins.get(each.name)) for each in features]
        self._moves = cache(self._moves_from)

    def _moves_from(self, cell: int) -> list[_Move]:
        """The nearest value for each gain, from the least gain up."""
        router, assured = self.router, self.points.assured
        place = router.cell_feature.item(cell)
        feature = router.features[place]
        if router.model.wording(feature.name).fixed:
            return []
        is_open = self.reasoner.is_real & ~self._is_stopped & (router.cell_feature == place)
        if not self._is_stopped[cell]:
            is_open &= assured > assured[cell]
        by_gain: dict[int, _Move] = {}
        for target in sorted(np.flatnonzero(is_open).tolist(), key=lambda at: abs(at - cell)):
            if value := self._value_in(target, cell):
                gain = int(assured[target] - assured[cell])
                by_gain.setdefault(gain, _Move(place, gain, *value))
        return [by_gain[gain] for gain in sorted(by_gain)]

    def _value_in(self, target: int, cell: int) -> tuple[float, int] | None:
        """An amount and a level code for someone now in `cell`, if there is one to offer."""
        router, earned = self.router, self.points.earned
        place = router.cell_feature.item(cell)
        feature = router.features[place]
        if feature.type == "category":
            order, (now, then) = feature.ordered_codes, router.cell_code[[cell, target]].tolist()
            moves_up = now in order and then in order and then < now
            return (math.nan, then) if moves_up else None
        if (step := target - router.first_amount[place]) < 0:
            return None
        bounds = [-math.inf, *router.cuts[place].tolist(), math.inf]
        low_end, high_end = Amounts(feature, self._spread[place]).ends(*bounds[step : step + 2])
        if math.isnan(router.cell_low[cell]):  # in place of a level, the end that asks least
            is_from_below = step > 0 and earned[target - 1] <= earned[target]
        else:
            is_from_below = cell < target
        amount = low_end if is_from_below else high_end
        return None if math.isnan(amount) else (amount, AMOUNT)

    def offers(self, values: Values, cells: Ints) -> list[list[Changes]]:
        """For each applicant, up to three. Each was scored again, and approved."""
        short_by = self.reasoner.passing - self.points.assured_scores(cells)
        applicants = zip(
            cells.T.tolist(), values.amounts.T.tolist(), short_by.tolist(), strict=True
        )
        plans = [(row, plan) for row, own in enumerate(applicants) for plan in self._plans(*own)]
        offers: list[list[Changes]] = [[] for _ in short_by]
        if not plans:
            return offers
        then, features = values.take(np.array([row for row, _ in plans])), self.router.features
        for at, (_, plan) in enumerate(plans):
            for place, _, amount, level in plan:
                then.amounts[place, at], then.levels[place, at] = amount, level
        for (row, plan), is_approved in zip(plans, self.are_approved(then).tolist(), strict=True):
            if is_approved:
                offers[row].append(
                    {
                        features[place].name: written(features[place], amount, level)
                        for place, _, amount, level in sorted(plan)
                    }
                )
        return offers

    def _plans(self, cells: list[int], amounts: list[float], short_by: int) -> list[list[_Move]]:
        ladders = list(map(self._moves, cells))
        is_stopped = self._is_stopped[cells].tolist()
        needed = [ladder for ladder, stopped in zip(ladders, is_stopped, strict=True) if stopped]
        if not all(needed):
            return []
        free = [
            each for each, stopped in zip(ladders, is_stopped, strict=True) if each and not stopped
        ]
        free.sort(key=lambda ladder: -ladder[-1].gain)
        still_short = short_by - sum(ladder[-1].gain for ladder in needed)

        def size(move: _Move) -> float:
            """A new category, or an amount in place of a blank, counts as one whole spread."""
            change = abs(move.amount - amounts[move.place]) / self._spread[move.place]
            return 1 if math.isnan(change) else change

        plans = [
            _eased([*needed, *(free[at] for at in fix)], short_by, size)
            for fix in _fixes([ladder[-1].gain for ladder in free], still_short)
        ]
        return sorted(plans, key=lambda plan: sum(map(size, plan)))[:MOST_OFFERS]


def _fixes(gains: list[int], short_by: int) -> list[list[int]]:
    """Sets of places in `gains`, which fall, that are enough and have none to spare.

    Every one that is enough alone is there. Larger sets come as the smaller ones run out.
    """
    if short_by <= 0:
        return [[]]
    found = [[at] for at, gain in enumerate(gains) if gain >= short_by]
    first = len(found)

    def sets(start: int, count: int, short_by: int) -> Iterator[list[int]]:
        for at in range(start, len(gains) - count + 1):
            if sum(gains[at : at + count]) < short_by:
                return
            if count == 1:
                yield [at]
            elif gains[at] < short_by:
                yield from ([at, *rest] for rest in sets(at + 1, count - 1, short_by - gains[at]))

    for count in range(2, len(gains) - first + 1):
        if len(found) >= MOST_OFFERS:
            break
        found += islice(sets(first, count, short_by), _MOST_TRIED - len(found))
    return found


def _eased(
    ladders: list[list[_Move]], short_by: int, size: Callable[[_Move], float]
) -> list[_Move]:
    """From the top of each ladder, the step down that saves most is taken while it can be."""
    rungs = [len(ladder) - 1 for ladder in ladders]
    spare = sum(ladder[-1].gain for ladder in ladders) - short_by
    while True:
        steps = [
            (size(ladder[rung]) - size(ladder[rung - 1]), -loss, at)
            for at, (ladder, rung) in enumerate(zip(ladders, rungs, strict=True))
            if rung and (loss := ladder[rung].gain - ladder[rung - 1].gain) <= spare
        ]
        if not steps or (best := max(steps))[0] < 0:
            return [ladder[rung] for ladder, rung in zip(ladders, rungs, strict=True)]
        _, change, at = best
        rungs[at] -= 1
        spare += change
