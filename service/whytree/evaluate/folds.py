"""Dividing and recognising rows in ways that do not depend on the order they came in."""

import hashlib
from collections.abc import Sequence

import numpy as np

from whytree.model.features import Column
from whytree.model.levels import AMOUNT
from whytree.model.types import Bools, Floats, Ints, Targets
from whytree.parallel import map_threads

_PIECE = 1 << 15


def content_order(columns: Sequence[Column], target: Targets, weights: Floats | None) -> Ints:
    """A random order, which comes out the same for any order of the same rows.

    Sorting by hash forgets the file's order, but puts equal rows side by side. Dealt out from
    there, each fold would mirror the others and reward a tree for memorising. So a shuffle follows.
    """
    order = _row_hashes(columns, target, weights).argsort()
    np.random.default_rng(0).shuffle(order)
    return order


def fingerprint(columns: Sequence[Column], target: Targets, weights: Floats | None) -> str:
    """The same for any order of the same rows. It tells tables apart, and is no proof."""
    columns = [
        Column(each.amounts, None) if each.levels is None or (each.levels == AMOUNT).all() else each
        for each in columns
    ]
    hashes = np.sort(_row_hashes(columns, target, weights))
    return hashlib.sha256(hashes.astype("<u8", copy=False).data).hexdigest()[:24]


def _row_hashes(columns: Sequence[Column], target: Targets, weights: Floats | None) -> Ints:
    parts = [
        part for column in columns for part in (column.amounts, column.levels) if part is not None
    ]
    parts += [target] if weights is None else [target, weights]

    def hashed(start: int) -> Ints:
        state = np.zeros(len(target[start : start + _PIECE]), np.uint64)
        for part in parts:
            values = part[start : start + _PIECE] + 0.0  # as floats, with one zero
            values = values.astype(float, copy=False)
            values[np.isnan(values)] = np.inf  # NaNs differ in their bits
            state ^= values.view(np.uint64)
            for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
                state ^= state >> 33
                state *= np.uint64(multiplier)
        return state

    return np.concatenate(map_threads(hashed, range(0, len(target), _PIECE)))


def stratified_folds(target: Targets, folds: int) -> Ints:
    """Each row's fold. Rows are dealt out in the target's order, so every fold gets its share."""
    fold = np.empty(len(target), np.intp)
    fold[target.argsort(kind="stable")] = np.arange(len(target)) % folds
    return fold


def stratified_share(target: Targets, share: float) -> Bools:
    count = round(share * len(target))
    chosen = np.zeros(len(target), bool)
    places = (np.arange(count) + 0.5) * len(target) / max(count, 1)
    chosen[target.argsort(kind="stable")[places.astype(np.intp)]] = True
    return chosen


def latest_share(times: Floats, share: float) -> Bools:
    """Rows of one date stay together, so the share is the nearest that allows."""
    dates, counts = np.unique(times, return_counts=True)
    if len(dates) == 1:
        return np.zeros(len(times), bool)
    from_here = counts[::-1].cumsum()[::-1]
    return np.asarray(times >= dates[1 + np.abs(from_here[1:] - share * len(times)).argmin()])
