"""POST /models, beside the same upload into polars and LightGBM, or pandas and scikit-learn."""

from benchmarks.data import mixed_table
from benchmarks.services import post_file, train_file, whytree_and_peers, written
from benchmarks.timing import against, median_seconds, print_header, print_row


def compare(ours, peers, rows, depth):
    file = written(ours, mixed_table(rows, seed=rows + depth))
    rivals = {
        "ours": lambda: train_file(ours, file, max_depth=depth),
        "lightgbm": lambda: post_file(peers, "/lightgbm", file, max_depth=depth),
    }
    seconds = median_seconds(rivals, rounds=5 if rows > 100_000 else 15)
    slow = {"sklearn": lambda: post_file(peers, "/sklearn", file, max_depth=depth)}
    seconds |= median_seconds(slow, rounds=1 if rows > 100_000 else 5)
    peer_cells = (against(seconds, name) for name in ("lightgbm", "sklearn"))
    print_row(f"{rows:,} by 20, depth {depth}", f"{seconds['ours']:.3g} s", *peer_cells)


def main():
    print_header(
        "`POST /models`, `cart`, `folds=0`",
        "Whytree",
        "polars and LightGBM",
        "pandas and scikit-learn",
    )
    with whytree_and_peers() as (ours, peers):
        for rows, depth in ((30_000, 8), (1_000_000, 4), (1_000_000, 8)):
            compare(ours, peers, rows, depth)
