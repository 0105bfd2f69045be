"""Principal reasons, for many applicants at once. docs/reasons.md defines them.

A reason is kept as one number, `cell * KINDS + kind`, until it is put into words.
"""

from dataclasses import dataclass

import numpy as np

from whytree.explain.approvals import Approvals
from whytree.explain.ranking import added_risk
from whytree.tree.types import Ints

# LEVEL and KNOCK_OUT name the applicant's cell. TOO_LOW names the first cell that would do, and
# TOO_HIGH the first that would not. ANY_AMOUNT: only levels are approved.
LEVEL, KNOCK_OUT, TOO_LOW, TOO_HIGH, ANY_AMOUNT = range(KINDS := 5)
NO_REASON = -1


@dataclass(frozen=True)
class Fixes:
    """One entry for each approving leaf that an applicant reaches by a fix."""

    applicant: Ints
    leaf: Ints  # among `Approvals.leaves`
    features: Ints


class Reasoner:
    def __init__(self, approvals: Approvals) -> None:
        self.approvals, self.router = approvals, approvals.router
        router = self.router
        # Knock-outs outrank everything, in the order of their rules.
        fired = approvals.fired
        strength = np.where(fired >= 0, 2.0 + fired.max(initial=0) - fired, added_risk(router))
        self._rank = np.lexsort((router.cell_feature, -strength)).argsort()
        self._by_rank = self._rank.argsort()
        # Each box's amounts as a range of cells, as (inputs, leaves).
        self._first, self._past = np.zeros((2, *approvals.low.T.shape), np.intp)
        for place, cuts in enumerate(router.cuts):
            lows, start = np.append(-np.inf, cuts), router.first_amount[place]
            self._first[place] = start + lows.searchsorted(approvals.low[:, place])
            self._past[place] = start + lows.searchsorted(approvals.high[:, place])

    def explain(self, cells: Ints) -> tuple[Ints, Fixes]:
        """The reasons of applicants who are not approved, as (applicants, most reasons)."""
        approvals, count = self.approvals, cells.shape[1]
        ranked = self._by_rank[np.sort(self._rank[cells.T], axis=1)].T
        bits = approvals.bits[self.router.cell_feature[ranked]]
        if len(approvals.leaves):
            needed = approvals.changes_needed(cells)
            sets, minimal = approvals.fixes(needed)
            places = np.flatnonzero(minimal)
            leaf, applicant = np.divmod(places, count)
            fixes = Fixes(applicant, leaf, needed.take(places))
            kept = _lean(sets, bits)
            listed = bits & kept != 0
        else:  # nothing brings an approval, so only a knock-out can be named
            fixes = Fixes(cells[0, :0], cells[0, :0], approvals.bits[:0])
            kept, listed = np.zeros(count, approvals.bits.dtype), approvals.fired[ranked] >= 0
        position = listed.cumsum(axis=0)
        chosen = np.full((position.max(initial=0), count), NO_REASON)
        rank, row = listed.nonzero()
        chosen[position[rank, row] - 1, row] = ranked[rank, row]
        reasons = [self._reasons(cell, fixes, kept) for cell in chosen]
        return np.array(reasons, np.intp).reshape(chosen.shape).T, fixes

    def _reasons(self, cell: Ints, fixes: Fixes, kept: Ints) -> Ints:
        """For each applicant's cell, the bound that matters.

        That is the nearest one among the fixes that use the feature. A fix that lies within the
        listed reasons comes first, so that crossing the stated bounds can bring an approval.
        """
        router, total = self.router, len(self.router.cell_feature)
        feature = router.cell_feature[cell]
        bit = self.approvals.bits[feature] * (cell != NO_REASON)
        uses = np.flatnonzero(fixes.features & bit[fixes.applicant])
        row, leaf = fixes.applicant[uses], fixes.leaf[uses]
        own, first, past = (
            cell[row],
            self._first[feature[row], leaf],
            self._past[feature[row], leaf],
        )
        # Distances in cells are doubled, and odd when the applicant is too high.
        distance = np.where(own < first, 2 * (first - own - 1), 2 * (own - past) + 1)
        distance[first >= past] = 2 * total
        distance += 4 * total * (fixes.features[uses] & ~kept[row] != 0)
        nearest = np.full(len(cell), 8 * total)
        np.minimum.at(nearest, row, distance)
        steps, too_high = np.divmod(nearest % (4 * total), 2)
        reason = np.where(
            too_high, (cell - steps) * KINDS + TOO_HIGH, (cell + steps + 1) * KINDS + TOO_LOW
        )
        reason = np.where(steps == total, router.first_amount[feature] * KINDS + ANY_AMOUNT, reason)
        reason = np.where(np.isnan(router.cell_low[cell]), cell * KINDS + LEVEL, reason)
        reason = np.where(self.approvals.fired[cell] >= 0, cell * KINDS + KNOCK_OUT, reason)
        return np.where(cell == NO_REASON, NO_REASON, reason)

    def possible(self) -> list[int]:
        """Every reason that can be given for values that training saw.

        Carry out all of a fix but one feature, and the applicant is still not approved. So each
        reason also parts an approving leaf from a neighbour that does not approve.
        """
        router, boxes, approvals = self.router, self.router.boxes, self.approvals
        one, other, feature = boxes.neighbours(np.ones(len(router.features), bool))
        place = np.full(len(router.model.nodes), -1)
        place[approvals.leaves] = np.arange(len(approvals.leaves))
        mixed = (place[one] < 0) != (place[other] < 0)
        good = np.maximum(place[one], place[other])[mixed]
        bad, feature = np.where(place[one] < 0, one, other)[mixed], feature[mixed]
        first, past = self._first[feature, good], self._past[feature, good]
        amounts = boxes.has_amounts(bad, feature)
        touching = amounts & (first < past)
        leaf = approvals.leaves[good]
        found = {
            *(
                first[touching & (boxes.high[bad, feature] == boxes.low[leaf, feature])] * KINDS
                + TOO_LOW
            ),
            *(
                past[touching & (boxes.low[bad, feature] == boxes.high[leaf, feature])] * KINDS
                + TOO_HIGH
            ),
            *(router.first_amount[feature[amounts & (first >= past)]] * KINDS + ANY_AMOUNT),
        }
        for at, mask in set(
            zip(feature.tolist(), boxes.levels[bad, feature].tolist(), strict=True)
        ):
            cells = router.first_cell[at] + np.arange(router.level_cells[at])
            found |= {
                cell * KINDS + LEVEL
                for bit, cell in enumerate(cells)
                if mask >> bit & 1 and approvals.fired[cell] < 0
            }
        return sorted(
            map(int, found | set(np.flatnonzero(approvals.fired >= 0) * KINDS + KNOCK_OUT))
        )


def _lean(sets: Ints, ranked_bits: Ints) -> Ints:
    """From the bottom, drop each feature while the rest meet every fix and hold a whole one."""
    kept = np.bitwise_or.reduce(sets, axis=0)
    for bit in ranked_bits[::-1]:
        if np.count_nonzero(kept & bit):
            fewer = kept & ~bit
            shared = sets & fewer
            kept = np.where((shared != 0).all(axis=0) & (shared == sets).any(axis=0), fewer, kept)
    return np.asarray(kept)
