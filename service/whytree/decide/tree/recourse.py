"""The smallest changes that would be approved."""

from collections.abc import Callable
from functools import cache
from itertools import compress

import numpy as np

from whytree.decide.offers import MOST_OFFERS, Amounts, Changes, spread_of, written
from whytree.decide.tree.approvals import Approvals
from whytree.decide.tree.reasons import Fixes
from whytree.model.features import Feature
from whytree.model.levels import AMOUNT, LevelSet
from whytree.model.routing import Values
from whytree.model.types import Bools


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
            self._spread[place] = spread_of(feature, model.training.bins.get(feature.name))
            ends = cache(Amounts(feature, self._spread[place]).ends)
            bounds = boxes.low[:, place].tolist(), boxes.high[:, place].tolist()
            offered = np.array(list(map(ends, *bounds, strict=True))).reshape(-1, 2)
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
                    changes[feature.name] = written(
                        feature, amount.item(at, place), level.item(at, place)
                    )
                offers[applicant].append(changes)
        return offers


def _worst_in_order(feature: Feature, levels: LevelSet) -> int:
    """The code of the box's category that is the least step up, if the feature has an order."""
    return max((code for code in feature.ordered_codes if code in levels), default=AMOUNT)
