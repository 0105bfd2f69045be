"""`POST /models` with no options, beside the released commit and LightGBM with five folds."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.data import mixed_table
from benchmarks.release import install_release
from benchmarks.services import post_file, whytree_and_peers, written
from benchmarks.timing import against, median_seconds, print_header, print_row
from tests.live import Server
from tests.shared_data import FOLDER


def cases(ours):
    for rows in (1000, 30_000, 200_000, 1_000_000):
        file = written(ours, mixed_table(rows, seed=rows + 1))
        yield f"{rows:,} by 20", file, "y", 3 if rows < 30_000 else 1
    if FOLDER.exists():
        yield "hmeq (5,960 by 12)", FOLDER / "hmeq.csv", "BAD", 1


def main():
    print_header(
        "`POST /models`, default options", "Whytree", "Release 0.1.0", "pandas and LightGBM"
    )
    with (
        tempfile.TemporaryDirectory(prefix="whytree-bench-") as folder,
        Server(Path(folder, "released"), install_release(Path(folder))) as released,
        whytree_and_peers() as (ours, peers),
    ):
        for server in (ours, released):
            server.train_loans()  # so that its job process has started
        routes = {
            "ours": (ours, "/models"),
            "released": (released, "/models"),
            "peer": (peers, "/lightgbm/folds"),
        }
        for title, file, target, rounds in cases(ours):
            rivals = {
                name: partial(post_file, *route, file, target=target, adverse=1)
                for name, route in routes.items()
            }
            seconds = median_seconds(rivals, rounds)
            print_row(
                title,
                f"{seconds['ours']:.3g} s",
                against(seconds, "released"),
                against(seconds, "peer"),
            )
