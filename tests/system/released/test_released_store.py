"""What a release stored opens whole, and a program written for that release keeps working."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.live import (
    DECLINED,
    RELEASED_COMMIT,
    ROOT,
    Server,
    as_csv,
    clean_environment,
    ok,
    refused,
    whytree,
)
from tests.system.released.make_store import AWKWARD_COLUMNS, awkward_rows
from whytree.model.json_form import dump_model, load_model
from whytree.score.scorer import Scorer
from whytree.server.services.access import KEY_CACHE_SECONDS, create_key
from whytree.server.services.administration import opened

RELEASED = Path(__file__).parent / "0.1.0"
FACTS = json.loads((RELEASED / "facts.json").read_text())
RECORDS = FACTS["said"]["/decisions?limit=1000"]["decisions"]


def still_holds(then, now):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict):
        return all(key in now and still_holds(value, now[key]) for key, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(still_holds, then, now, strict=True))
    return then == now


COMMAND = "from whytree.cli import main; main()"


def as_released(folder, arguments, **settings):
    """Runs Python with the released code. Gives what it prints."""
    archive = subprocess.run(
        ["git", "archive", RELEASED_COMMIT, "service"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the released commit {RELEASED_COMMIT}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return subprocess.check_output(
        [sys.executable, *arguments],
        cwd=folder / "service",
        env=clean_environment(**settings),
        text=True,
    )


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    store, settings = shutil.copytree(RELEASED / "store", folder / "store"), {}
    if request.param == "postgres":
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
        as_released(folder, ["-c", COMMAND, "restore", store], **settings)
    with Server(folder, **settings) as server:
        server.headers["Authorization"] = f"Bearer {FACTS['keys']['live']}"
        yield server


@pytest.mark.parametrize("path", FACTS["said"])
def test_the_service_says_what_it_said(upgraded, path):
    assert still_holds(FACTS["said"][path], ok(upgraded.get(path)))


def test_every_model_opens_with_its_bytes(upgraded):
    for model_id in FACTS["models"].values():
        stored = (RELEASED / "store/models" / f"{model_id}.json").read_text()
        assert upgraded.export({"id": model_id}, "json") == stored
        assert upgraded.report({"id": model_id})["model"] == model_id


def test_every_decision_replays(upgraded):
    assert {record["decision"] for record in RECORDS} == {"approved", "referred", "declined", None}
    for record in RECORDS:
        replay = upgraded.get(f"/decisions/{record['id']}/replay")
        if record["erasure"]:
            assert refused(replay, 409) == "inputs_erased"
        else:
            assert ok(replay)["matches"], replay.text


def test_keys_and_idempotency_keys_still_hold(upgraded):
    features, headers = {"bankruptcy": "no"} | DECLINED, {"Idempotency-Key": "once"}
    retried = upgraded.predict("production", features, reference="APP-1", headers=headers)
    assert retried == FACTS["retried"]
    revoked = {"Authorization": f"Bearer {FACTS['keys']['revoked']}"}
    refused(upgraded.get("/models", headers=revoked), 401)


def test_an_old_decline_gets_its_first_notice(upgraded):
    (record,) = (each for each in RECORDS if each["reference"] == "no notice yet")
    notice = ok(upgraded.get(f"/decisions/{record['id']}/notice"))
    assert record["principal_reasons"]
    assert all(reason["text"] in notice for reason in record["principal_reasons"])


PROGRAM = """
import whytree
applicant = {"income": 28000, "debt_ratio": 55, "years_employed": 1, "late_payments": 3,
             "housing": "rent"}
with whytree.Client() as client:
    assert client.inspect(LOANS)["rows"] == 2000
    model = client.train(LOANS, "defaulted", max_leaves=8, folds=2)
    revised = client.revise(model.id, cutoff=0.4, columns={"income": {"label": "Income"}})
    assert client.import_model(client.export(revised.id)) == client.model(revised.id)
    for each in (model, revised):
        client.release("old-client", each.id)
    assert client.roll_back("old-client").model == model.id
    answer = client.predict("old-client", applicant, reference="old client")
    assert answer.decision == "declined" and client.replay(answer.id).matches
    assert "NOTICE" in client.notice(answer.id)
    client.review(answer.id, "approved")
    (record,) = client.decisions(reference="old client")
    assert record.final_decision == "approved"
    assert len(client.predict_batch("old-client", LOANS).splitlines()) == 2001
    assert client.monitoring("old-client")["total"] == 2001
    assert len(client.report(model.id)["leaves"]) == model.leaves
print(whytree.__file__)
"""


def test_the_released_client_works(tmp_path):
    with Server(tmp_path / "server") as server:
        ok(server.put("/notice-settings", json=FACTS["said"]["/notice-settings"]))
        program = f"LOANS = {str(ROOT / 'examples/loans.csv')!r}{PROGRAM}"
        imported_from = as_released(tmp_path, ["-c", program], url=server.url)
    assert imported_from.startswith(str(tmp_path))


def test_the_default_stores_model_opens_whole():
    stored = (ROOT / "model_store/models/841a8e362c872c77ff5bdade.json").read_bytes()
    model = load_model(stored)
    assert dump_model(model) == stored
    assert Scorer(model).score([DECLINED])[0].explanation.decision == "declined"


def test_an_old_model_gets_todays_reasons_and_checks(upgraded):
    replays = [
        ok(upgraded.get(f"/decisions/{record['id']}/replay"))
        for record in RECORDS
        if record["model"] == FACTS["models"]["awkward"]
    ]
    assert any(replay["reasons_then"] != replay["reasons_now"] for replay in replays)
    assert all(
        replay["reasons_now"] == replay["replayed"]["principal_reasons"] for replay in replays
    )
    gravest = ok(upgraded.get(f"/models/{FACTS['models']['awkward']}/checks"))[0]
    assert (gravest["code"], gravest["feature"]) == ("protected_attribute", "black")
    assert upgraded.report({"id": FACTS["models"]["revised"]})["train"]["cutoffs"] == []


def test_a_keyed_batch_is_still_known_by_its_key(upgraded):
    applicants = as_csv([*AWKWARD_COLUMNS, "bad"], awkward_rows(30, seed=2))
    model = FACTS["models"]["awkward"]
    rows = upgraded.batch(
        {"id": model}, applicants, record=True, headers={"Idempotency-Key": "awkward"}
    )
    assert {row["id"] for row in rows} == {each["id"] for each in RECORDS if each["model"] == model}


def test_a_dash_is_still_a_blank_for_an_old_model(upgraded):
    model, header = {"id": FACTS["models"]["auto"]}, list(DECLINED)
    rows = [
        [(DECLINED | {"income": cell}).values(), ["52,000", 20, 9, 0, "own"]] for cell in ("-", "")
    ]
    dashed, blank = (upgraded.batch(model, as_csv(header, each)) for each in rows)
    assert dashed == blank


def test_an_old_notice_hands_on_its_details_and_gives_up_its_addressee(upgraded):
    path = f"/decisions/{FACTS['retried']['id']}"
    plain, named = FACTS["said"][f"{path}/notices"][0], FACTS["said"][f"{path}/notices"][1]
    ok(upgraded.post(f"{path}/reviews", json={"decision": "declined", "reasons": ["Second look"]}))
    refused(upgraded.get(f"{path}/notice"), 409, "`bureau.phone`")
    new = ok(upgraded.post(f"{path}/notices", json={"bureau": {"phone": "555-0100"}}))["text"]
    assert "To: An Applicant" in new and "Example Bureau, 3 Example Street, 555-0100" in new
    ok(upgraded.post(f"{path}/erasure", json={"why": "asked for"}))
    kept = ok(upgraded.get(f"{path}/notices"))
    for part in ("text", "html"):
        assert kept[0][part] == plain[part]
        assert kept[1][part] == named[part].replace("An Applicant", "[erased]")
    assert "An Applicant" not in json.dumps(kept)


def test_a_numbered_id_opens_only_for_its_caller_and_for_those_who_may_search(upgraded):
    with opened(upgraded.location) as store:
        keys = {role: create_key(store, f"another-{role}", [role]) for role in ("decide", "review")}
    time.sleep(KEY_CACHE_SECONDS)
    new = upgraded.predict(FACTS["models"]["auto"], DECLINED)
    for role, status in (("decide", 404), ("review", 200)):
        headers = {"Authorization": f"Bearer {keys[role]}"}
        for part in ("", "/notices"):
            old = upgraded.get(f"/decisions/{RECORDS[0]['id']}{part}", headers=headers)
            assert old.status_code == status
        ok(upgraded.get(f"/decisions/{new['id']}", headers=headers))


def test_a_keyed_batch_that_was_left_in_part_is_completed_once(upgraded):
    model = {"id": FACTS["models"]["ruled"]}
    before = [row["id"] for row in upgraded.exported(model=model["id"])]
    upgraded.sql("DELETE FROM decisions WHERE model = :id AND id > :last", **model, last=before[9])
    applicants = as_csv([*AWKWARD_COLUMNS, "bad"], awkward_rows(30, seed=2))
    first, second = (
        upgraded.batch(model, applicants, record=True, headers={"Idempotency-Key": "ruled"})
        for _ in range(2)
    )
    after = [row["id"] for row in upgraded.exported(model=model["id"])]
    assert first == second and [row["id"] for row in first] == after
    assert after[:10] == before[:10] and len(after) == len(before)


def test_restoring_a_released_store_leaves_it_as_it_was(tmp_path, database):
    backup = shutil.copytree(RELEASED / "store", tmp_path / "backup")
    result = whytree("restore", backup, store=tmp_path / "new", **database)
    assert f"{len(RECORDS)} decision(s)" in result.stdout
    assert (backup / "whytree.db").read_bytes() == (RELEASED / "store/whytree.db").read_bytes()
