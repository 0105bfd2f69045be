"""The library, as a notebook calls it, beside LightGBM and scikit-learn."""

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import whytree
from benchmarks.data import mixed_table
from benchmarks.fitting import as_arrays, fit_lightgbm
from benchmarks.timing import against, median_seconds, print_header, print_row

APPLICANTS = 2000


def fitting(frame):
    def lightgbm(depth):
        texts = frame.select_dtypes("str").columns
        features = frame.drop(columns="y").astype(dict.fromkeys(texts, "category"))
        return fit_lightgbm(features, frame["y"], depth, "auto")

    for depth in (4, 8):
        options = {"adverse": "1", "method": "cart", "folds": 0, "max_depth": depth}
        seconds = median_seconds(
            {
                "ours": lambda options=options: whytree.fit(frame, "y", **options),
                "peer": lambda depth=depth: lightgbm(depth),
            },
            rounds=5,
        )
        title = f"`whytree.fit`, `cart`, depth {depth}"
        print_row(
            title, f"{seconds['ours']:.3g} s", against(seconds, "peer") + ", one LightGBM tree"
        )


def deciding(table, frame):
    """The default tree of 32 leaves. The peer gets ready arrays, and gives no reasons."""
    model = whytree.fit(table.head(50_000), "y", adverse="1", folds=0)
    _, matrix, target = as_arrays(table)
    tree = DecisionTreeClassifier(max_leaf_nodes=32).fit(matrix[:50_000], target[:50_000])
    applicants, rows = table.tail(APPLICANTS).drop("y").to_dicts(), matrix[-APPLICANTS:, None]
    seconds = median_seconds(
        {
            "ours": lambda: [model.decide(each) for each in applicants],
            "peer": lambda: [(tree.predict_proba(row), tree.decision_path(row)) for row in rows],
        },
        rounds=5,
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
    print_row("`decide_all`", f"{ours:.3g} s", f"{peer:.3g} s ({peer / ours:.2f}x), scikit-learn")


def main():
    print_header("A pandas frame of 1,000,000 by 20", "Whytree", "Peer")
    table = mixed_table(1_000_000, seed=6)
    frame = pd.DataFrame({each.name: each.to_numpy() for each in table})
    fitting(frame)
    deciding(table, frame)
