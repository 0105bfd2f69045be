import os
import signal
import sys

import psutil
import pytest

from benchmarks.data import mixed_table
from tests.generated import awkward_book
from tests.live import ASYNC, DECLINED, LOANS, Server, ok, refused, rows_of, wait_for
from whytree.parallel import THREADS

SLOW = mixed_table(60_000).write_csv().encode()


def start_slow_training(server):
    return ok(server.try_training(SLOW, adverse="1", method="auto", folds=20, headers=ASYNC))


def wait_until_fitting(server, job):
    wait_for(lambda: ok(server.get(f"/jobs/{job['id']}"))["progress"] > 0)


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("narrow"), job_processes=1, max_queued_jobs=1, shutdown_seconds=1
    ) as server:
        yield server


def test_training_and_batches_run_as_jobs(server, loans):
    response = server.try_training(LOANS, "defaulted", max_depth=4, min_leaf_rows=20, headers=ASYNC)
    assert (response.status_code, response.headers["location"]) == (
        202,
        f"/jobs/{response.json()['id']}",
    )
    job = server.finished(response.json())
    assert (job["state"], job["progress"], ok(server.get(job["result"]))) == ("done", 1, loans)
    large = LOANS + LOANS.partition(b"\n")[2] * 40
    job = server.finished(
        ok(server.upload("/predict/batch", large, ASYNC, model=loans["id"], record=False))
    )
    rows = rows_of(ok(server.get(job["result"])))
    assert [row["row"] for row in rows] == [str(at + 1) for at in range(82_000)]
    assert [row["reason"] for row in rows[-2000:]] == [
        row["reason"] for row in server.batch(loans, LOANS)
    ]
    failed = server.finished(ok(server.try_training(LOANS, "nothing", headers=ASYNC)))
    assert (failed["state"], failed["error"]["code"]) == ("failed", "unknown_column")


def test_decisions_flow_while_the_queue_is_full_and_a_job_can_be_cancelled(narrow):
    model = narrow.train_loans()
    running, queued = start_slow_training(narrow), start_slow_training(narrow)
    wait_until_fitting(narrow, running)
    response = narrow.try_training(LOANS, "defaulted")
    assert (refused(response, 429), response.headers["retry-after"]) == ("queue_full", "5")
    assert narrow.predict(model, DECLINED)["decision"] == "declined"
    (worker,) = narrow.job_processes()
    assert [ok(narrow.delete(f"/jobs/{job['id']}"))["state"] for job in (queued, running)] == [
        "cancelled"
    ] * 2
    wait_for(
        lambda: narrow.try_training(LOANS, "defaulted", max_depth=4, min_leaf_rows=20).is_success
    )
    assert [each["id"] for each in ok(narrow.get("/models"))["models"]] == [model["id"]]
    wait_for(lambda: not worker.is_running() or worker.cpu_percent(0.2) < 10)


def test_a_job_whose_worker_dies_is_retried_and_then_failed(narrow):
    narrow.train_loans()
    job, killed = start_slow_training(narrow), []
    wait_until_fitting(narrow, job)
    for _ in range(2):
        (worker,) = wait_for(
            lambda: [each for each in narrow.job_processes() if each not in killed]
        )
        worker.kill()
        killed.append(worker)
    assert narrow.finished(job)["error"]["code"] == "worker_died"
    assert narrow.train_loans()["leaves"] > 1


def test_a_job_past_its_memory_fails_with_the_cause(tmp_path):
    with Server(tmp_path, job_memory_bytes=900 << 20) as server:
        huge = SLOW + SLOW.partition(b"\n")[2] * 35
        response = server.try_training(huge, adverse="1", max_depth=2)
        # Python reports a failed allocation, while polars ends its process.
        status = {"out_of_memory": 413, "worker_died": 503}[response.json()["code"]]
        refused(response, status, "memory")
        assert server.train_loans()["leaves"] > 1


def test_a_stopped_server_leaves_no_job_hanging_and_no_upload_behind(tmp_path):
    with Server(tmp_path, shutdown_seconds=1) as server:
        job = start_slow_training(server)
        server.stop()
        server.start()
        assert ok(server.get(f"/jobs/{job['id']}"))["error"]["code"] == "server_stopped"
        wait_until_fitting(server, start_slow_training(server))
        workers = server.job_processes()
        server.stop(signal.SIGKILL)
        (upload,) = server.temporary.glob("*/file")
        # As in a container, where the next server has the same process id.
        upload.parent.rename(server.temporary / f"whytree-uploads-{os.getpid()}-x")
        server.start()
        assert not list(server.temporary.glob("*/file"))
        wait_for(
            lambda: (
                not any(
                    each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers
                )
            )
        )


@pytest.mark.skipif(sys.platform != "linux" or THREADS < 2, reason="folds run in turn here")
@pytest.mark.parametrize("ending", ["cancelled", "done"])
def test_no_process_of_a_fold_outlives_a_cancel_or_the_death_of_another(tmp_path, ending):
    with Server(tmp_path) as server:
        job = ok(server.upload("/models", awkward_book(), ASYNC, target="bad"))
        folds = wait_for(
            lambda: [child for each in server.job_processes() for child in each.children()]
        )
        if ending == "cancelled":
            ok(server.delete(f"/jobs/{job['id']}"))
        else:
            folds[0].kill()  # the job is then tried once more
        assert server.finished(job)["state"] == ending
        wait_for(lambda: not any(map(is_at_work, folds)))


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
