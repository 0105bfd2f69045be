"""Decisions over HTTP with one worker: throughput beside the peers, and latency."""

import shutil

from benchmarks.data import mixed_table
from benchmarks.services import drive, post_file, train_file, whytree_and_peers, written
from benchmarks.timing import against, median_seconds, print_header, print_row
from tests.live import Postgres, Server, ok, whytree

DEPTH = 5  # 32 leaves, the size that `auto` gives


def requests(model, applicants, **fields):
    return [{"model": model["id"], "features": row, **fields} for row in applicants]


def throughput(ours, peers, model, applicants):
    print_header("`POST /predict`, 128 connections", "Whytree, a second", "Peer, a second")
    plain, rates = [{"features": row} for row in applicants], []
    for title, fields, path, peer in (
        ("recorded", {}, "/sklearn/predict", "scikit-learn"),
        ("`record: false`", {"record": False}, "/onnx/predict", "ONNX Runtime"),
    ):
        turns = [
            (
                drive(ours, "/predict", requests(model, applicants, **fields), 128, 3)[0],
                drive(peers, path, plain, 128, 3)[0],
            )
            for _ in range(3)
        ]
        rate, theirs = (sorted(each)[1] for each in zip(*turns, strict=True))
        print_row(title, f"{rate:,.0f}", f"{theirs:,.0f} ({rate / theirs:.1f}x), {peer}")
        rates.append(rate)
    return rates[0]


def batches(ours, peers, model, file, single_rate):
    print_header("`POST /predict/batch`, 1,000,000 rows", "Whytree", "Peer")
    seconds = median_seconds(
        {
            "ours": lambda: post_file(
                ours, "/predict/batch", file, model=model["id"], record="false"
            ),
            "peer": lambda: post_file(peers, "/sklearn/batch", file),
        }
    )
    print_row(
        "`record=false`",
        f"{seconds['ours']:.3g} s",
        against(seconds, "peer") + ", pandas and scikit-learn",
    )
    seconds = median_seconds(
        {"ours": lambda: post_file(ours, "/predict/batch", file, model=model["id"])}, 1
    )
    seconds["single"] = 1_000_000 / single_rate
    print_row(
        "recorded",
        f"{seconds['ours']:.3g} s",
        against(seconds, "single") + ", at the rate of single requests",
    )


def print_latency(title, server, bodies, key=None):
    figures = [drive(server, "/predict", bodies, connections, 3, key) for connections in (1, 32)]
    print_row(
        title,
        *(f"{median:.2f} / {slowest:.1f}" for _, median, slowest in figures),
        f"{figures[1][0]:,.0f}",
    )


def latency(ours, model, applicants, learn, large):
    print_header(
        "Recorded `POST /predict`, median / p99 in ms",
        "1 connection",
        "32 connections",
        "At 32, a second",
    )
    bodies = requests(model, applicants)
    print_latency("idle", ours, bodies)
    job = ok(
        ours.upload(
            "/models", large.read_bytes(), {"Prefer": "respond-async"}, target="y", adverse="1"
        )
    )
    print_latency("during a training on 1,000,000 rows", ours, bodies)
    assert ok(ours.delete(f"/jobs/{job['id']}"))["state"] == "cancelled"
    key = whytree("keys", "create", "load", "--role", "decide", store=ours.store).stdout.strip()
    print_latency("with keys", ours, bodies, key)
    if Postgres.programs():
        postgres = Postgres()
        try:
            with Server(ours.folder / "replica", database_url=postgres.new_database()) as replica:
                train_file(replica, learn, max_depth=DEPTH)
                print_latency("on PostgreSQL, on the same cores", replica, bodies)
        finally:
            postgres.close()


def main():
    if not shutil.which("wrk"):
        print("\nSkipped serving: wrk is not installed.")
        return
    table = mixed_table(1_050_000, seed=3)
    applicants = table.tail(20_000).drop("y").to_dicts()
    with whytree_and_peers() as (ours, peers):
        learn, large = (
            written(ours, table.head(50_000), "learn.csv"),
            written(ours, table.tail(1_000_000)),
        )
        model = train_file(ours, learn, max_depth=DEPTH)
        post_file(peers, "/sklearn", learn, max_depth=DEPTH)
        ok(peers.post("/onnx"))
        single_rate = throughput(ours, peers, model, applicants)
        batches(ours, peers, model, large, single_rate)
        latency(ours, model, applicants, learn, large)
