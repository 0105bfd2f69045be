"""A scorecard's principal reasons, for many applicants at once. docs/reasons.md defines them.

Say that 600 points are approved, and an applicant with 520 lost these against each feature's best:

    feature      debt   late   income   job   years   housing
    lost          30     20      15      10      8       2
    score        550    570     585     595    603              with this and all before it mended

The first four are always listed. Here they would not bring 600, so `years` is listed too.
"""

import numpy as np

from whytree.decide.reasons import (
    KINDS,
    KNOCK_OUT,
    LEVEL,
    NO_AMOUNT,
    NO_REASON,
    TOO_HIGH,
    TOO_LOW,
    packed,
)
from whytree.decide.rules import NO_RULE, Rules
from whytree.model.points import Points
from whytree.model.policy import MOST_REASONS
from whytree.model.types import Bools, Ints


class Reasoner:
    """Tables by cell. `passing` is the lowest score that is approved."""

    def __init__(self, points: Points, rules: Rules, passing: int) -> None:
        self.points, self.rules, self.passing, router = points, rules, passing, points.router
        is_fired = rules.fired != NO_RULE
        # An approval needs a judged value that a rule stops to change, whatever its points.
        self._must_change = is_fired | (rules.is_judged & (rules.undecided != NO_RULE))
        self.is_real = _real_cells(points) & ~self._must_change
        best = np.full(len(router.features), -np.inf)
        np.maximum.at(best, router.cell_feature[self.is_real], points.earned[self.is_real])
        # A feature may have no real value, as a column of amounts that a rule wholly declines.
        unstated = router.unstated_cells & ~self._must_change
        fallback = best.copy()
        np.maximum.at(fallback, router.cell_feature[unstated], points.assured[unstated])
        self.can_approve = bool(fallback.sum() + points.for_everyone >= passing)
        own_best = best[router.cell_feature]
        can_mend = rules.is_judged & ~points.is_unjudged & np.isfinite(own_best)
        self.best = np.where(np.isfinite(own_best), own_best, points.assured).astype(np.intp)
        # A value that cannot be judged is no reason, so it is taken to be the best.
        self._earned = np.where(can_mend, points.earned, self.best)
        self._lost = self.best - self._earned
        self._can_be_listed = self._must_change | (self.can_approve & (self._lost > 0))
        rule_order = np.where(is_fired, rules.fired, rules.count)
        order = router.cell_feature, -self._lost, ~self._can_be_listed, rule_order
        self._by_rank = np.lexsort(order)
        self._rank = self._by_rank.argsort().astype(np.int32)
        self.reason = np.full(len(self._rank) + 1, NO_REASON)  # the last entry is for NO_REASON
        for cell in np.flatnonzero(self._can_be_listed).tolist():
            self.reason[cell] = self._reason_of(cell)

    def _reason_of(self, cell: int) -> int:
        """An amount is set against the nearest of the amounts that earn most."""
        router, earned = self.points.router, self.points.earned
        if self.rules.fired[cell] != NO_RULE:
            return cell * KINDS + KNOCK_OUT
        is_amount = ~np.isnan(router.cell_low)
        if not is_amount[cell]:
            return cell * KINDS + LEVEL
        is_other = self.is_real & (router.cell_feature == router.cell_feature[cell])
        better = np.flatnonzero(is_other & (earned > earned[cell]))
        if not is_amount[better].any():
            return int(better[earned[better].argmax()]) * KINDS + NO_AMOUNT
        better = better[is_amount[better]]
        best = int(better[np.lexsort((np.abs(better - cell), -earned[better]))[0]])
        return best * KINDS + TOO_LOW if best > cell else (best + 1) * KINDS + TOO_HIGH

    def explain(self, cells: Ints) -> Ints:
        """The reasons of applicants who are not approved, as (applicants, most reasons)."""
        ranked = self._by_rank.take(np.sort(self._rank.take(cells.T), axis=1).T)
        must_change, lost = self._must_change.take(ranked), self._lost.take(ranked)
        score = self._earned.take(cells).sum(axis=0) + self.points.for_everyone
        gains = lost * ~must_change
        before = score + (lost - gains).sum(axis=0) + gains.cumsum(axis=0) - gains
        is_needed = before < self.passing
        # Points that were lost are no reason for someone whom only a rule declines.
        is_needed[:MOST_REASONS] |= score < self.passing
        listed = (is_needed | must_change) & self._can_be_listed.take(ranked)
        reasons: Ints = self.reason.take(packed(ranked, listed))
        return reasons.T

    def possible(self) -> list[int]:
        """For values that training saw."""
        router, rules, points = self.points.router, self.rules, self.points
        is_known = _real_cells(points) | router.unstated_cells | self._must_change
        reasons = [
            self.reason[:-1][is_known & self._can_be_listed],
            np.flatnonzero(points.earned > points.assured) * KINDS + LEVEL,
            np.flatnonzero(rules.referred != NO_RULE) * KINDS + KNOCK_OUT,
        ]
        return sorted(set(np.concatenate(reasons).tolist()))


def unstated_reasons(points: Points, cells: Ints) -> Ints:
    """Each unstated value that earns more than its feature's fewest points; the most first."""
    at_stake = (points.earned - points.assured).take(cells)
    order = np.argsort(-at_stake, axis=0, kind="stable")
    ranked, at_stake = (np.take_along_axis(each, order, axis=0) for each in (cells, at_stake))
    return level_reasons(ranked, at_stake > 0)


def level_reasons(cells: Ints, listed: Bools) -> Ints:
    chosen = packed(cells, listed)
    return np.where(chosen == NO_REASON, NO_REASON, chosen * KINDS + LEVEL).T


def _real_cells(points: Points) -> Bools:
    """Amounts, categories, and blanks and special values that have a meaning."""
    router = points.router
    is_number = np.array([feature.type == "number" for feature in router.features], bool)
    is_real = ~np.isnan(router.cell_low) & is_number[router.cell_feature]
    for place, feature in enumerate(router.features):
        is_real[router.level_cells_of(place, router.model.stated_codes(feature))] = True
    return np.asarray(is_real & ~points.is_unjudged)
