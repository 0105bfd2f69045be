"""The training rows by decile and level, which monitoring later sets applicants against."""

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.orders import as_learned, as_read
from whytree.model.features import Column, Feature
from whytree.model.training import Bins
from whytree.model.types import Floats, Ints

_QUANTILES = 10


def frozen_bins(data: Binned, at: int, feature: Feature) -> Bins:
    place, levels = int(data.places[at]), len(feature.levels)
    if feature.order:
        codes = as_read(feature, data.column(at, slice(None))).levels
        assert codes is not None
        return Bins(rows=(0, *np.bincount(codes, minlength=levels + 1).tolist()))
    by_code = np.bincount(data.codes[place], minlength=data.width + levels + 1)
    sizes, by_level = by_code[: data.width], by_code[data.width :]
    edges, by_interval = np.zeros(0), np.zeros(1, np.intp)
    if count := int(sizes.sum()):
        wanted = np.arange(_QUANTILES) * count // _QUANTILES
        ranks, ordered = _sorted_around(wanted, data, place, sizes)
        quantiles = ordered[ranks.searchsorted(wanted)]
        # A value that fills a whole quantile, such as 0, gets a bin to itself.
        following = ordered.searchsorted(quantiles[1:][np.diff(quantiles) == 0], "right")
        following = following[following < len(ordered)]
        edges = np.union1d(quantiles[quantiles > ordered[0]], ordered[following]) + 0.0
        by_interval = np.diff(ranks[ordered.searchsorted(edges)], prepend=0, append=count)
    return Bins(edges=tuple(edges.tolist()), rows=(*by_interval.tolist(), *by_level.tolist()))


def bins_of_column(feature: Feature, column: Column) -> Bins:
    """Values that training never saw are in no bin."""
    known = column.take(np.flatnonzero(feature.can_judge(column)))
    return frozen_bins(Binned([as_learned(feature, known)]), 0, feature)


def _sorted_around(wanted: Ints, data: Binned, place: int, sizes: Ints) -> tuple[Ints, Floats]:
    """Ranks and sorted amounts of the codes that hold the `wanted` ranks, and of the next in use.

    Sorting the whole column can take eight times as long.
    """
    ends = sizes.cumsum()
    holders = ends.searchsorted(wanted, "right")
    codes = np.union1d(holders, ends.searchsorted(ends[holders], "right"))
    codes = codes[codes < data.width]
    is_needed = np.zeros(data.width + 1, bool)  # the last entry stands for every level
    is_needed[codes] = True
    amounts = data.values[place].compress(is_needed.take(data.codes[place], mode="clip"))
    ranks = np.concatenate([np.arange(ends[code] - sizes[code], ends[code]) for code in codes])
    return ranks, np.sort(amounts)
