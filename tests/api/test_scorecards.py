"""A scorecard through the service, from training to monitoring, on both databases."""

import pytest

import whytree
from tests.generated import awkward_book
from tests.live import CREDITOR, DECLINED, LOANS, as_csv, ok, refused, rows_of
from tests.scorecards import Oracle


@pytest.fixture(scope="module")
def served(on_each_database):
    ok(on_each_database.put("/notice-settings", json=CREDITOR))
    model = on_each_database.train(LOANS, "defaulted", method="scorecard", folds=2)
    return on_each_database, model


def test_the_service_and_the_library_make_the_same_one(served):
    server, model = served
    own = whytree.fit(LOANS, "defaulted", method="scorecard", folds=2)
    assert model["id"] == own.id
    assert server.predict(model, DECLINED, record=False)["score"] == Oracle(own).score(DECLINED)


def test_a_record_keeps_the_whole_answer_and_replays(served):
    server, model = served
    answer = server.predict(model, DECLINED, reference="card-1")
    record = ok(server.get(f"/decisions/{answer['id']}"))
    assert {field: record[field] for field in answer} == answer
    assert ok(server.get(f"/decisions/{answer['id']}/replay"))["matches"]
    assert server.exported(reference="card-1")[0]["score"] == str(answer["score"])


def test_a_notice_gives_the_reasons_and_never_the_score(served):
    server, model = served
    answer = server.predict(model, DECLINED)
    notice = ok(server.get(f"/decisions/{answer['id']}/notice", params={"format": "text"}))
    for reason in answer["principal_reasons"]:
        assert reason["feature"].replace("_", " ") in notice.lower()
    assert "points" not in notice
    assert answer["decision"] == "declined"


def test_each_record_of_a_batch_is_the_single_answer(served):
    server, model = served
    people = rows_of(LOANS.decode())[:40]
    rows = server.batch(model, as_csv([*people[0]], map(dict.values, people)), record=True)
    for person, row in zip(people, rows, strict=True):
        recorded = ok(server.get(f"/decisions/{row['id']}"))
        single = server.predict(model, {name: person[name] for name in DECLINED}, record=False)
        for field in ("decision", "score", "risk", "reason"):
            assert recorded[field] == single[field]
        assert row["score"] == str(single["score"])


def test_monitoring_counts_scores_and_outcomes(served):
    server, _ = served
    model = server.train(awkward_book(), "bad", method="scorecard", folds=0)
    later = awkward_book(1500, seed=2)
    header, *lines = later.splitlines()
    numbered = [b"reference," + header, *(b"m%d,%s" % each for each in enumerate(lines))]
    rows = server.batch(model, b"\n".join(numbered), record=True)
    watch = f"/models/{model['id']}/monitoring"
    assert ok(server.get(watch))["alarms"] == []
    approved = [row["reference"] for row in rows if row["decision"] == "approved"]
    all_bad = as_csv("reference,bad", [(each, 1) for each in approved])
    ok(server.upload("/outcomes", all_bad, model=model["id"]))
    assert ok(server.get(watch))["alarms"]


def test_evaluations_comparisons_checks_and_the_document(served):
    server, model = served
    tree = server.train_loans()
    decisions = [row["decision"] for row in server.batch(model, LOANS)]
    evaluation = ok(server.upload("/evaluations", LOANS, model=model["id"]))
    assert evaluation["decisions"]["declined"] == decisions.count("declined")
    others = [row["decision"] for row in server.batch(tree, LOANS)]
    comparison = ok(server.upload("/comparisons", LOANS, model=tree["id"], other=model["id"]))
    assert comparison["unchanged"] == sum(map(str.__eq__, decisions, others, strict=True))
    assert isinstance(ok(server.get(f"/models/{model['id']}/checks")), list)
    page = ok(server.get(f"/models/{model['id']}/document"))
    assert f"{decisions.count('declined'):,}" in page


def test_the_table_is_a_csv_of_the_real_points(served):
    server, model = served
    response = server.get(f"/models/{model['id']}/export?format=table")
    assert response.headers["content-type"].startswith("text/csv")
    assert [int(row["points"]) for row in rows_of(response.text)] == [
        each["points"] for each in server.report(model)["points"]
    ]
    tree = server.train_loans()
    refused(server.get(f"/models/{tree['id']}/export?format=table"), 422, "scorecard")


def test_the_list_tells_models_apart(served):
    server, model = served
    listed = {each["id"]: each for each in ok(server.get("/models?limit=1000"))["models"]}
    assert [listed[model["id"]][name] for name in ("method", "auc", "cutoff", "min_score")] == [
        "scorecard",
        model["metrics"]["validation"]["auc"],
        model["cutoff"],
        model["scorecard"]["declines_below"],
    ]
