import pytest

from tests.live import APPROVED, DECLINED, LOANS, as_csv, ok, refused, rows_of
from tests.shared_data import shared_file


@pytest.fixture(scope="module")
def simple(server):
    """income < 3.6: declined; else years < 2.5: declined; else approved."""
    rows = [
        (1.6, 8, 0),
        (2, 6, 0),
        (3.5, 3, 0),
        (3, 5, 0),
        (3.6, 2.5, 1),
        (7.4, 8, 1),
        (5, 2.4, 0),
        (6, 4, 1),
    ]
    return server.train(as_csv("income,years,approved", rows), "approved")


def test_the_answer_has_the_path_and_the_reasons(server, simple):
    answer = server.predict(simple, {"income": 5.1, "years": 1}, reference="APP-1042")
    assert answer == {
        "id": answer["id"],
        "model": simple["id"],
        "reference": "APP-1042",
        "decision": "declined",
        "risk": 1,
        "leaf": 3,
        "reason": "income < 3.6? no: years < 2.5? yes: declined",
        "path": [
            {
                "feature": "income",
                "question": "income < 3.6?",
                "threshold": 3.6,
                "value": 5.1,
                "answer": False,
            },
            {
                "feature": "years",
                "question": "years < 2.5?",
                "threshold": 2.5,
                "value": 1,
                "answer": True,
            },
        ],
        "principal_reasons": [
            {
                "feature": "years",
                "value": 1,
                "text": "years is below 2.5",
                "code": None,
                "on_path": True,
            }
        ],
        "recourse": [{"changes": {"years": 2.5}}],
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("income", "years", "reasons"),
    [(3.0, 1, [("income", True), ("years", False)]), (2.0, 8, [("income", True)]), (5, 5, [])],
)
def test_reasons_come_from_the_whole_tree(server, simple, income, years, reasons):
    answer = server.predict(simple, {"income": income, "years": years}, record=False)
    assert [(each["feature"], each["on_path"]) for each in answer["principal_reasons"]] == reasons
    assert "id" not in answer


@pytest.mark.parametrize(
    "value",
    ["NaN", '"NaN"', "1e999", '"1e999"', "-Infinity", '"inf"', "true", '"secret"', "[5]",
     '{"a": 1}', '"1,5"',     '5, "income": 6', "9" * 400, '"\\ud800"', '"5\\u0000"', "[" * 5000],
    ids=lambda value: value[:12],
)  # fmt: skip
def test_what_is_no_amount_is_refused_and_not_echoed(server, simple, value):
    body = f'{{"model": "{simple["id"]}", "features": {{"years": 5, "income": {value}}}}}'
    response = server.post("/predict", content=body)
    refused(response, 422)
    assert "secret" not in response.text


@pytest.mark.parametrize(
    "body",
    ["", "[]", "{", '{"model": 1}', '{"model": "a", "features": {}, "recrod": false}', b"\xff"],
)
def test_a_malformed_request_is_refused(server, body):
    refused(server.post("/predict", content=body), 422)


def test_unknown_things_have_the_one_error_shape(server):
    assert refused(server.try_predicting("nothing", {}), 404) == "unknown_model"
    assert refused(server.get("/nowhere"), 404) == "unknown_path"
    assert refused(server.get("/predict"), 405) == "method_not_allowed"
    assert refused(server.get("/decisions/nothing"), 404) == "unknown_decision"
    refused(server.post("/models", json={}), 422, "multipart")
    refused(
        server.post(
            "/models",
            content=b"--x\r\nbroken",
            headers={"Content-Type": "multipart/form-data; boundary=x"},
        ),
        422,
    )
    refused(server.post("/models", files={"test_file": b"x"}, data={"target": "y"}), 422, "`file`")


def test_keys_must_match_and_strangers_are_named(server, simple):
    refused(server.try_predicting(simple, {"incom": 2, "years": 1}), 422, "'income'", "'incom'")
    refused(server.try_predicting(simple, {"income": 2}), 422, "'years'")  # though off this path
    answer = server.predict(simple, {"income": 5, "years": 5, "approved": 1, "nickname": "Zed"})
    assert len(answer["warnings"]) == 1 and "'nickname'" in answer["warnings"][0]
    assert ok(server.get(f"/decisions/{answer['id']}"))["inputs"] == {"income": 5, "years": 5}


@pytest.mark.parametrize(
    ("cells", "options", "same"),
    [
        ((36, 60), {"columns": {"x": {"type": "category"}}}, [36, 36.0, "36", "36.0"]),
        (("FALSE", "TRUE"), {}, [False, "false", "No", 0]),
        (("rent", "own"), {}, ["Rent ", "RENT"]),
        ((5.1, 9), {}, [5.1, "5.1", " 5.1 "]),
        (("$1,200.50", "$9,000"), {}, [1200.5, "$1,200.50", "1,200.50"]),
        (("12 months", "60 months"), {}, [12, "12 months"]),
    ],
)
def test_a_value_means_the_same_however_it_is_written(server, cells, options, same):
    model = server.train(as_csv("x,y", zip(cells, (1, 0), strict=True)), adverse="1", **options)
    assert {server.predict(model, {"x": value})["decision"] for value in same} == {"declined"}
    assert {
        row["decision"] for row in server.batch(model, as_csv("x", [[value] for value in same]))
    } == {"declined"}


def test_nothing_is_routed_silently(server, simple):
    homes = as_csv("home,y", [("rent", 1), ("own", 0)])
    for model, features in (
        (server.train(homes, adverse="1"), {"home": "boat"}),
        (simple, {"income": None, "years": 9}),
    ):
        answer = server.predict(model, features)
        assert (answer["decision"], answer["risk"], answer["leaf"]) == ("referred", None, None)
        assert answer["path"][-1]["answer"] is None
        assert [each["feature"] for each in answer["principal_reasons"]] == [next(iter(features))]
    classifier = server.train(homes, task="classification")
    refused(response := server.try_predicting(classifier, {"home": "boat"}), 422, "'home'")
    assert "boat" not in response.text
    assert server.predict(classifier, {"home": "own"})["probabilities"] == {"0": 1, "1": 0}
    assert [bool(row["error"]) for row in server.batch(classifier, b"home\nboat\nown\n")] == [
        True,
        False,
    ]


def test_a_value_far_outside_the_range_is_decided_with_a_warning(server, simple):
    answer = server.predict(simple, {"income": 5100, "years": 5})
    assert answer["decision"] == "approved"
    assert "income is far outside" in answer["warnings"][0]


def test_a_batch_matches_by_name_and_a_bad_row_stops_no_other(server, simple):
    data = b"Years,note,INCOME,reference\n5,a,5,=1+1\n1,b,oops,B\n1,c\n,,,\n\n1,d,3,D\n9,e,,E\n"
    rows = server.batch(simple, data, record=True)
    assert [row["row"] for row in rows] == list("123456")
    assert [row["decision"] for row in rows] == ["approved", "", "", "", "declined", "referred"]
    assert (
        [bool(row["error"]) for row in rows]
        == [not row["id"] for row in rows]
        == [False, True, True, True, False, False]
    )
    assert rows[4]["principal_reasons"] == "income is below 3.6 | years is below 2.5"
    assert rows[0]["reference"] == "'=1+1"
    assert ok(server.get(f"/decisions/{rows[0]['id']}"))["reference"] == "=1+1"
    refused(
        server.upload("/predict/batch", b"income,yeers\n1,2\n", model=simple["id"]),
        422,
        "'years'",
        "'yeers'",
    )
    assert server.batch(simple, b"income,years\n") == []


def test_a_batch_in_another_locale_is_read_right_or_not_at_all(server):
    model = server.train(
        as_csv("amount,rate,y", [(900, 1.5, 0), (52000, 1.5, 1), (900, 9.5, 1)]), adverse="1"
    )
    assert [
        row["decision"] for row in server.batch(model, b"amount;rate\n52.000;1,5\n900;1,5\n")
    ] == ["declined", "approved"]
    doubtful = b"amount;rate\n52.000;1\n900;1\n"
    assert ["`decimal`" in row["error"] for row in server.batch(model, doubtful)] == [True, False]
    assert server.batch(model, doubtful, decimal=",")[0]["decision"] == "declined"


def test_a_batch_and_single_requests_give_the_same_answers(server, loans):
    applicants = rows_of(LOANS.decode())
    for applicant, row in list(
        zip(applicants, server.batch(loans, LOANS, record=True), strict=True)
    )[::40]:
        answer = server.predict(loans, applicant, record=False)
        assert (row["decision"], float(row["risk"]), row["reason"]) == (
            answer["decision"],
            answer["risk"],
            answer["reason"],
        )
        assert row["principal_reasons"] == " | ".join(
            each["text"] for each in answer["principal_reasons"]
        )
        assert ok(server.get(f"/decisions/{row['id']}/replay"))["matches"]


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("banded book", "bad", {}),
        ("hmeq.csv", "BAD", {}),
        ("taiwan_default.csv", "default payment next month", {}),
        ("hmda_modern_sample.csv", "approved", {"max_depth": 6}),
    ],
)
def test_every_real_decline_has_reasons(server, name, target, options):
    data = shared_file(name)
    model = server.train(data, target, folds=0, **options)
    rows = server.batch(model, data, record=True)
    assert len(rows) == model["rows"]
    assert {(row["decision"], bool(row["principal_reasons"])) for row in rows} == {
        ("approved", False),
        ("declined", True),
    }
    assert all(ok(server.get(f"/decisions/{row['id']}/replay"))["matches"] for row in rows[::500])


def test_knock_outs_come_first_and_recourse_respects_them(server, loans):
    rules = [
        {"feature": "bankruptcy", "one_of": ["yes"], "reason": "Bankruptcy on file", "code": "K1"},
        {"feature": "income", "below": 15000},
        {"feature": "housing", "one_of": ["Squat"]},
    ]
    model = server.revise(loans, knock_outs=rules, columns={"bankruptcy": {"fixed": True}})
    assert (model["revises"], model["rules"][0]) == (
        loans["id"],
        "bankruptcy is yes? yes: declined",
    )
    answer = server.predict(model, APPROVED | {"bankruptcy": True, "income": 14000})
    assert [each["text"] for each in answer["principal_reasons"]] == [
        "Bankruptcy on file",
        "income is below 15000",
    ]
    assert (answer["reason"], answer["recourse"]) == (model["rules"][0], [])
    decisions = [
        server.predict(model, APPROVED | {"bankruptcy": value})["decision"]
        for value in ("no", None, "maybe")
    ]
    assert decisions == ["approved", "referred", "referred"]
    assert (
        server.predict(model, APPROVED | {"bankruptcy": 0, "housing": "squat"})["decision"]
        == "declined"
    )
    refused(server.try_predicting(model, APPROVED), 422, "'bankruptcy'")


@pytest.mark.parametrize(
    ("revision", "word"),
    [
        ({}, "changes nothing"),
        ({"cutoff": 0.2, "refer_from": 0.3}, "refer_from"),
        ({"columns": {"incom": {"label": "Income"}}}, "'income'"),
        ({"columns": {"housing": {"values": {"boat": {"reason": "x"}}}}}, "'boat'"),
        ({"knock_outs": [{"feature": "income"}]}, "needs"),
        ({"knock_outs": [{"feature": "housing", "below": 1}]}, "category"),
        ({"knock_outs": [{"feature": "status", "one_of": ["frozen"]}]}, "`otherwise`"),
        ({"knock_outs": [{"feature": "age", "below": 18}]}, "`allow`"),
        (
            {"knock_outs": [{"feature": "income", "below": 1}, {"feature": "income", "below": 2}]},
            "two rules",
        ),
    ],
)
def test_a_bad_revision_is_refused(server, loans, revision, word):
    refused(server.post(f"/models/{loans['id']}/revisions", json=revision), 422, word)


def test_a_revised_cutoff_changes_decisions_and_figures(server, loans):
    model = server.revise(loans, cutoff=0.99, refer_from=0.3)
    assert server.predict(model, DECLINED)["decision"] == "referred"
    assert model["metrics"]["validation"]["recall"] < loans["metrics"]["validation"]["recall"]
    assert model["metrics"] == server.train_loans(cutoff=0.99)["metrics"]


def test_the_lenders_wording_is_used_only_where_it_is_true(server):
    rows = [(1, 1), (5, 0), (9, 1), ("", 1)]
    model = server.train(
        as_csv("x,y", rows),
        adverse="1",
        columns={"x": {"reason": "Too little", "code": "X", "label": "Balance"}},
    )

    def texts(model):
        return [
            server.predict(model, {"x": x})["principal_reasons"][0]["text"] for x in (1, 9, None)
        ]

    assert texts(model) == ["Balance is below 3", "Balance is at least 7", "Balance is missing"]
    assert "`low` and `high`" in model["warnings"][0]
    assert server.report(model)["blanks_without_wording"] == ["x"]
    worded = server.revise(
        model, columns={"x": {side: {"reason": side} for side in ("low", "high", "missing")}}
    )
    assert texts(worded) == ["low", "high", "missing"]
    report = server.report(worded)
    assert (report["blanks_without_wording"], {each["code"] for each in report["reasons"]}) == (
        [],
        {"X"},
    )
    one_way = server.train(
        as_csv("x,y", rows[:2]), adverse="1", columns={"x": {"reason": "Too little"}}
    )
    assert server.predict(one_way, {"x": 1})["principal_reasons"][0]["text"] == "Too little"
