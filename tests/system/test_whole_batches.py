"""A batch is recorded whole or not at all, on either database."""

import random
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from tests.live import (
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
    wait_for,
)

LARGE = many_loans(70)


def recorded(server, model):
    return ok(server.get(f"/models/{model['id']}/monitoring"))["total"]


def start_large_batch(server, model):
    job = ok(server.upload("/predict/batch", LARGE, ASYNC, model=model["id"]))
    wait_for(lambda: server.stored_rows(model))
    return job


def assert_nothing_was_recorded(server, model):
    assert server.exported(model=model["id"]) == [] and recorded(server, model) == 0
    wait_for(lambda: server.stored_rows(model) == 0)


def test_a_batch_killed_at_random_points_has_all_of_its_rows_or_none(tmp_path, database):
    data, rows, chance, found = many_loans(20), 40_000, random.Random(0), set()
    with Server(tmp_path, **database) as server, ThreadPoolExecutor(1) as pool:
        for share in (0, *(chance.random() for _ in range(4)), 1, None):
            model, is_job = server.own_model(), chance.random() < 0.5
            headers = {"Idempotency-Key": model["id"]} | (ASYNC if is_job else {})
            sending = pool.submit(server.upload, "/predict/batch", data, headers, model=model["id"])
            if share is None:
                wait_for(
                    lambda model=model: server.exported(model=model["id"], reference="APP-0001")
                )
            else:
                wait_for(
                    lambda model=model, least=share * rows: (
                        server.stored_rows(model) >= max(least, 1)
                    )
                )
            server.stop(signal.SIGKILL)
            server.start()
            found.add(count := len(server.exported(model=model["id"])))
            assert count in (0, rows)
            if is_job:
                state = ok(server.get(f"/jobs/{sending.result().json()['id']}"))["state"]
                assert (state == "done") == (count == rows)
            elif sending.exception() is None:
                assert count == rows
            if share == 0:
                answers = server.batch(
                    model, data, record=True, headers={"Idempotency-Key": model["id"]}
                )
                assert [row["id"] for row in server.exported(model=model["id"])] == [
                    row["id"] for row in answers
                ]
            elif count == 0:
                ok(server.delete(f"/models/{model['id']}"))
    assert found == {0, rows}


def test_a_cancelled_batch_leaves_no_record(on_each_database):
    server = on_each_database
    job = start_large_batch(server, model := server.own_model())
    assert server.exported(model=model["id"]) == []
    assert ok(server.delete(f"/jobs/{job['id']}"))["state"] == "cancelled"
    assert_nothing_was_recorded(server, model)


def test_a_late_cancel_either_stops_the_batch_or_says_that_it_is_done(on_each_database):
    server = on_each_database
    for pause in (0, 0.01, 0.02, 0.04, 0.06, 0.1, 0.2):
        model = server.own_model()
        job = ok(server.upload("/predict/batch", LOANS, ASYNC, model=model["id"]))
        time.sleep(pause)
        state = ok(server.delete(f"/jobs/{job['id']}"))["state"]
        expected = {"done": 2000, "cancelled": 0}[state]
        time.sleep(0.2)  # in which a worker that runs on would finish
        assert len(server.exported(model=model["id"])) == expected


def test_a_client_that_hangs_up_leaves_no_record(on_each_database):
    server, model = on_each_database, on_each_database.own_model()
    connection, _ = server.begin_upload("/predict/batch", LARGE, model=model["id"])
    with connection:
        wait_for(lambda: server.stored_rows(model))
    assert_nothing_was_recorded(server, model)


def test_retiring_a_model_stops_its_batch(on_each_database):
    server = on_each_database
    job = start_large_batch(server, model := server.own_model())
    ok(server.put(f"/models/{model['id']}/retirement"))
    assert server.finished(job)["error"]["code"] == "model_retired"
    assert_nothing_was_recorded(server, model)


def test_a_disk_that_fills_up_leaves_no_record(tmp_path, database):
    with Server(tmp_path, **database) as server:
        job = start_large_batch(server, model := server.own_model())
        if database:  # PostgreSQL answers a full disk by refusing the statement
            server.sql(
                "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS "
                "$$ BEGIN RAISE disk_full; END $$;"
                "CREATE TRIGGER fill BEFORE INSERT ON decisions EXECUTE FUNCTION fill();"
                "CREATE TRIGGER fill BEFORE INSERT ON write_checks EXECUTE FUNCTION fill()"
            )
            refused(server.get("/health"), 503)
        for worker in [] if database else server.job_processes():
            worker.rlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
        assert server.finished(job)["error"]["status"] == 503
        assert_nothing_was_recorded(server, model)


def test_on_dask_a_cancel_leaves_no_record_and_a_dead_worker_no_upload(tmp_path, database):
    port = str(free_port())
    scheduler, temporary = f"tcp://127.0.0.1:{port}", tmp_path / "worker"
    temporary.mkdir()
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0"))
        arguments = ("worker", scheduler, "--nthreads", "1", "--no-nanny")
        worker = stack.enter_context(dask(*arguments, TMPDIR=str(temporary)))
        server = stack.enter_context(Server(tmp_path / "server", scheduler=scheduler, **database))
        job = start_large_batch(server, model := server.own_model())
        ok(server.delete(f"/jobs/{job['id']}"))
        assert_nothing_was_recorded(server, model)

        job = start_large_batch(server, model)
        worker.kill()
        assert not any(
            b"APP-0001" in each.read_bytes() for each in temporary.rglob("*") if each.is_file()
        )
        stack.enter_context(dask(*arguments))
        assert server.finished(job)["state"] == "done"
        wait_for(lambda: server.stored_rows(model) == 140_000)
        assert recorded(server, model) == 140_000


def test_exports_of_periods_that_follow_each_other_miss_nothing(on_each_database):
    server, model = on_each_database, on_each_database.own_model()
    since, exported, singles = datetime.now(UTC), [], []
    connection, rest = server.begin_upload(
        "/predict/batch", many_loans(20), 1000, model=model["id"]
    )

    def decide_singly():
        while not batch.done():
            singles.append(server.predict(model, DECLINED)["id"])

    def finish_batch():
        time.sleep(0.3)
        connection.sendall(rest)
        assert connection.recv(12) == b"HTTP/1.1 200"

    with connection, ThreadPoolExecutor(2) as pool:
        batch = pool.submit(finish_batch)
        deciding, is_last = pool.submit(decide_singly), False
        while not is_last:
            is_last, until = deciding.done(), datetime.now(UTC)
            exported += server.exported(
                model=model["id"], since=since.isoformat(), until=until.isoformat()
            )
            since = until
    batch.result(), deciding.result()
    assert len(exported) == 40_000 + len(singles)
    assert exported == server.exported(model=model["id"])
    times = [datetime.fromisoformat(row["at"]) for row in exported]
    assert times == sorted(times)


def test_batches_that_race_with_one_key_are_recorded_once(on_each_database):
    server, model = on_each_database, on_each_database.own_model()

    def send(_):
        return server.batch(model, LOANS, record=True, headers={"Idempotency-Key": model["id"]})

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(send, range(4)))
    assert all(each == answers[0] for each in answers)
    assert [row["id"] for row in server.exported(model=model["id"])] == [
        row["id"] for row in answers[0]
    ]


@pytest.mark.parametrize("odd", ["x" * 1000, "x" * 1001, "NaN", "own" + " " * 1200])
def test_whatever_a_batch_records_replays(on_each_database, odd):
    server = on_each_database
    model = server.own_model(knock_outs=[{"feature": "housing", "one_of": ["squat"]}])
    applicants = [DECLINED | {"housing": odd}, DECLINED | {"income": 2**63}, DECLINED]
    rows = server.batch(model, as_csv(list(DECLINED), map(dict.values, applicants)), record=True)
    assert bool(rows[0]["error"]) == (len(odd) > 1000) != bool(rows[0]["id"])
    for row in rows:
        assert row["error"] or ok(server.get(f"/decisions/{row['id']}/replay"))["matches"]
