"""The analyst's calls on a stored dataset, beside a default training on the same rows."""

import json

from benchmarks.data import mixed_table
from benchmarks.services import post_file, whytree_and_peers, written
from benchmarks.timing import median_seconds, print_header, print_row
from tests.live import ok

SIZES = (2000, 100_000, 1_000_000)


def seconds_on(server, rows):
    file = written(server, mixed_table(rows, seed=rows))
    dataset = json.loads(post_file(server, "/datasets", file).read_text())["id"]
    made = []

    def train():
        made.append(
            ok(server.post("/models", data={"dataset": dataset, "target": "y", "adverse": 1}))
        )

    seconds = median_seconds({"A default training": train}, rounds=1)
    model, on_dataset = f"/models/{made[0]['id']}", {"dataset": dataset}
    edit = {"node": 0, "ask": {"feature": "x05", "below": 680}}

    def preview(edit):
        ok(server.post(f"{model}/revisions?preview=true", json=on_dataset | {"edits": [edit]}))

    calls = {
        "Candidates at the root": lambda: ok(
            server.get(f"{model}/nodes/0/candidates", params=on_dataset)
        ),
        "Preview: a new first question": lambda: preview(edit),
        "Preview: that, and 32 leaves regrown": lambda: preview(edit | {"grow": 32}),
        "An evaluation by 24 groups": lambda: ok(
            server.post("/evaluations", data=on_dataset | {"model": made[0]["id"], "by": "x09"})
        ),
        "The document, on the dataset": lambda: ok(
            server.get(f"{model}/document", params=on_dataset)
        ),
    }
    return seconds | median_seconds(calls)


def main():
    with whytree_and_peers() as (server, _):
        by_size = [seconds_on(server, rows) for rows in SIZES]
    print_header("On a dataset of 20 columns", *(f"{rows:,} rows" for rows in SIZES))
    for call in by_size[0]:
        cells = (
            f"{each[call]:.3g} s ({each[call] / each['A default training']:.0%})"
            for each in by_size
        )
        print_row(call, *cells)
