"""Where approval lies: boxes that the tree approves, less what knock-out rules decline.

A rule that only refers has no part in the boxes, so it is never a reason for a decline.
"""

import numpy as np

from whytree.decide.rules import Rules
from whytree.decide.tree.safe_boxes import safe_boxes
from whytree.model.levels import UNSEEN, LevelSet, hold
from whytree.model.routing import Router
from whytree.model.types import Bools, Floats, Ints

_TABLE_CELLS = 1 << 21


class ApprovedBoxes:
    """Arrays of (boxes, inputs), as in `Boxes`. Boxes may overlap.

    `kept` marks those of the given boxes of which the knock-out rules leave something, or with
    `keep_empty` all of them.
    """

    def __init__(
        self, router: Router, low: Floats, high: Floats, levels: Ints, keep_empty: bool = False
    ) -> None:
        model = router.model
        for rule in (each for each in model.knock_outs if each.declines):
            place = router.place[rule.feature]
            if rule.below is not None:
                low[:, place] = np.maximum(low[:, place], rule.below)
            if rule.at_least is not None:
                high[:, place] = np.minimum(high[:, place], rule.at_least)
            stopped = [*rule.codes(router.features[place]), *model.unjudged_codes(rule)]
            levels[:, place] &= ~LevelSet.of([UNSEEN, *stopped])
        self.kept = ((low < high) | (levels != 0)).all(axis=1) | keep_empty
        self.low, self.high, self.levels = low[self.kept], high[self.kept], levels[self.kept]
        stated = [LevelSet.of(model.stated_codes(feature)) for feature in router.features]
        self.stated_levels = self.levels & np.array(stated, levels.dtype)
        # A fix may move a feature into a box only where the box has a real value for it.
        self.has_real_value = (self.low < self.high) | (self.stated_levels != 0)
        # Each box's amounts as a range of cells.
        self.first, self.past = np.zeros((2, *self.low.shape), np.intp)
        for place, cuts in enumerate(router.cuts):
            lows, start = np.append(-np.inf, cuts), router.first_amount[place]
            self.first[:, place] = start + lows.searchsorted(self.low[:, place])
            self.past[:, place] = start + lows.searchsorted(self.high[:, place])

    @classmethod
    def of_leaves(cls, router: Router, leaves: Ints, keep_empty: bool = False) -> ApprovedBoxes:
        boxes = router.boxes
        return cls(router, boxes.low[leaves], boxes.high[leaves], boxes.levels[leaves], keep_empty)

    def __len__(self) -> int:
        return len(self.low)


class Approvals:
    """A set of features is a bit mask over the inputs. `impossible` has one bit more than all."""

    def __init__(self, router: Router, rules: Rules) -> None:
        self.router, self.rules, model = router, rules, router.model
        assert model.policy is not None
        self.leaves = np.array(
            [leaf for leaf in model.leaves if model.outcome(leaf) == "approved"], np.intp
        )
        if router.unstated_cells.any():
            self.boxes = ApprovedBoxes(router, *safe_boxes(router))
        else:
            self.boxes = ApprovedBoxes.of_leaves(router, self.leaves)
        count = len(router.features)
        kind = np.min_scalar_type((2 << count) - 1)
        self.bits = np.array([1 << place for place in range(count)], kind)
        self.impossible = np.array((2 << count) - 1, kind)
        cells = np.arange(len(router.cell_feature))
        is_small = len(cells) * len(self.boxes) <= _TABLE_CELLS
        self._table = self._changes(cells) if is_small else None

    def _changes(self, cells: Ints) -> Ints:
        """(cells, boxes): the cell's feature as a bit, where the box lacks the cell.

        A value that the model could not judge is no reason, so it is taken to fit every box.
        """
        router, boxes = self.router, self.boxes
        feature, amount = router.cell_feature[cells], router.cell_low[cells, None]
        inside = (amount >= boxes.low.T[feature]) & (amount < boxes.high.T[feature])
        at = np.flatnonzero(np.isnan(amount))
        inside[at] = hold(boxes.levels.T[feature[at]], router.cell_code[cells[at], None])
        inside[~self.rules.is_judged[cells]] = True
        change = np.where(
            boxes.has_real_value.T[feature], self.bits[feature, None], self.impossible
        )
        return np.asarray(change * ~inside)

    def changes_needed(self, cells: Ints) -> Ints:
        """(boxes, applicants): the features on which each applicant lies outside each box."""
        table = self._table
        if table is None:
            distinct, places = np.unique(cells, return_inverse=True)
            table, cells = self._changes(distinct), places.reshape(cells.shape)
        needed = np.bitwise_or.reduce(table.take(cells, axis=0), axis=0)
        return np.ascontiguousarray(needed.T)

    def minimal_sets(self, needed: Ints) -> tuple[Ints, Bools]:
        """The minimal sets among `needed`, and which (box, applicant)s need exactly such a set.

        The sets are (most sets, applicants). An applicant with fewer repeats their first, and one
        with none has the empty set.
        """
        # A subset is never the larger number, so the least remaining mask is always minimal. Of
        # 110, 011 and 010, take 010 and strike out all that hold it; here that leaves none.
        remaining, rows = needed.copy(), np.arange(needed.shape[1])
        least: Ints = remaining.min(axis=0)
        least = least * (least != self.impossible)
        sets = [least]
        minimal: Bools = np.zeros(needed.shape, bool)
        found = minimal
        while True:
            found |= remaining == least
            holds_least = (remaining & least) == least
            remaining |= holds_least * self.impossible
            least = remaining.min(axis=0)
            is_open = least != self.impossible
            if (still := np.count_nonzero(is_open)) == 0:
                break
            sets.append(sets[0].copy())
            sets[-1][rows[is_open]] = least[is_open]
            most_are_done = len(rows) > max(2 * int(still), 64)
            if most_are_done:  # go on with the others alone
                minimal[:, rows] = found
                rows, least = rows[is_open], least[is_open]
                remaining, found = remaining.compress(is_open, 1), found.compress(is_open, 1)
            else:
                least = least * is_open  # 0 matches no box of an applicant who is not approved
        minimal[:, rows] = found
        return np.array(sets), minimal
