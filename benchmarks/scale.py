"""Start-up, and how time and memory grow. It reads Linux's /proc, and needs about 10 GB."""

import re
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.data import mixed_table
from benchmarks.services import drive, post_file, train_file, written
from benchmarks.timing import print_header, print_row, timed
from tests.live import Server, as_csv, ok


def megabytes(pid, field="VmRSS"):
    return (
        int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        * 1024
        / 1e6
    )


@contextmanager
def peak_memory(server):
    """Of a job's process and its children together, with shared pages counted once."""
    peak, is_over = [0.0], threading.Event()

    def sample(job):
        while not is_over.wait(0.05):
            with suppress(OSError, psutil.Error):
                family = [job, *job.children()]
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family) / 1e6)

    (job,) = server.job_processes()
    watcher = threading.Thread(target=sample, args=[job])
    watcher.start()
    try:
        yield peak
    finally:
        is_over.set()
        watcher.join()
    peak[0] = max(peak[0], megabytes(job.pid, "VmHWM"))


def training(server, rows, title, **options):
    file = written(server, mixed_table(rows, seed=4))
    with peak_memory(server) as peak:
        seconds, model = timed(lambda: train_file(server, file, **options))
    times = peak[0] * 1e6 / file.stat().st_size
    print_row(
        f"`POST /models`, {rows:,} by 20, {title}",
        f"{seconds:.3g} s; peak {peak[0]:,.0f} MB, {times:.1f} times the CSV",
    )
    return model, file


def records(server, model, file):
    post_file(server, "/predict/batch", file, model=model["id"])
    seconds, page = timed(
        lambda: ok(server.get("/decisions", params={"model": model["id"], "decision": "declined"}))
    )
    lookup, _ = timed(lambda: ok(server.get(f"/decisions/{page['next']}")))
    print_row(
        "With 1,000,000 records: a filtered page; one record",
        f"{seconds * 1000:.0f} ms; {lookup * 1000:.0f} ms",
    )
    before, most, start = megabytes(server.process.pid), 0, time.perf_counter()
    with server.stream("GET", "/decisions/export") as export:
        for _ in export.iter_bytes(1 << 22):
            most = max(most, megabytes(server.process.pid))
    print_row(
        "Exporting them",
        f"{time.perf_counter() - start:.0f} s; server {before:.0f} MB before, at most {most:.0f} "
        "MB",
    )


def endurance(server):
    table = mixed_table(50_000, seed=4)
    model = train_file(server, written(server, table), max_depth=5)
    bodies, sizes, decided = (
        [{"model": model["id"], "features": row} for row in table.head(20_000).to_dicts()],
        [],
        0,
    )
    while decided < 1_000_000:
        decided += 20 * drive(server, "/predict", bodies, 128, 20)[0]
        sizes.append(megabytes(server.process.pid))
    print_row(
        f"{decided:,.0f} single decisions",
        f"server {sizes[0]:.0f} MB after 20 s, {sizes[-1]:.0f} MB at the end",
    )
    for number in range(1000):
        model = server.train(as_csv("x,y", [(0, 0), (number + 1, 1)]), adverse="1", folds=0)
        server.predict(model, {"x": number})
        sizes.append(megabytes(server.process.pid))
    print_row(
        "1,000 models, each trained and used",
        f"server {sizes[-900]:.0f} MB after 100, {sizes[-1]:.0f} MB at the end",
    )


def main():
    print_header("Scale", "Whytree")
    with tempfile.TemporaryDirectory(prefix="whytree-bench-") as folder:
        seconds, server = timed(lambda: Server(folder, access_log=False))
        with server:
            print_row("From `whytree serve` on an empty store to `/health`", f"{seconds:.1f} s")
            server.train_loans()
            records(server, *training(server, 1_000_000, "`cart`, depth 8", max_depth=8))
            training(server, 1_000_000, "default options", method="auto", folds=5)
            endurance(server)
            training(server, 10_000_000, "`cart`, depth 8", max_depth=8)
            training(server, 10_000_000, "default options", method="auto", folds=5)
