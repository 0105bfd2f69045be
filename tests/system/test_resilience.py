"""Crashes, full disks and restarts. No answered decision may be lost or recorded twice."""

import re
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil

from tests.live import (
    APPROVED,
    ASYNC,
    DECLINED,
    LOANS,
    Server,
    as_csv,
    dask,
    free_port,
    many_loans,
    ok,
    refused,
    rows_of,
    wait_for,
    whytree,
)
from tests.system.test_jobs import SLOW


@contextmanager
def load(urls, model, threads=8):
    """Applicants arrive until the block ends. Each is sent again, with its key, until answered."""
    answers, stop = {}, threading.Event()

    def send(thread):
        with httpx.Client(trust_env=False, timeout=30) as client:
            deadline, number, attempt = time.monotonic() + 240, 0, thread
            while not stop.is_set() and time.monotonic() < deadline:
                reference, attempt = f"{thread}-{number}", attempt + 1
                body = {"model": model, "features": DECLINED, "reference": reference}
                with suppress(httpx.TransportError):
                    response = client.post(
                        f"{urls[attempt % len(urls)]}/predict",
                        json=body,
                        headers={"Idempotency-Key": reference},
                    )
                    if response.status_code != 503:
                        answers[reference], number = ok(response), number + 1
                time.sleep(0.02)

    with ThreadPoolExecutor(threads) as pool:
        sending = [pool.submit(send, thread) for thread in range(threads)]
        try:
            yield answers
        finally:
            stop.set()
    for each in sending:
        each.result()


def more_answers(answers):
    count = len(answers)
    wait_for(lambda: len(answers) > count + 60)


def assert_each_is_recorded_once(server, answers, batched=()):
    """`batched` holds the reference of each row of a recorded batch, repeats included."""
    rows = [row for row in rows_of(ok(server.get("/decisions/export"))) if row["reference"]]
    from_batch = set(batched)
    batch_records = [row["reference"] for row in rows if row["reference"] in from_batch]
    assert sorted(batch_records) == sorted(batched)
    rows = [row for row in rows if row["reference"] not in from_batch]
    recorded = {row["reference"]: (row["id"], row["model"]) for row in rows}
    assert len(recorded) == len(rows)
    assert all(
        recorded.get(reference) == (each["id"], each["model"])
        for reference, each in answers.items()
    )


def test_kill_9_under_load_loses_no_answered_decision(tmp_path):
    with Server(tmp_path) as server:
        model = server.train_loans()
        narrow = server.train(as_csv("x,y", [("300000.00", 0), ("300000.01", 1)]), adverse="1")
        before = server.batch(model, LOANS)
        with load([server.url], model["id"]) as answers:
            for _ in range(4):
                more_answers(answers)
                server.stop(signal.SIGKILL)
                server.start()
        assert_each_is_recorded_once(server, answers)
        assert server.batch(model, LOANS) == before
        assert [server.predict(narrow, {"x": x})["decision"] for x in (300000, 300000.01)] == [
            "approved",
            "declined",
        ]


def test_a_damaged_model_file_affects_only_itself(tmp_path):
    with Server(tmp_path) as server:
        damaged, sound = server.train_loans(max_depth=2), server.train_loans()
        server.stop()
        file = server.store / "models" / f"{damaged['id']}.json"
        file.write_bytes(file.read_bytes().replace(b'"below": ', b'"below": 1'))
        (file.parent / f"{'0' * 24}.json").write_text("{")
        server.start()
        assert (
            refused(server.try_predicting(damaged, DECLINED), 409, damaged["id"]) == "damaged_model"
        )
        assert server.predict(sound, DECLINED)["decision"] == "declined"
        assert len(ok(server.get("/models"))["models"]) == 2
        server.train_loans(max_depth=2)
        assert server.predict(damaged, DECLINED)["decision"] == "declined"


def test_a_record_that_cannot_be_written_gives_no_decision(tmp_path):
    with Server(tmp_path, access_log=False) as server:
        model, process = server.train_loans(), psutil.Process(server.process.pid)
        server.predict(model, DECLINED)
        # To the server, a limit on file size is a full disk.
        process.rlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
        assert refused(server.get("/health"), 503, "disk") == "store_unavailable"
        assert refused(server.try_predicting(model, DECLINED), 503) == "store_unavailable"
        refused(
            server.upload("/predict/batch", LOANS[:1000].rpartition(b"\n")[0], model=model["id"]),
            503,
        )
        assert server.predict(model, DECLINED, record=False)["decision"] == "declined"
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        ok(server.get("/health"))
        server.predict(model, DECLINED)
        assert len(ok(server.get("/decisions"))["decisions"]) == 2


def test_every_worker_sees_a_move_at_once_and_metrics_add_up(tmp_path):
    with Server(tmp_path, workers=2) as server:
        models, fresh = (
            [server.train_loans(max_depth=depth)["id"] for depth in (2, 3)],
            {"Connection": "close"},
        )
        for turn in range(30):
            ok(server.put("/aliases/live", json={"model": models[turn % 2]}, headers=fresh))
            with ThreadPoolExecutor(4) as pool:
                answers = pool.map(
                    lambda _: server.predict("live", APPROVED, headers=fresh), range(4)
                )
            assert {answer["model"] for answer in answers} == {models[turn % 2]}
        assert re.search(
            r'whytree_decisions_total\{decision="approved"\} 120', ok(server.get("/metrics"))
        )


def test_two_replicas_and_a_dask_cluster_survive_failures(tmp_path, postgres):
    url, port = postgres.new_database(), str(free_port())
    scheduler = f"tcp://127.0.0.1:{port}"
    worker = ("worker", scheduler, "--nthreads", "1", "--no-nanny")
    with ExitStack() as stack:
        with Server(tmp_path / "laptop") as laptop:
            old = laptop.train_loans(max_depth=2)
            moved = laptop.predict(old, DECLINED)
            assert whytree("restore", laptop.store, "--database-url", url).returncode == 0
            document = laptop.export(old, "json")
        stack.enter_context(dask("scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0"))
        doomed = stack.enter_context(dask(*worker))
        one, two = (
            stack.enter_context(Server(tmp_path / name, database_url=url, scheduler=scheduler))
            for name in "ab"
        )
        assert (
            ok(two.get(f"/decisions/{moved['id']}/replay"))["matches"]
            and two.export(old, "json") == document
        )

        new = one.train_loans()
        refused(one.try_training(LOANS, "nothing"), 422, "`target`")
        assert two.predict(new, DECLINED)["decision"] == "declined"
        ok(one.put("/aliases/live", json={"model": old["id"]}))
        with load([one.url, two.url], "live") as answers:
            more_answers(answers)
            ok(one.put("/aliases/live", json={"model": new["id"]}))
            assert two.predict("live", DECLINED)["model"] == new["id"]

            job = ok(two.try_training(SLOW, adverse="1", max_depth=8, folds=10, headers=ASYNC))
            wait_for(lambda: ok(one.get(f"/jobs/{job['id']}"))["progress"] > 0)
            doomed.kill()
            one.stop(signal.SIGKILL)
            stack.enter_context(dask(*worker))
            assert two.finished(job)["state"] == "done"

            postgres.crash()
            refused(two.get("/health"), 503)
            ok(two.get("/health/live"))
            postgres.start()
            one.start()
            more_answers(answers)
        batch = two.batch(new, many_loans(3), record=True)
        batched = [f"APP-{number:04}" for number in range(1, 2001)] * 3
        assert [row["reference"] for row in batch] == batched
        assert {answer["model"] for answer in answers.values()} == {old["id"], new["id"]}
        assert_each_is_recorded_once(one, answers, batched)
        assert not one.store.exists()

        assert whytree("backup", tmp_path / "backup", database_url=url).returncode == 0
        assert (
            whytree("restore", tmp_path / "backup", store=tmp_path / "again" / "store").returncode
            == 0
        )
    with Server(tmp_path / "again") as restored:
        assert_each_is_recorded_once(restored, answers, batched)
        assert all(
            ok(restored.get(f"/decisions/{each['id']}/replay"))["matches"]
            for each in answers.values()
        )


def test_the_service_works_behind_pgbouncer_in_transaction_mode(tmp_path, postgres):
    with (
        postgres.behind_pgbouncer() as url,
        Server(tmp_path, database_url=url, workers=2) as server,
    ):
        model = server.train_loans()
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda _: server.predict(model, DECLINED), range(300)))
        rows = server.batch(model, many_loans(5), record=True)
        assert len(server.exported()) == len(answers) + len(rows)
        assert "10,300 decision" in whytree("backup", tmp_path / "backup", database_url=url).stdout
