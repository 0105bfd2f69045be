from concurrent.futures import ThreadPoolExecutor

from tests.live import APPROVED, CREDITOR, DECLINED, LOANS, Server, as_csv, ok, refused, rows_of


def test_the_whole_story(tmp_path):
    templates = tmp_path / "templates"
    templates.mkdir()
    with Server(tmp_path, templates=templates) as server:
        wording = {"late_payments": {"high": {"reason": "Late payments <recent>", "code": "L1"}}}
        first = server.revise(server.train_loans(), columns=wording)
        ok(server.put("/aliases/production", json={"model": first["id"], "why": "launch"}))
        answer = server.predict("production", DECLINED, reference="APP-1")
        path = f"/decisions/{answer['id']}"
        assert (answer["model"], answer["decision"]) == (first["id"], "declined")

        assert (
            refused(server.get(f"{path}/notice"), 409, "creditor_name") == "creditor_details_needed"
        )
        ok(server.put("/notice-settings", json=CREDITOR))
        notice = ok(server.get(f"{path}/notice"))
        for words in (
            *CREDITOR.values(),
            "Equal Credit Opportunity Act",
            "Late payments <recent>",
            "debt ratio is too high",
        ):
            assert words in notice
        assert "at least" not in notice and "not an offer" not in notice
        assert "Late payments &lt;recent&gt;" in ok(server.get(f"{path}/notice?format=html"))
        ok(
            server.put(
                "/notice-settings", json=CREDITOR | {"show_thresholds": True, "show_recourse": True}
            )
        )
        assert ok(server.get(f"{path}/notice")) == notice
        european = ok(server.get(f"{path}/notice?form=eu"))
        assert all(
            words in european
            for words in ("automated", "have a person review", "at least", "not an offer")
        )

        refused(server.post(f"{path}/reviews", json={"decision": "declined"}), 422, "`reasons`")
        ok(
            server.post(
                f"{path}/reviews",
                json={
                    "decision": "declined",
                    "reasons": ["Income not verified"],
                    "note": "private",
                },
            )
        )
        reviewed = ok(server.get(f"{path}/notice"))
        assert (
            "Income not verified" in reviewed
            and "Late payments" in reviewed
            and "private" not in reviewed
        )
        bureau = {
            "name": "Example Bureau",
            "address": "3 Example Street",
            "phone": "555-0100",
            "credit_score": {
                "score": "580",
                "date": "2026-01-05",
                "range": "300 to 850",
                "key_factors": ["Late payments"],
            },
        }
        named = ok(
            server.post(
                f"{path}/notices", json={"applicant_name": "<b>A. Applicant</b>", "bureau": bureau}
            )
        )
        assert (
            "Example Bureau" in named["text"]
            and "580" in named["html"]
            and "<b>A." not in named["html"]
        )
        (templates / "us.txt").write_text("Own form for {{ reference }}")
        with_own = Server(tmp_path / "other", store=server.store, templates=templates)
        with with_own:
            assert ok(with_own.post(f"{path}/notices", json={}))["text"] == "Own form for APP-1"

        second = server.train_loans(max_depth=2)
        assert ok(server.get("/aliases/production"))["model"] == first["id"]
        ok(server.put("/aliases/production", json={"model": second["id"]}))
        assert server.predict("production", DECLINED)["model"] == second["id"]
        assert refused(server.delete(f"/models/{first['id']}"), 409, "Retire") == "model_in_use"
        ok(server.put(f"/models/{first['id']}/retirement"))
        assert refused(server.try_predicting(first, DECLINED), 409) == "model_retired"
        refused(server.post("/aliases/production/rollback"), 409, "retired")

        record = ok(server.get(path))
        assert {name: record[name] for name in answer} == answer
        assert (record["caller"], record["release"]["by"], record["release"]["why"]) == (
            "local",
            "local",
            "launch",
        )
        assert ok(server.get(f"{path}/replay"))["matches"] is True
        assert ok(server.get(f"{path}/notices"))[0]["text"] == notice

        ok(server.delete(f"/models/{first['id']}/retirement"))
        ok(server.post("/aliases/production/rollback"))
        history = [
            (move["previous"], move["model"])
            for move in ok(server.get("/aliases/production/history"))
        ]
        assert history == [
            (second["id"], first["id"]),
            (first["id"], second["id"]),
            (None, first["id"]),
        ]
        log = server.log.read_text()
        assert "/predict" in log and "APP-1" not in log and "28000" not in log


def test_a_referral_waits_for_a_person(server, loans):
    answer = server.predict(server.revise(loans, cutoff=0.999, refer_from=0.31), DECLINED)
    path, waiting = (
        f"/decisions/{answer['id']}",
        {"decision": "referred", "reviewed": False, "model": answer["model"]},
    )
    refused(server.get(f"{path}/notice"), 409, "waits for a review")
    assert [each["id"] for each in ok(server.get("/decisions", params=waiting))["decisions"]] == [
        answer["id"]
    ]
    ok(server.post(f"{path}/reviews", json={"decision": "approved", "reviewer": "the credit desk"}))
    record = ok(server.get(path))
    assert (record["decision"], record["final_decision"]) == ("referred", "approved")
    assert ok(server.get("/decisions", params=waiting))["decisions"] == []
    refused(server.get(f"{path}/notice"), 409, "no decline")


def test_search_paging_and_export(server):
    model = server.train_loans(max_depth=3, min_leaf_rows=33)
    answers = [
        server.predict(model, DECLINED if at % 2 else APPROVED, reference=f"@page-{at}")
        for at in range(5)
    ]
    ids, after = [], {}
    while after is not None:
        page = ok(server.get("/decisions", params={"model": model["id"], "limit": 2, **after}))
        ids += [each["id"] for each in page["decisions"]]
        after = page["next"] and {"after": page["next"]}
    assert ids == [answer["id"] for answer in reversed(answers)]
    (second,) = ok(server.get("/decisions", params={"reference": "@page-1"}))["decisions"]
    for bound, expected in (("since", answers[1:]), ("until", answers[:1])):
        rows = rows_of(
            ok(server.get("/decisions/export", params={"model": model["id"], bound: second["at"]}))
        )
        assert [(row["id"], row["reference"], row["decision"]) for row in rows] == [
            (each["id"], "'" + each["reference"], each["decision"]) for each in expected
        ]
    refused(server.get("/decisions", params={"referenc": "x"}), 422, "referenc")


def test_an_idempotent_retry_gets_the_first_answer(server, loans):
    ok(server.put("/aliases/retried", json={"model": loans["id"]}))
    headers = {"Idempotency-Key": "once"}

    def send(_=None):
        return server.predict("retried", DECLINED, headers=headers, reference="once")

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(send, range(32)))
    ok(server.put("/aliases/retried", json={"model": server.train_loans(max_depth=2)["id"]}))
    assert all(answer == answers[0] for answer in [*answers, send()])
    assert len(ok(server.get("/decisions", params={"reference": "once"}))["decisions"]) == 1
    assert (
        refused(server.try_predicting("retried", APPROVED, headers, reference="once"), 409)
        == "idempotency_key_reused"
    )


def test_an_idempotent_batch_is_recorded_once(server):
    model, headers = (
        server.train_loans(max_depth=3, min_leaf_rows=34),
        {"Idempotency-Key": "batch-once"},
    )
    refused(server.upload("/predict/batch", b"a,b\n1,2\n", headers, model=model["id"]), 422)
    first, second = (server.batch(model, LOANS, record=True, headers=headers) for _ in range(2))
    assert first == second
    assert len(rows_of(ok(server.get("/decisions/export", params={"model": model["id"]})))) == 2000
    refused(server.upload("/predict/batch", LOANS + b"\n", headers, model=model["id"]), 409)


def test_deleting_and_releasing_have_their_guards(server):
    model = server.train(as_csv("x,y", [(1, 0), (2, 1), (77, 1)]), adverse="1")
    path = f"/models/{model['id']}"
    assert model["id"] == ok(server.get("/models", params={"limit": 1}))["models"][0]["id"]
    server.predict(model, {"x": 1}, record=False)
    ok(server.put("/aliases/guarded", json={"model": model["id"]}))
    refused(server.delete(path), 409, "guarded")
    refused(server.put(f"{path}/retirement"), 409, "guarded")
    refused(server.post("/aliases/guarded/rollback"), 409)
    refused(server.put(f"/aliases/{'a' * 24}", json={"model": model["id"]}), 422)
    harsh = server.revise(model, cutoff=0)
    assert "only one decision" in harsh["warnings"][0]
    assert (
        refused(server.put("/aliases/guarded", json={"model": harsh["id"]}), 409) == "one_decision"
    )
    ok(server.delete("/aliases/guarded"))
    ok(server.delete(path))
    refused(server.get(path), 404)
    refused(server.try_predicting(model, {"x": 1}), 404)
    assert not (server.store / "models" / f"{model['id']}.json").exists()


def test_a_reference_is_found_in_any_letter_case_only_on_request(on_each_database):
    server, model = on_each_database, on_each_database.own_model()
    single = server.predict(model, DECLINED, reference="Case-1042")
    file = as_csv([*DECLINED, "reference"], [[*DECLINED.values(), "CASE-1042"]])
    (row,) = server.batch(model, file, record=True)

    def found(**search):
        return [each["id"] for each in ok(server.get("/decisions", params=search))["decisions"]]

    assert found(find=" case-1042 ") == [row["id"], single["id"]]
    assert found(reference="Case-1042") == [single["id"]]
    assert found(reference="case-1042") == []


def test_a_receipt_tells_of_outcomes_that_another_model_decided(on_each_database):
    server = on_each_database
    one, other = server.own_model(), server.own_model()
    server.predict(one, DECLINED, reference="receipt-1")
    file = b"reference,defaulted\nreceipt-1,1\nreceipt-2,0\n"
    receipts = [ok(server.upload("/outcomes", file, model=each["id"])) for each in (one, other)]
    assert receipts[0] == {"stored": 2, "matched": 1, "blank": 0}
    assert receipts[1] == receipts[0] | {"of_other_models": 1}
