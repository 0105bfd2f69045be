import numpy as np
import pytest

from whytree.evaluate.drift import bin_counts
from whytree.learn.drift_bins import frozen_bins
from whytree.learn.engine.binning import Binned
from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT


@pytest.mark.parametrize("rows", [1, 7, 300, 40_000])
@pytest.mark.parametrize("seed", range(3))
def test_bins_are_those_of_a_full_sort(rows, seed):
    random = np.random.default_rng(seed)
    normal = random.normal(size=rows)
    levels = np.where(random.random(rows) < 0.2, random.integers(3, size=rows), AMOUNT)
    levels[0] = AMOUNT
    shapes = [normal, normal.round(), normal.clip(0), normal.clip(-9, 0), 1e9 + normal, normal**9]
    columns = [Column(amounts, None) for amounts in shapes]
    columns.append(Column(np.where(levels == AMOUNT, normal, np.nan), levels.astype(np.int16)))
    data = Binned(columns)
    for feature, column in enumerate(columns):
        ordered = np.sort(column.amounts[~np.isnan(column.amounts)])
        deciles = ordered[np.arange(10) * len(ordered) // 10].tolist()
        after_ties = {
            ordered[ordered > each][0]
            for each in deciles
            if deciles.count(each) > 1 and each < ordered[-1]
        }
        bins = frozen_bins(data, feature, Feature(name="x", type="number", levels=("-1", "-2")))
        assert list(bins.edges) == sorted({*deciles, *after_ties} - {ordered[0]})
        assert bin_counts(bins, column).tolist() == [*bins.rows, 0]
