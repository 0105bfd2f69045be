"""Where approval lies: the approving leaves' boxes, less what knock-out rules take away."""

import numpy as np

from whytree.tree.boxes import level_mask
from whytree.tree.features import BLANK
from whytree.tree.routing import Router
from whytree.tree.types import Bools, Ints

_TABLE_CELLS = 1 << 21


class Approvals:
    """`low`, `high` and `levels` are (approving leaves, inputs), as in `Boxes`.

    A set of features is a bit mask over the inputs.
    """

    def __init__(self, router: Router) -> None:
        self.router, model, boxes = router, router.model, router.boxes
        assert model.policy is not None
        leaves = np.array(
            [leaf for leaf in model.leaves if model.outcome(leaf) == "approved"], np.intp
        )
        low, high, levels = boxes.low[leaves], boxes.high[leaves], boxes.levels[leaves]
        # For each cell, the knock-out rule that declines it, and one that cannot judge it; or -1.
        self.fired, self.undecided = np.full((2, len(router.cell_feature)), -1)
        for index, rule in reversed(list(enumerate(model.policy.knock_outs))):
            place = router.place[rule.feature]
            feature, first = router.features[place], router.first_cell[place]
            least = -np.inf if rule.below is None else rule.below
            limit = np.inf if rule.at_least is None else rule.at_least
            codes = rule.codes(feature)
            unknown = [0, BLANK + 1] if rule.missing == "refer" else [0]
            beyond = (router.cell_low < least) | (router.cell_low >= limit)
            self.fired[beyond & (router.cell_feature == place)] = index
            self.fired[first + 1 + np.array(codes, np.intp)] = index
            self.undecided[first + np.array(unknown)] = index
            low[:, place] = np.maximum(low[:, place], least)
            high[:, place] = np.minimum(high[:, place], limit)
            levels[:, place] &= ~(level_mask(codes) | sum(1 << bit for bit in unknown))
        reachable = ((low < high) | (levels != 0)).all(axis=1)
        self.leaves = leaves[reachable]
        self.low, self.high, self.levels = low[reachable], high[reachable], levels[reachable]
        count = len(router.features)
        # One bit to spare, so that a mask of all ones can mean "none".
        kind = np.min_scalar_type((2 << count) - 1)
        self.bits = np.array([1 << place for place in range(count)], kind)
        self._none = np.array((2 << count) - 1, kind)
        cells = np.arange(len(router.cell_feature))
        self._table = (
            self._outside(cells) if len(cells) * len(self.leaves) <= _TABLE_CELLS else None
        )

    def _outside(self, cells: Ints) -> Ints:
        """(cells, leaves): the cell's feature as a bit, where the leaf's box lacks the cell."""
        router = self.router
        feature, amount = router.cell_feature[cells], router.cell_low[cells, None]
        inside = (amount >= self.low.T[feature]) & (amount < self.high.T[feature])
        at = np.flatnonzero(np.isnan(amount))
        shifts = router.cell_bit[cells[at], None].astype(self.levels.dtype)
        inside[at] = self.levels.T[feature[at]] >> shifts & 1 != 0
        return np.asarray(self.bits[feature, None] * ~inside)

    def changes_needed(self, cells: Ints) -> Ints:
        """(leaves, applicants): the features on which each applicant lies outside each box."""
        table = self._table
        if table is None:
            distinct, places = np.unique(cells, return_inverse=True)
            table, cells = self._outside(distinct), places.reshape(cells.shape)
        needed = np.bitwise_or.reduce(table.take(cells, axis=0), axis=0)
        return np.ascontiguousarray(needed.T)

    def fixes(self, needed: Ints) -> tuple[Ints, Bools]:
        """The minimal sets among `needed`, and which (leaf, applicant)s need exactly such a set.

        The sets are (most fixes, applicants), and an applicant with fewer repeats their first.
        """
        # A subset is never the larger number, so the least remaining mask is always minimal.
        remaining, rows = needed.copy(), np.arange(needed.shape[1])
        least = remaining.min(axis=0)
        fixes, minimal = [least], np.zeros(needed.shape, bool)
        found = minimal
        while True:
            found |= remaining == least
            remaining |= (remaining & least == least) * self._none
            least = remaining.min(axis=0)
            is_open = least != self._none
            if (still := np.count_nonzero(is_open)) == 0:
                break
            fixes.append(fixes[0].copy())
            fixes[-1][rows[is_open]] = least[is_open]
            if 2 * still < len(rows) > 64:
                minimal[:, rows] = found
                rows, least = rows[is_open], least[is_open]
                remaining, found = remaining.compress(is_open, 1), found.compress(is_open, 1)
            else:
                least = least * is_open  # 0 matches no leaf of an applicant who is not approved
        minimal[:, rows] = found
        return np.array(fixes), minimal
