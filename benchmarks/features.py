"""The other features through a live server, with default options, on small and large tables."""

import tempfile
import time

import polars as pl
from playwright.sync_api import sync_playwright

from benchmarks.data import mixed_table
from benchmarks.services import post_file, train_file, written
from benchmarks.timing import print_header, print_row, timed
from tests.browser import launch_chromium
from tests.live import Server, ok

SIZES = 2000, 20_000, 200_000


def steps(server, rows):
    """Each yields its title when it is done."""
    table = mixed_table(rows, seed=rows).with_columns(
        reference=pl.format(f"{rows}-{{}}", pl.row_index())
    )
    file, parquet, workbook = (
        written(server, table),
        server.folder / "t.parquet",
        server.folder / "t.xlsx",
    )
    table.write_parquet(parquet)
    table.write_excel(workbook)
    yield None
    for kind, path in {"CSV": file, "Parquet": parquet, "xlsx": workbook}.items():
        post_file(server, "/datasets/inspect", path, target="y", adverse=1)
        yield f"Inspecting {kind}"
    card = train_file(server, file, method="scorecard", folds=5)["id"]
    yield "Training a scorecard"
    post_file(server, "/evaluations", file, model=card)
    yield "Evaluating it"
    post_file(server, "/predict/batch", file, model=card)
    yield "Its recorded batch"
    post_file(server, "/outcomes", file, model=card)
    yield "Uploading outcomes"
    ok(server.get(f"/models/{card}/monitoring"))
    yield "Monitoring"
    ok(server.get("/decisions/export", params={"model": card}))
    yield "Exporting its records"
    assert ok(server.get("/decisions", params={"find": f"{rows}-7"}))["decisions"]
    yield "Finding a reference"


def first_paint(server):
    """From the address to a model's points on the page, with an empty cache."""
    model = ok(server.get("/models"))["models"][0]["id"]
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        start = time.perf_counter()
        page.goto(f"{server.url}/#/models/{model}", wait_until="commit")
        page.locator(".points").wait_for()
        return time.perf_counter() - start


def main():
    print_header("20 columns", *(f"{rows:,} rows" for rows in SIZES))
    with tempfile.TemporaryDirectory(prefix="whytree-bench-") as folder, Server(folder) as server:
        server.train_loans()  # so that its job process has started
        by_title = {}
        for rows in SIZES:
            work = steps(server, rows)
            next(work)
            while (step := timed(lambda work=work: next(work, None)))[1]:
                by_title.setdefault(step[1], []).append(f"{step[0]:.2g} s")
        for title, seconds in by_title.items():
            print_row(title, *seconds)
        print(f"\nThe console's first paint of a model: {first_paint(server):.2g} s")
