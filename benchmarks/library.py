"""The library, as a notebook calls it, beside LightGBM and scikit-learn."""

from functools import partial
from itertools import islice

import pandas as pd
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import whytree
from benchmarks.data import mixed_table
from benchmarks.fitting import as_arrays, fit_lightgbm, fit_lightgbm_on_polars
from benchmarks.timing import against, median_seconds, print_header, print_row

APPLICANTS, ROUNDS = 2000, 5


def lightgbm_on(frame, depth):
    if isinstance(frame, pl.DataFrame):
        return fit_lightgbm_on_polars(frame, depth)
    texts = frame.select_dtypes("str").columns
    features = frame.drop(columns="y").astype(dict.fromkeys(texts, "category"))
    return fit_lightgbm(features, frame["y"], depth, "auto")


def fitting(kind, frame):
    for depth in (4, 8):
        options = {"adverse": "1", "method": "cart", "folds": 0, "max_depth": depth}
        ours = partial(whytree.fit, frame, "y", **options)
        seconds = median_seconds({"ours": ours, "peer": partial(lightgbm_on, frame, depth)}, 5)
        title = f"`whytree.fit`, `cart`, depth {depth}, {kind}"
        print_row(
            title, f"{seconds['ours']:.3g} s", against(seconds, "peer") + ", one LightGBM tree"
        )


def deciding(table, frame):
    """The default tree of 32 leaves. The peer gets ready arrays, and gives no reasons."""
    model = whytree.fit(table.head(50_000), "y", adverse="1", folds=0)
    _, matrix, target = as_arrays(table)
    tree = DecisionTreeClassifier(max_leaf_nodes=32).fit(matrix[:50_000], target[:50_000])
    # No applicant comes twice.
    applicants = iter(table.tail(ROUNDS * APPLICANTS).drop("y").to_dicts())
    rows = matrix[-APPLICANTS:, None]
    seconds = median_seconds(
        {
            "ours": lambda: [model.decide(each) for each in islice(applicants, APPLICANTS)],
            "peer": lambda: [(tree.predict_proba(row), tree.decision_path(row)) for row in rows],
        },
        ROUNDS,
    )
    ours, peer = (each / APPLICANTS * 1e6 for each in seconds.values())
    print_row(
        "`Model.decide`", f"{ours:.0f} µs", f"{peer:.0f} µs ({peer / ours:.1f}x), scikit-learn"
    )
    seconds = median_seconds(
        {
            "ours": lambda: model.decide_all(frame),
            "peer": lambda: (tree.predict_proba(matrix), tree.decision_path(matrix)),
        },
        rounds=5,
    )
    ours, peer = seconds.values()
    print_row(
        "`decide_all`, pandas", f"{ours:.3g} s", f"{peer:.3g} s ({peer / ours:.2f}x), scikit-learn"
    )


def main():
    print_header("A frame of 1,000,000 by 20", "Whytree", "Peer")
    table = mixed_table(1_000_000, seed=6)
    frame = pd.DataFrame({each.name: each.to_numpy() for each in table})
    fitting("pandas", frame)
    fitting("polars", table)
    deciding(table, frame)
