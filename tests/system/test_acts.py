"""Releases, reviews and backups do what was asked, or say why not."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import whytree as library
from tests.live import (
    APPROVED,
    BIN,
    DECLINED,
    LOANS,
    Server,
    clean_environment,
    many_loans,
    ok,
    refused,
    wait_for,
    whytree,
)
from whytree.server.services.administration import opened


def test_a_repeated_or_stale_rollback_changes_nothing(on_each_database):
    server, path = on_each_database, "/aliases/rolled"
    good, bad, newer = (server.own_model()["id"] for _ in range(3))
    for seen, model in enumerate((good, bad)):
        ok(server.put(path, json={"model": model, "from_number": seen}))
    with ThreadPoolExecutor(6) as pool:
        tries = pool.map(
            lambda _: server.post(f"{path}/rollback", json={"from_number": 2}), range(6)
        )
    assert sorted(each.status_code for each in tries) == [200, *[409] * 5]
    stale = server.put(path, json={"model": newer, "from_number": 2})
    assert refused(stale, 409, "move 3, a rollback") == "alias_moved"
    refused(server.delete(f"{path}?from_number=2"), 409)
    history = ok(server.get(f"{path}/history"))
    assert [(move["model"], move["undoes"]) for move in history] == [
        (good, 2),
        (bad, None),
        (good, None),
    ]


def test_the_client_says_what_it_saw(on_each_database):
    server = on_each_database
    good, bad, newer = (server.own_model()["id"] for _ in range(3))
    with library.Client(server.url) as one, library.Client(server.url) as other:
        for model in (good, bad):
            one.release("by-client", model)
        assert one.roll_back("by-client").model == good
        for client in (one, other):
            with pytest.raises(library.Conflict):
                client.roll_back("by-client")
        one.release("by-client", bad)
        other.release("by-client", newer)
        with pytest.raises(library.Conflict):
            one.roll_back("by-client")

        answer = one.predict("by-client", DECLINED)
        assert answer.model == newer
        one.review(answer.id, "approved")
        with pytest.raises(library.Conflict, match="after_review=1"):
            other.review(answer.id, "declined", ["Not verified"])
        assert other.review(answer.id, "declined", ["Not verified"], after_review=1).number == 2


def test_of_reviewers_who_saw_the_same_record_one_wins(on_each_database):
    server = on_each_database
    path = f"/decisions/{server.predict(server.own_model(), DECLINED)['id']}"
    review = {"decision": "approved", "after_review": 0}
    with ThreadPoolExecutor(6) as pool:
        tries = pool.map(lambda _: server.post(f"{path}/reviews", json=review), range(6))
    assert sorted(each.status_code for each in tries) == [201, *[409] * 5]
    assert len(ok(server.get(path))["reviews"]) == 1


def test_a_release_must_fit_the_live_model_unless_it_is_forced(on_each_database):
    server, path = on_each_database, "/aliases/fitted"
    live = server.train_loans(max_depth=1)
    good_label = live["labels"][0]
    misfits = {
        "its task is classification": server.train(LOANS, "housing", max_depth=2),
        "it predicts": server.train(
            LOANS.replace(b"defaulted", b"charged_off"), "charged_off", max_depth=2
        ),
        "wages": server.train(LOANS.replace(b"income", b"wages"), "defaulted", max_depth=5),
        "bankruptcy": server.revise(
            live, knock_outs=[{"feature": "bankruptcy", "one_of": ["yes"]}]
        ),
        "takes as good": server.train_loans(adverse=good_label),
    }
    ok(server.put(path, json={"model": live["id"]}))
    for words, model in misfits.items():
        response = server.put(path, json={"model": model["id"]})
        assert refused(response, 409, words, "`force`") == "release_does_not_fit"
        assert ok(server.put(path, json={"model": model["id"], "force": True}))["forced"]
        assert ok(server.post(f"{path}/rollback"))["model"] == live["id"]
    deeper = server.train_loans()
    assert len(deeper["inputs"]) > len(live["inputs"])
    assert not ok(server.put(path, json={"model": deeper["id"], "force": True}))["forced"]


def test_the_final_decision_finds_all_who_are_owed_a_notice(on_each_database):
    server, model = on_each_database, on_each_database.own_model()
    declined, spared, overruled = (
        server.predict(model, each)["id"] for each in (DECLINED, DECLINED, APPROVED)
    )
    ok(server.post(f"/decisions/{spared}/reviews", json={"decision": "approved"}))
    review = {"decision": "declined", "reasons": ["Not verified"]}
    ok(server.post(f"/decisions/{overruled}/reviews", json=review))
    owed = {"model": model["id"], "final_decision": "declined"}
    assert [each["id"] for each in ok(server.get("/decisions", params=owed))["decisions"]] == [
        overruled,
        declined,
    ]
    assert [
        (row["id"], row["decision"], row["reviewed_by"]) for row in server.exported(**owed)
    ] == [
        (declined, "declined", ""),
        (overruled, "approved", "local"),
    ]


def test_an_interrupted_backup_is_neither_restored_nor_served(tmp_path, database):
    backup, again = tmp_path / "backup", tmp_path / "again"
    with Server(tmp_path, **database) as server:
        server.batch(server.train_loans(), many_loans(40), record=True)
        source = {"store": server.store, **database}
    copying = subprocess.Popen([BIN / "whytree", "backup", backup], env=clean_environment(**source))
    wait_for(lambda: list(backup.glob("models/*.json")))
    copying.send_signal(signal.SIGKILL)
    copying.wait()
    for result in (whytree("restore", backup, store=again), whytree("serve", store=backup)):
        assert result.returncode == 1 and "interrupted" in result.stderr
    assert whytree("backup", backup, **source).returncode == 0
    assert "80,000 decision" in whytree("restore", backup, store=again).stdout


def test_a_backup_that_was_cut_off_before_it_began_is_refused(tmp_path):
    with opened(str(tmp_path / "blank")):
        pass
    result = whytree("restore", tmp_path / "blank", store=tmp_path / "new")
    assert result.returncode == 1 and "holds nothing" in result.stderr
