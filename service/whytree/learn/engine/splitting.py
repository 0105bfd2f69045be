"""The exact best split of many nodes at once, within one block of columns.

Every bin edge is scored first. Only the bins whose bound can still beat the best edge of any
block are then sorted and scanned on their real values. Take twelve rows in three bins,
each good (g) or bad (B):

    value    1 2 3 4 | 5 6 7 8 | 9 10 11 12
    label    g g g g | g B B B | g  B  g  B

The histogram has only each bin's counts, which is enough to score the two edges exactly. The Gini
impurity, times the rows, falls by 2.08 at the first and by 0.08 at the second. So 2.08 is a floor.

A cut inside a bin sends some of its good rows and some of its bad ones to the left. The gain is
convex in those two counts, so no cut beats the best corner: all of one label, all or none of the
other. In the middle bin, the good row alone would gain 2.98, so that bin is scanned. The good row
does come first, and the cut between 5 and 6 wins. The last bin's best corner is 1.63, below the
floor, so its rows are never read. In a large table that holds for nearly every bin.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whytree.learn.engine.criteria import Criterion, NodeStats
from whytree.learn.engine.histograms import Slots
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.subsets import LevelOptions, running_sums
from whytree.model.types import Bools, Floats, Ints

LEFT, RIGHT, ABSENT = 0, 1, 2
_SCAN_CELLS = 1 << 18


class _Cuts(NamedTuple):
    """Candidates for `Splits`. `option` is their way of sharing out the levels."""

    node: Ints
    column: Ints
    low: Floats
    option: Ints
    high: Floats
    gain: Floats


@dataclass(frozen=True)
class Search:
    """What every block needs to know of the nodes being split."""

    criterion: Criterion
    pieces: list[Sample]
    stats: NodeStats
    tolerance: Floats
    allowed: Bools  # (features, nodes)
    min_leaf_rows: int
    directions: Ints | None
    thorough: bool
    level_price: float


@dataclass(frozen=True)
class Splits:
    """One entry for each node in `node`. Amounts up to `low` go left, and from `high` right."""

    node: Ints
    gain: Floats
    feature: Ints
    low: Floats
    high: Floats  # infinite when every amount goes left
    sides: Ints  # (splits, level slots): LEFT, RIGHT or ABSENT


class BlockSearch:
    """Arrays run over (channels,) columns, nodes, level options and bin edges."""

    def __init__(self, slots: Slots, histogram: Floats, search: Search) -> None:
        self.slots, self.search = slots, search
        criterion, bins = search.criterion, slots.bins
        self.inside = histogram[..., :bins]
        self.left = running_sums(self.inside)[:, :, :, None]
        self.total = self.left[..., -1:]
        self.options = None
        if slots.block.levels:
            levels = histogram[..., bins:]
            self.options = LevelOptions(levels, criterion, bins > 0, search.thorough)
            self.total = self.total + levels.sum(axis=-1)[..., None, None]
            self.left = self.left + self.options.left[..., None]
        self.direction = None
        if search.directions is not None and search.directions[slots.block.columns].any():
            self.direction = search.directions[slots.block.columns]

        self.raw_gain = criterion.gain(self.left, self.total)
        rows = criterion.rows(self.left)
        self.left_fits = rows >= search.min_leaf_rows
        self.left_fits &= search.allowed[slots.block.columns][:, :, None, None]
        self.right_fits = rows <= criterion.rows(self.total) - search.min_leaf_rows
        self.filled = criterion.rows(self.inside) > 0
        valid = self.left_fits & self.right_fits
        if bins:
            # An edge counts once: after a filled bin, or last, where it parts amounts from levels.
            valid[..., 0] = False
            valid[..., 1:-1] &= self.filled[:, :, None, :-1]
        if self.direction is not None:
            direction = self.direction[:, None, None, None]
            valid[..., :-1] &= criterion.agrees(self.left[..., :-1], self.total, direction)
        self.gain = np.where(valid, self.raw_gain, -np.inf)
        if search.level_price and self.options is not None and not bins:
            choices = np.maximum(self.options.present.sum(axis=-1) - 2, 0)
            noise = search.stats.impurity * search.stats.weight / search.stats.rows
            self.gain -= (search.level_price * choices * noise)[:, :, None, None]
        self.best_edge = self.gain.max(axis=0).reshape(self.gain.shape[1], -1).max(axis=1)

    def finish(self, floor: Floats) -> Splits:
        """The block's best split for each node where it gains at least `floor`."""
        reached = np.flatnonzero(self.gain >= floor[:, None, None])
        column, node, option, edge = np.unravel_index(reached, self.gain.shape)
        gain = self.gain.take(reached)
        low, high = np.zeros(len(gain)), np.full(len(gain), np.inf)
        cuts = [_Cuts(node, column, low, option, high, gain)]
        if bins := self.slots.bins:
            ranges = self.slots.value_ranges()
            lowest, highest = (np.repeat(r[:, None], len(floor), axis=1) for r in ranges)
            if self.slots.block.mixed:
                cuts += self._cuts_inside_bins(floor, lowest, highest)
            # Both bins beside an edge that reached the floor were scanned, or hold one value.
            filled = np.flatnonzero(np.append(self.filled, True))
            row = (column * len(floor) + node) * bins
            following = filled[np.searchsorted(filled, row + edge)]
            parted = following < row + bins
            low[:] = np.where(parted, highest[column, node, edge - 1], np.inf)
            high[parted] = lowest.take(following[parted])
        node, column, low, option, high, gain = map(np.concatenate, zip(*cuts, strict=True))
        best = first_best(node, gain, self.search.tolerance, (column, low, option))
        node, column = node[best], column[best]
        sides: Ints = np.zeros((len(best), 0), np.int8)
        if self.options is not None:
            sides = np.where(self.options.goes_left(column, node, option[best]), LEFT, RIGHT)
            sides[~self.options.present[column, node]] = ABSENT
        feature = self.slots.block.columns[column]
        return Splits(node, gain[best], feature, low[best], high[best], sides)

    def _promising_bins(self, floor: Floats) -> Bools:
        """(columns, nodes, bins)"""
        inside = self.inside[:, :, :, None].astype(float, copy=False)
        needed = (floor - self.search.tolerance)[:, None, None]
        could_beat_it = (
            self.search.criterion.bound(self.left[..., :-1], inside, self.total) >= needed
        )
        # The bins beside a winning edge are read too, for the real values on either side of it.
        is_winning_edge = self.raw_gain >= needed
        is_beside_one = is_winning_edge[..., 1:] | is_winning_edge[..., :-1]
        leaves_enough_rows = self.left_fits[..., 1:] & self.right_fits[..., :-1]
        return np.asarray(((could_beat_it | is_beside_one) & leaves_enough_rows).any(axis=2))

    def _cuts_inside_bins(self, floor: Floats, lowest: Floats, highest: Floats) -> list[_Cuts]:
        """Scan the promising bins, and write their true value ranges into the two arrays.

        The rows of each such bin are a *group*. All groups are sorted and scanned together.
        """
        criterion, search = self.search.criterion, self.search
        may_hold_two_values = self.filled & (lowest < highest)
        chosen = self._promising_bins(floor) & may_hold_two_values
        places = np.flatnonzero(chosen)
        if not len(places):
            return []
        column, node, bin_ = np.unravel_index(places, chosen.shape)
        sample, group = self.slots.rows_in(chosen, search.pieces)
        values = self.slots.block.values
        value = values.take(column[group] * values.shape[1] + sample.row_numbers)
        order = _order_within(group, value)
        ends = np.bincount(group).cumsum()
        lowest.put(places, value[order[np.append(0, ends[:-1])]])
        highest.put(places, value[order[ends - 1]])

        # (channels, options, groups): what lies left of each group's bin, and in its whole node
        before = self.left[:, column, node, :, bin_].transpose(1, 2, 0).copy()
        total = self.total[:, column, node, 0, 0][:, None]
        cuts: list[_Cuts] = []
        # Whole groups at a time, in batches that fit the cache.
        batch = max(_SCAN_CELLS // (before.shape[0] * before.shape[1]), 1)
        stops = np.unique(ends[np.searchsorted(ends, np.arange(0, len(order), batch), "right")])
        for start, stop in zip([0, *stops], [*stops, len(order)], strict=True):
            if start == stop:
                continue
            at = order[start:stop]
            in_group, low, high, added = self._running_sums(sample.take(at), group[at], value[at])
            left = before[: len(added)].take(in_group, axis=2) + added[:, None]
            whole = total[: len(added)].take(in_group, axis=2)
            gain = criterion.gain(left, whole)
            option, cut = np.divmod(np.flatnonzero(gain >= floor[node[in_group]]), len(low))
            left, whole, owner = left[:, option, cut], whole[:, 0, cut], in_group[cut]
            rows = criterion.rows(left)
            valid = np.minimum(rows, criterion.rows(whole) - rows) >= search.min_leaf_rows
            if self.direction is not None:
                valid &= criterion.agrees(left, whole, self.direction[column[owner]])
            option, cut, owner = option[valid], cut[valid], owner[valid]
            cuts.append(
                _Cuts(node[owner], column[owner], low[cut], option, high[cut], gain[option, cut])
            )
        return cuts

    def _running_sums(
        self, sample: Sample, group: Ints, value: Floats
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """For each gap between sorted values of a group: its ends, and the group's sums so far."""
        criterion = self.search.criterion
        same_group = group[1:] == group[:-1]
        gaps = np.flatnonzero(same_group & (value[1:] != value[:-1]))
        addends = criterion.addends(sample, self.search.stats, for_bounds=False)
        sums = criterion.tally(addends, np.arange(len(group)), len(group))
        starts = np.flatnonzero(np.append(True, ~same_group))
        # No cut follows a group's last row, so it can bring the running sum back to zero. That
        # keeps one group's magnitude from costing the next its precision.
        lasts = np.append(starts[1:], len(group)) - 1
        sums[:, lasts] = 0
        sums[:, lasts] = -np.add.reduceat(sums, starts, axis=1)
        running = sums.cumsum(axis=1)
        added = running.take(gaps, axis=1)
        if not criterion.counts_only:
            residue = np.zeros((len(sums), len(starts)))
            residue[:, 1:] = running[:, lasts[:-1]]
            added -= residue.take(group[gaps] - group[0], axis=1)
        return group[gaps], value[gaps], value[gaps + 1], added


def first_best(
    node: Ints, gain: Floats, tolerance: Floats, order: tuple[Ints | Floats, ...]
) -> Ints:
    """For each node, the position of its best gain. Ties go to the least of `order`."""
    best = np.full(len(tolerance), -np.inf)
    np.maximum.at(best, node, gain)
    tied = np.flatnonzero(gain >= (best - tolerance)[node])
    tied = tied[np.lexsort([key[tied] for key in (*order[::-1], node)])]
    first = np.ones(len(tied), bool)
    first[1:] = node[tied[1:]] != node[tied[:-1]]
    return tied[first]


def _order_within(group: Ints, value: Floats) -> Ints:
    """By group, then value. Two plain sorts are several times as fast as one `lexsort`."""
    by_value = value.argsort()
    keys = group[by_value].astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= 0xFFFFFFFF
    return np.asarray(by_value[keys])
