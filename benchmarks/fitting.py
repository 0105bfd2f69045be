"""Fit one tree from arrays, beside scikit-learn and one LightGBM tree."""

import lightgbm
import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.data import mixed_table
from benchmarks.timing import against, median_seconds, print_header, print_row
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import make_criterion
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.model.features import Column
from whytree.model.levels import AMOUNT, BLANK
from whytree.model.nodes import MAX_DEPTH


def as_arrays(table):
    """Our columns, the peers' matrix with categories as ordinal codes, and the target."""
    columns, matrix = [], []
    for series in table.drop("y"):
        if series.dtype == pl.String:
            codes = series.rank("dense").to_numpy().astype(np.int16)
            columns.append(Column(None, codes))
            matrix.append(codes)
        else:
            amounts = series.cast(pl.Float64).to_numpy()
            levels = np.where(np.isnan(amounts), BLANK, AMOUNT).astype(np.int16)
            columns.append(Column(amounts, levels if series.has_nulls() else None))
            matrix.append(amounts)
    return columns, np.array(matrix).T, table["y"].to_numpy()


def fit_whytree(columns, target, criterion, depth):
    labels = 0 if criterion == "squared_error" else int(target.max()) + 1
    scorer = make_criterion(criterion, labels, weighted=False)
    return grow(Binned(columns), scorer, Sample.whole(target), Limits(depth or MAX_DEPTH))


def fit_lightgbm(matrix, target, depth, categories):
    settings = {
        "objective": "binary",
        "max_depth": depth,
        "num_leaves": 2**depth,
        "min_data_in_leaf": 1,
        "num_threads": 2,
        "verbose": -1,
    }
    data = lightgbm.Dataset(matrix, target, categorical_feature=categories, params=settings)
    return lightgbm.train(settings, data, num_boost_round=1)


def fit_lightgbm_on_polars(table, depth):
    texts = [at for at, series in enumerate(table) if series.dtype == pl.String]
    coded = table.drop("y").with_columns(pl.col(pl.String).cast(pl.Categorical).to_physical())
    return fit_lightgbm(coded.to_numpy(), table["y"].to_numpy(), depth, texts)


def fit_sklearn(matrix, target, criterion, depth):
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return kind(criterion=criterion, max_depth=depth, random_state=0).fit(matrix, target)


def compare(rows, width, kind, criterion, depth):
    columns, matrix, target = as_arrays(mixed_table(rows, width, kind, seed=rows + width))
    categories = [index for index, column in enumerate(columns) if column.amounts is None]
    rivals = {"ours": lambda: fit_whytree(columns, target, criterion, depth)}
    if (kind, criterion) == ("binary", "gini") and depth:
        rivals["lightgbm"] = lambda: fit_lightgbm(matrix, target, depth, categories)
    seconds = median_seconds(rivals, rounds=5)
    seconds |= median_seconds({"sklearn": lambda: fit_sklearn(matrix, target, criterion, depth)}, 1)
    ours, peers = seconds["ours"], [against(seconds, name) for name in ("lightgbm", "sklearn")]
    print_row(
        f"{rows:,} by {width}, {kind}, {criterion}, depth {depth or 'unlimited'}",
        f"{ours:.3g} s",
        *peers,
    )


def main():
    print_header("Fit from arrays", "Whytree", "LightGBM", "scikit-learn")
    compare(1_000_000, 20, "binary", "gini", 4)
    compare(1_000_000, 20, "binary", "gini", 8)
    compare(1_000_000, 20, "binary", "entropy", 8)
    compare(1_000_000, 20, "classes", "gini", 8)
    compare(1_000_000, 20, "amount", "squared_error", 8)
    compare(100_000, 20, "binary", "gini", None)
    compare(100_000, 200, "binary", "gini", 8)
    compare(30_000, 20, "binary", "gini", 8)
