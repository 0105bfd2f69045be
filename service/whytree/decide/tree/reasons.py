"""A tree's principal reasons, for many applicants at once. docs/reasons.md defines them.

A *fix* is a smallest set of features whose change brings an approval. Say that a tree approves two
boxes, and an applicant has income 20, debt 60 and 3 late payments:

    box                                  the applicant lies outside it on
    A: income >= 30, late < 2            {income, late}
    B: debt < 40                         {debt}

Neither set holds the other, so both are fixes. With a third box that needed {debt, late}, that set
would be no fix, as {debt} is enough. The reasons must meet every fix, so that they explain the
decline, and hold one whole, so that mending them brings an approval. `_lean` starts from all three
features and drops the least weighty while that holds. If late goes, {income, debt} still meets
both fixes and holds B's; then neither of those can go. Each is stated with its nearest bound:
income is below 30, and debt is at least 40.

A set of features is a bit mask, so each step is one array call for all applicants.
"""

from dataclasses import dataclass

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
from whytree.decide.tree.approvals import Approvals
from whytree.decide.tree.ranking import added_risk
from whytree.model.types import Bools, Ints
from whytree.model.worst_cases import WorstCases


@dataclass(frozen=True)
class Fixes:
    """One entry for each approved box that an applicant reaches by a fix."""

    applicant: Ints
    box: Ints
    features: Ints


class Reasoner:
    def __init__(self, approvals: Approvals) -> None:
        self.approvals, self.router = approvals, approvals.router
        router = self.router
        # Knock-outs outrank everything, in the order of their rules.
        fired = approvals.rules.fired
        above_any_risk = 2.0 + fired.max(initial=0)
        strength = np.where(fired >= 0, above_any_risk - fired, added_risk(router))
        self._rank = np.lexsort((router.cell_feature, -strength)).argsort()
        self._by_rank = self._rank.argsort()
        self._first_stated = router.lowest_level_cells(approvals.boxes.stated_levels)

    def _ranked(self, cells: Ints) -> tuple[Ints, Ints]:
        """Each applicant's cells from the highest rank down, and their features as bits."""
        ranked = self._by_rank[np.sort(self._rank[cells.T], axis=1)].T
        return ranked, self.approvals.bits[self.router.cell_feature[ranked]]

    def explain(self, cells: Ints) -> tuple[Ints, Fixes]:
        """The reasons of applicants who are not approved, as (applicants, most reasons).

        Where nothing would bring an approval, only a knock-out can be named.
        """
        approvals, count = self.approvals, cells.shape[1]
        ranked, bits = self._ranked(cells)
        fixes = Fixes(cells[0, :0], cells[0, :0], approvals.bits[:0])
        kept = np.zeros_like(approvals.bits, shape=count)
        if len(approvals.boxes):
            needed = approvals.changes_needed(cells)
            sets, minimal = approvals.minimal_sets(needed)
            places = np.flatnonzero(minimal)
            box, applicant = np.divmod(places, count)
            fixes = Fixes(applicant, box, needed.take(places))
            kept = _lean(sets, bits)
        is_kept, is_knocked_out = (bits & kept) != 0, approvals.rules.fired[ranked] >= 0
        chosen = packed(ranked, is_kept | is_knocked_out)
        return self._reasons(chosen, fixes, kept).T, fixes

    def explain_referrals(self, cells: Ints, cases: WorstCases, is_adverse_stop: Bools) -> Ints:
        """The unstated values that an approval rests on, as (applicants, most reasons).

        Each belongs to a smallest set of them that could be stated so as to lose the approval.
        """
        approvals = self.approvals
        differing = (
            approvals.bits[self.router.cell_feature, None] * ~cases.stops[:, is_adverse_stop]
        )
        needed = np.bitwise_or.reduce(differing.take(cells, axis=0), axis=0)
        is_out_of_reach = ~cases.possible_stops(cells)[:, is_adverse_stop]
        needed |= is_out_of_reach * approvals.impossible
        sets, _ = approvals.minimal_sets(np.ascontiguousarray(needed.T))
        ranked, bits = self._ranked(cells)
        in_any_set = np.bitwise_or.reduce(sets, axis=0)
        chosen = packed(ranked, (bits & in_any_set) != 0)
        return np.where(chosen == NO_REASON, NO_REASON, chosen * KINDS + LEVEL).T

    def _reasons(self, chosen: Ints, fixes: Fixes, kept: Ints) -> Ints:
        """For each chosen cell, of (most reasons, applicants), the bound that matters.

        That is the nearest one among the fixes that use the feature. A fix that lies within the
        listed reasons comes first, so that crossing the stated bounds can bring an approval.
        """
        router, boxes = self.router, self.approvals.boxes
        cell = chosen.ravel()
        feature = router.cell_feature[cell]
        bit = np.where(cell == NO_REASON, 0, self.approvals.bits[feature]).reshape(chosen.shape)
        # One entry for each reason and each fix that uses its feature.
        rank, uses = (fixes.features & bit.take(fixes.applicant, axis=1)).nonzero()
        applicant = fixes.applicant[uses]
        row = rank * chosen.shape[1] + applicant
        at = fixes.box[uses] * len(router.features) + feature[row]
        own, first, past = cell[row], boxes.first.take(at), boxes.past.take(at)
        bound = np.where(own < first, first * KINDS + TOO_LOW, past * KINDS + TOO_HIGH)
        distance = np.where(own < first, first - own - 1, own - past)
        far = len(router.cell_feature)
        no_amounts = np.flatnonzero(first >= past)
        bound[no_amounts] = self._first_stated.take(at[no_amounts]) * KINDS + NO_AMOUNT
        distance[no_amounts] = far
        goes_beyond_the_reasons = (fixes.features[uses] & ~kept[applicant]) != 0
        distance += 2 * far * goes_beyond_the_reasons
        # The bound rides in the low digits, so that one pass finds the nearest.
        span = (far + 1) * KINDS
        nearest = np.full(len(cell), 4 * far * span)
        np.minimum.at(nearest, row, distance * span + bound)
        reason = np.where(np.isnan(router.cell_low[cell]), cell * KINDS + LEVEL, nearest % span)
        reason = np.where(self.approvals.rules.fired[cell] >= 0, cell * KINDS + KNOCK_OUT, reason)
        return np.where(cell == NO_REASON, NO_REASON, reason).reshape(chosen.shape)


def _lean(sets: Ints, ranked_bits: Ints) -> Ints:
    """From the bottom, drop each feature while the rest meet every fix and hold a whole one."""
    kept = np.bitwise_or.reduce(sets, axis=0)
    for bit in ranked_bits[::-1]:
        if np.count_nonzero(kept & bit):
            fewer = kept & ~bit
            shared = sets & fewer
            meets_every_fix = (shared != 0).all(axis=0)
            holds_a_whole_fix = (shared == sets).any(axis=0)
            kept = np.where(meets_every_fix & holds_a_whole_fix, fewer, kept)
    return np.asarray(kept)
