"""Recorded deciding beside the released commit, with the same model, on both databases."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.data import mixed_table
from benchmarks.services import drive, post_file, train_file, written
from benchmarks.serving import DEPTH, requests
from benchmarks.timing import against, median_seconds, print_header, print_row
from tests.live import BIN, RELEASED_COMMIT, ROOT, Postgres, Server, ok

TURNS = 9


def install_release(folder):
    """With its own pinned dependencies. Gives the command that serves it."""
    archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    subprocess.run([sys.executable, "-m", "venv", "venv"], cwd=folder, check=True)
    install = [folder / "venv/bin/pip", "install", "-q", "-c", "constraints.txt", ".[postgres]"]
    subprocess.run(install, cwd=folder, check=True, capture_output=True)
    return folder / "venv/bin/whytree", "serve"


def compare(title, released, ours, table):
    model = train_file(released, written(released, table.head(50_000)), max_depth=DEPTH)
    ok(ours.post("/model-imports", content=released.export(model, "json")))
    bodies = requests(model, table.tail(20_000).drop("y").to_dicts())
    for connections in (1, 32, 128):
        turns = [
            [drive(server, "/predict", bodies, connections, 1)[0] for server in (ours, released)]
            for _ in range(TURNS)
        ]
        rate, before = map(median, zip(*turns, strict=True))
        case = f"{title}, `POST /predict`, {connections} connection(s), a second"
        print_row(case, f"{rate:,.0f}", f"{before:,.0f} ({rate / before:.2f}x)")
    file = written(ours, table.tail(200_000))
    seconds = median_seconds(
        {
            server: lambda server=server: post_file(
                server, "/predict/batch", file, model=model["id"]
            )
            for server in (ours, released)
        }
    )
    ratio = seconds[released] / seconds[ours]
    print_row(
        f"{title}, a batch of 200,000",
        f"{seconds[ours]:.3g} s",
        f"{seconds[released]:.3g} s ({ratio:.2f}x)",
    )


def exporting(released, ours):
    file = written(ours, mixed_table(1_000_000, seed=8))
    model = train_file(released, written(released, mixed_table(50_000, seed=8)), max_depth=DEPTH)
    ok(ours.post("/model-imports", content=released.export(model, "json")))
    rivals = {}
    for name, server in {"ours": ours, "released": released}.items():
        post_file(server, "/predict/batch", file, model=model["id"])
        command = [
            "curl",
            "-sSf",
            "-o",
            os.devnull,
            f"{server.url}/decisions/export?model={model['id']}",
        ]
        rivals[name] = partial(subprocess.run, command, check=True)
    seconds = median_seconds(rivals, rounds=1)
    print_row(
        "SQLite, an export of 1,000,000", f"{seconds['ours']:.3g} s", against(seconds, "released")
    )


def main():
    if not shutil.which("wrk"):
        print("\nSkipped the release: wrk is not installed.")
        return
    table = mixed_table(250_000, seed=3)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="whytree-bench-")))
        commands = install_release(folder), (BIN / "whytree", "serve")
        databases = {"SQLite": dict}
        if Postgres.programs():
            postgres = stack.enter_context(closing(Postgres()))
            databases["PostgreSQL"] = lambda: {"database_url": postgres.new_database()}
        print_header("Recorded", "Whytree", "Release 0.1.0")
        for title, settings in databases.items():
            with (
                Server(folder / f"{title}-released", commands[0], **settings()) as released,
                Server(folder / f"{title}-ours", commands[1], **settings()) as ours,
            ):
                compare(title, released, ours, table)
                if title == "SQLite":
                    exporting(released, ours)
