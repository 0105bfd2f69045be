"""The smallest changes that would be approved."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress

import numpy as np

from whytree.decide.approvals import Approvals
from whytree.decide.reasons import Fixes
from whytree.model.features import Feature, number_text
from whytree.model.levels import AMOUNT, LevelSet
from whytree.model.routing import Values
from whytree.model.training import Bins
from whytree.model.types import Bools

MOST_OFFERS = 3
Changes = dict[str, float | int | str]


class Recourse:
    """Tables of (approved boxes, inputs) say what to offer to reach each box."""

    def __init__(self, approvals: Approvals, is_approved: Callable[[Values], Bools]) -> None:
        self.approvals, self.is_approved, boxes = approvals, is_approved, approvals.boxes
        model, self.features = approvals.router.model, approvals.router.features
        self._up, self._down = np.full((2, *boxes.low.shape), np.nan)
        self._level = np.full(boxes.low.shape, AMOUNT, np.int16)
        self._spread = np.ones(len(self.features))
        self._last_ordered = np.array(
            [max(each.ordered_codes, default=0) for each in self.features]
        )
        for place, feature in enumerate(self.features):
            if model.wording(feature.name).fixed:
                continue
            if feature.type == "category":
                sets = map(LevelSet, boxes.levels[:, place].tolist())
                self._level[:, place] = [_worst_in_order(feature, each) for each in sets]
                continue
            self._spread[place] = _spread(feature, model.training.bins.get(feature.name))
            ends = cache(_Amounts(feature, self._spread[place]).ends)
            bounds = boxes.low[:, place].tolist(), boxes.high[:, place].tolist()
            offered = np.array(list(map(ends, *bounds))).reshape(-1, 2)
            self._up[:, place], self._down[:, place] = offered.T

    def offers(self, values: Values, fixes: Fixes) -> list[list[Changes]]:
        """For each applicant, up to three. Each was scored again, and approved."""
        offers: list[list[Changes]] = [[] for _ in range(values.amounts.shape[1])]
        now = values.take(fixes.applicant)
        changed = fixes.features[:, None] & self.approvals.bits != 0
        up, down, level = self._up[fixes.box], self._down[fixes.box], self._level[fixes.box]
        amount = np.where(up > now.amounts.T, up, down)
        # The codes of an order run from best to worst.
        moves_up = (level != AMOUNT) & (level < now.levels.T) & (self._last_ordered >= now.levels.T)
        # A new category, or an amount in place of a blank, counts as one whole spread.
        size = np.abs(amount - now.amounts.T) / self._spread
        size[np.isnan(size)] = 1
        size[np.isnan(amount) & ~moves_up] = np.inf
        cost = np.where(changed, size, 0).sum(axis=1)
        then = Values(
            np.where(changed, amount, now.amounts.T).T, np.where(changed, level, now.levels.T).T
        )
        usable = np.flatnonzero((cost < np.inf) & self.is_approved(then))
        usable = usable[cost[usable].argsort(kind="stable")]
        offered: set[tuple[int, int]] = set()
        for at, applicant, mask in zip(
            usable.tolist(),
            fixes.applicant[usable].tolist(),
            fixes.features[usable].tolist(),
            strict=True,
        ):
            if len(offers[applicant]) < MOST_OFFERS and (applicant, mask) not in offered:
                offered.add((applicant, mask))
                changes: Changes = {}
                for place in compress(range(len(self.features)), changed[at].tolist()):
                    feature = self.features[place]
                    changes[feature.name] = _written(
                        feature, amount.item(at, place), level.item(at, place)
                    )
                offers[applicant].append(changes)
        return offers


def _written(feature: Feature, amount: float, level: int) -> float | int | str:
    """As the training file would have it."""
    if feature.type == "category":
        return feature.level(level)
    for band in feature.bands:
        if band.value == amount:
            return band.text
    return int(amount) if amount % 1 == 0 and abs(amount) < 2**53 else amount


def _spread(feature: Feature, bins: Bins | None) -> float:
    """The width of the middle of the training amounts, so that changes can be compared."""
    if bins and len(bins.edges) > 2:
        return bins.edges[-1] - bins.edges[0]
    return (feature.maximum or 0) - (feature.minimum or 0) or 1.0


def _worst_in_order(feature: Feature, levels: LevelSet) -> int:
    """The code of the box's category that is the least step up, if the feature has an order."""
    return max((code for code in feature.ordered_codes if code in levels), default=AMOUNT)


class _Amounts:
    """The amounts that one feature may be offered."""

    def __init__(self, feature: Feature, spread: float) -> None:
        self.feature = feature
        self.digits = 0 if feature.whole else max(0, 2 - math.floor(math.log10(spread)))

    def ends(self, low: float, high: float) -> tuple[float, float]:
        """Those to offer from below and from above an interval; NaN if it has none."""
        feature = self.feature
        if feature.values:
            inside = [value for value in feature.values if low <= value < high] or [math.nan]
            return inside[0], inside[-1] if high < math.inf else inside[0]
        if low == -math.inf and high == math.inf:
            low = feature.minimum or 0.0
        least = low
        if feature.minimum is not None and feature.minimum < high:
            least = max(low, feature.minimum)
        up = low if low == -math.inf else self._first_real(self._rising(low), low, high)
        down = up if high == math.inf else self._first_real(self._falling(high), least, high)
        return up, down

    def _first_real(self, amounts: Iterator[float], low: float, high: float) -> float:
        """An amount that is also a special code would be read as the code."""
        special = self.feature.special
        real = (each for each in amounts if low <= each < high and number_text(each) not in special)
        return next(real, math.nan)

    def _rising(self, low: float) -> Iterator[float]:
        if not self.feature.whole and float(f"{low:.12g}") == low:  # else nobody could write it
            yield low
        for digits in range(self.digits, self.digits + 16):
            nearest = round(low, digits)
            yield from self._steps(nearest, 1, digits)
        yield low

    def _falling(self, high: float) -> Iterator[float]:
        for digits in range(self.digits, self.digits + 16):
            yield from self._steps(round(high, digits), -1, digits)
        yield math.nextafter(high, -math.inf)

    def _steps(self, start: float, way: int, digits: int) -> Iterator[float]:
        """Enough of them to get past every special code."""
        for step in range(len(self.feature.special) + 2):
            yield round(start + way * step * 10.0**-digits, digits)
