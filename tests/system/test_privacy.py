"""Who can see an applicant's data, and for how long it is kept."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.live import ASYNC, CREDITOR, DECLINED, LOANS, Server, ok, refused, wait_for
from whytree.server.services.access import ROLES, create_key
from whytree.server.services.administration import opened

ADDRESSEE = {"applicant_name": "Zed O'Example", "applicant_address": "77 Private Lane\nExampleton"}


@pytest.fixture
def keyed(tmp_path, database):
    roles = {role: [role] for role in ROLES} | {"other": ["decide"], "all": ROLES}
    with opened(database.get("database_url", str(tmp_path / "store"))) as store:
        keys = {name: create_key(store, name, own) for name, own in roles.items()}
    with Server(tmp_path, **database) as server:
        server.keys = {name: {"Authorization": f"Bearer {key}"} for name, key in keys.items()}
        server.headers.update(server.keys["all"])
        ok(server.put("/notice-settings", json=CREDITOR))
        yield server


def test_no_id_gives_another_away(on_each_database):
    server, model = on_each_database, on_each_database.own_model()
    batch = [row["id"] for row in server.batch(model, LOANS, record=True)]
    singles = [server.predict(model, DECLINED)["id"] for _ in range(300)]
    for ids in (batch, singles):
        assert len({each[-16:] for each in ids}) == len(ids)
        assert all(len({each[-place] for each in ids}) == 16 for place in range(1, 17))
        for digit in set("0123456789abcdef") - {ids[0][-1]}:
            refused(server.get(f"/decisions/{ids[0][:-1]}{digit}"), 404)


def test_each_role_does_its_own_job_and_no_more(keyed):
    keys, model = keyed.keys, keyed.own_model(refer_from=0.01)
    job = ok(keyed.upload("/predict/batch", LOANS, ASYNC | keys["decide"], model=model["id"]))
    for name in ("other", "all"):
        for method, path in (("GET", ""), ("DELETE", ""), ("GET", "/result")):
            refused(keyed.request(method, f"/jobs/{job['id']}{path}", headers=keys[name]), 404)
    wait_for(lambda: keyed.get(f"/jobs/{job['id']}/result", headers=keys["decide"]).is_success)

    for role in set(ROLES) - {"decide"}:
        assert "id" not in keyed.predict(model, DECLINED, headers=keys[role], record=False)
        assert len(keyed.batch(model, LOANS, headers=keys[role])) == 2000
        refused(keyed.try_predicting(model, DECLINED, keys[role]), 403, "what-if")
        refused(keyed.upload("/predict/batch", LOANS, keys[role], model=model["id"]), 403)
    assert len(keyed.exported()) == 2000

    queue = keyed.get("/decisions?final_decision=referred&limit=1", headers=keys["review"])
    path = f"/decisions/{ok(queue)['decisions'][0]['id']}"
    decline = {"decision": "declined", "reasons": ["Income not verified"]}
    ok(keyed.post(f"{path}/reviews", json=decline, headers=keys["review"]))
    refused(keyed.get(f"{path}/notice", headers=keys["audit"]), 403, "no such notice yet")
    assert ok(keyed.get(f"{path}/notices")) == []
    notice = ok(keyed.get(f"{path}/notice", headers=keys["review"]))
    assert ok(keyed.get(f"{path}/notice", headers=keys["audit"])) == notice
    refused(keyed.get(f"{path}/notice?form=eu", headers=keys["audit"]), 403)
    refused(keyed.get("/decisions/export", headers=keys["review"]), 403)
    refused(keyed.post(f"{path}/erasure", json={"why": "x"}, headers=keys["review"]), 403)


def is_on_disk(server, *texts):
    files = [file.read_bytes() for file in server.store.glob("whytree.db*")]
    return any(text.encode() in file for text in texts for file in files)


def test_erasure_takes_the_inputs_and_the_addressee(on_each_database):
    server = on_each_database
    ok(server.put("/notice-settings", json=CREDITOR))
    answer = server.predict(server.own_model(), DECLINED | {"debt_ratio": 55.123456789})
    path = f"/decisions/{answer['id']}"
    issued = ok(server.post(f"{path}/notices", json=ADDRESSEE))
    refused(server.post(f"{path}/erasure", json={}), 422, "`why`")
    response = server.post(f"{path}/erasure", json={"why": "asked for"})
    record, erasure = ok(response), response.json()["erasure"]
    assert (response.status_code, record["inputs"], erasure["why"]) == (200, None, "asked for")
    assert erasure["completed_at"] >= erasure["at"] and record["reason"] == answer["reason"]
    assert {step["value"] for step in record["path"]} == {None}
    assert refused(server.get(f"{path}/replay"), 409) == "inputs_erased"
    assert not is_on_disk(server, "55.123456789", "Zed O", "Private Lane")
    expected = issued["text"]
    for value in ADDRESSEE.values():
        expected = expected.replace(value, "[erased]")
    assert ok(server.get(f"{path}/notice")) == expected

    assert "Zed O" in ok(server.post(f"{path}/notices", json=ADDRESSEE))["text"]
    kept = server.get(f"{path}/notices").text
    assert "Zed O" not in kept and "Private Lane" not in kept and not is_on_disk(server, "Zed O")


def test_erasure_during_a_backup_stalls_nobody_and_says_when_it_is_done(tmp_path):
    with Server(tmp_path) as server:
        model = server.train_loans()
        path = f"/decisions/{server.predict(model, DECLINED | {'debt_ratio': 55.987654321})['id']}"
        with closing(sqlite3.connect(server.store / "whytree.db")) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT count(*) FROM decisions").fetchall()
            # Both would wait for as long as this reader lasts, if they waited for it at all.
            response = server.post(f"{path}/erasure", json={"why": "asked for"}, timeout=10)
            assert (response.status_code, response.json()["inputs"]) == (202, None)
            for _ in range(25):
                server.predict(model, DECLINED)
                time.sleep(0.05)
            assert ok(server.get(path))["erasure"]["completed_at"] is None
            server.stop()
            server.start()
        wait_for(lambda: ok(server.get(path))["erasure"]["completed_at"])
        assert not is_on_disk(server, "55.987654321")


def test_a_jobs_file_goes_after_seven_days_though_no_other_job_comes(on_each_database):
    server = on_each_database
    job = ok(server.upload("/predict/batch", LOANS, ASYNC, model=server.own_model()["id"]))
    ok(server.get(server.finished(job)["result"]))
    week = 7 * 24 * 3600 * 10**6
    server.sql("UPDATE jobs SET seen_at = seen_at - :week WHERE id = :id", week=week, id=job["id"])
    refused(server.get(f"/jobs/{job['id']}/result"), 404, "7 days")
    wait_for(lambda: not server.sql("SELECT count(*) FROM jobs WHERE id = :id", id=job["id"]))
    assert not server.sql("SELECT count(*) FROM job_outputs WHERE job = :id", id=job["id"])
