"""The smallest changes that would be approved."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from whytree.explain.approvals import Approvals
from whytree.explain.reasons import Fixes
from whytree.tree.features import AMOUNT, Feature
from whytree.tree.routing import Values
from whytree.tree.training import Bins
from whytree.tree.types import Bools

MOST_OFFERS = 3
Changes = dict[str, float | int | str]


class Recourse:
    """Tables of (approving leaves, inputs) say what to offer to reach each box."""

    def __init__(self, approvals: Approvals, is_approved: Callable[[Values], Bools]) -> None:
        self.approvals, self.is_approved = approvals, is_approved
        model, self.features = approvals.router.model, approvals.router.features
        assert model.policy is not None
        self._up, self._down = np.full((2, *approvals.low.shape), np.nan)
        self._level = np.full(approvals.low.shape, AMOUNT, np.int16)
        self._spread = np.ones(len(self.features))
        for place, feature in enumerate(self.features):
            wording, bins = (
                model.policy.wording.get(feature.name),
                model.training.bins.get(feature.name),
            )
            if wording and wording.fixed:
                continue
            if feature.type == "category":
                self._level[:, place] = _commonest_levels(
                    feature, bins, approvals.levels[:, place].tolist()
                )
                continue
            self._spread[place] = spread = _spread(feature, bins)
            ends = cache(
                lambda low, high, feature=feature, spread=spread: _ends(feature, spread, low, high)
            )
            bounds = zip(
                approvals.low[:, place].tolist(), approvals.high[:, place].tolist(), strict=True
            )
            self._up[:, place], self._down[:, place] = (
                np.array([ends(*pair) for pair in bounds]).reshape(-1, 2).T
            )

    def offers(self, values: Values, fixes: Fixes) -> list[list[Changes]]:
        """For each applicant, up to three. Each was scored again, and approved."""
        offers: list[list[Changes]] = [[] for _ in range(values.amounts.shape[1])]
        now = values.take(fixes.applicant)
        changed = fixes.features[:, None] & self.approvals.bits != 0
        up, down, level = self._up[fixes.leaf], self._down[fixes.leaf], self._level[fixes.leaf]
        amount = np.where(up > now.amounts.T, up, down)
        # A new category, or an amount in place of a blank, counts as one whole spread.
        size = np.abs(amount - now.amounts.T) / self._spread
        size[np.isnan(size)] = 1
        size[np.isnan(amount) & (level == AMOUNT)] = np.inf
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
                while mask:
                    place = (mask & -mask).bit_length() - 1
                    feature, mask = self.features[place], mask & mask - 1
                    if feature.type == "category":
                        changes[feature.name] = feature.levels[level.item(at, place) - 1]
                    else:
                        value = amount.item(at, place)
                        changes[feature.name] = (
                            int(value) if value % 1 == 0 and abs(value) < 2**53 else value
                        )
                offers[applicant].append(changes)
        return offers


def _spread(feature: Feature, bins: Bins | None) -> float:
    """The width of the middle of the training amounts, so that changes can be compared."""
    if bins and len(bins.edges) > 2:
        return bins.edges[-1] - bins.edges[0]
    return (feature.maximum or 0) - (feature.minimum or 0) or 1.0


def _commonest_levels(feature: Feature, bins: Bins | None, masks: list[int]) -> list[int]:
    rows = dict(enumerate(bins.rows[len(bins.edges) + 2 :], 1)) if bins else {}
    codes = sorted(range(1, len(feature.levels) + 1), key=lambda code: -rows.get(code, 0))
    return [next((code for code in codes if mask >> code + 1 & 1), AMOUNT) for mask in masks]


def _ends(feature: Feature, spread: float, low: float, high: float) -> tuple[float, float]:
    """The amounts to offer from below and from above an interval; NaN if it has none."""
    if low >= high:
        return math.nan, math.nan
    if low == -math.inf and high == math.inf:
        low = feature.minimum or 0.0
    digits = 0 if feature.whole else max(0, 2 - math.floor(math.log10(spread)))
    up = low
    if feature.whole and low > -math.inf and math.ceil(low) < high:
        up = float(math.ceil(low))
    down = up
    if high < math.inf:
        steps = (
            round(round(high, d) - 10.0**-d * (round(high, d) >= high), d)
            for d in range(digits, digits + 16)
        )
        least = (
            low if feature.minimum is None or feature.minimum >= high else max(low, feature.minimum)
        )
        down = next(
            (step for step in steps if least <= step < high), math.nextafter(high, -math.inf)
        )
    # An amount that is also a special code would be read as the code.
    codes = set(feature.special)
    up, down = (math.nan if f"{end:g}" in codes else end for end in (up, down))
    return up, down
