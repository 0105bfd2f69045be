"""What a notice says, and when it is refused."""

import pytest

from tests.live import APPROVED, CREDITOR, DECLINED, as_csv, ok, refused

BUREAU = {"name": "Example Bureau", "address": "3 Example Street", "phone": "555-0100"}
SCORE = {"score": "580", "date": "2026-01-05", "range": "300 to 850", "key_factors": ["Arrears"]}
FROM_BUREAU = {"late_payments": {"source": "bureau", "code": "L1"}}
DECLINE = {"decision": "declined", "reasons": [{"text": "Income not verified", "code": "V1"}]}


@pytest.fixture
def server(on_each_database):
    settle(on_each_database)
    return on_each_database


def settle(server, **settings):
    ok(server.put("/notice-settings", json=CREDITOR | settings))


def decided(server, applicant=DECLINED, **revision):
    return f"/decisions/{server.predict(server.own_model(**revision), applicant)['id']}"


def test_details_carry_over_and_can_be_corrected(server):
    path = decided(server)
    details = {"applicant_name": "A. Aplicant", "applicant_address": "4 Example Street"}
    first = ok(
        server.post(f"{path}/notices", json=details | {"bureau": BUREAU | {"credit_score": SCORE}})
    )
    ok(server.post(f"{path}/reviews", json=DECLINE))
    reviewed = ok(server.get(f"{path}/notice"))
    for words in (*details.values(), *BUREAU.values(), "580", "Arrears", "Income not verified"):
        assert words in reviewed
    correction = {"applicant_name": "A. Applicant", "bureau": {"phone": "555-0199"}}
    corrected = ok(server.post(f"{path}/notices", json=correction))["text"]
    assert corrected == reviewed.replace("Aplicant", "Applicant").replace("0100", "0199")
    assert "replaces any earlier" in corrected and "replaces" not in first["text"]
    assert ok(server.get(f"{path}/notice")) == corrected
    refused(server.post(f"{path}/notices", json={"bureau": {"name": "Another"}}), 422, "address")
    bare = ok(server.post(f"{path}/notices", json={"bureau": None, "applicant_address": None}))
    assert "Bureau" not in bare["text"] and "4 Example" not in bare["text"]
    kept = ok(server.get(f"{path}/notices"))
    assert [each["text"] for each in kept] == [first["text"], reviewed, corrected, bare["text"]]


def test_a_correction_reaches_the_other_form_too(server):
    path = decided(server)
    for name in ("A. Aplicant", "A. Applicant"):
        ok(server.post(f"{path}/notices", json={"applicant_name": name}))
        assert name in ok(server.get(f"{path}/notice?form=eu"))


def test_a_reason_from_a_bureau_needs_the_bureau(server):
    path = decided(server, columns=FROM_BUREAU)
    assert refused(server.get(f"{path}/notice"), 409, "late_payments") == "bureau_needed"
    settle(server, bureau=BUREAU)
    refused(server.post(f"{path}/notices", json={"bureau": None}), 409, "late_payments")
    notice = ok(server.get(f"{path}/notice"))
    assert all(words in notice for words in (*BUREAU.values(), "Fair Credit Reporting Act"))
    scored = ok(server.post(f"{path}/notices", json={"bureau": {"credit_score": SCORE}}))["text"]
    assert "obtained from Example Bureau" in scored and BUREAU["phone"] in scored


def test_the_bureau_is_named_only_if_it_may_have_counted(server):
    settle(server, bureau=BUREAU)
    assert "Example Bureau" in ok(server.get(f"{decided(server)}/notice"))
    rule = {"feature": "income", "below": 90_000}
    path = decided(server, APPROVED, columns=FROM_BUREAU, knock_outs=[rule])
    assert "Bureau" not in ok(server.get(f"{path}/notice"))


@pytest.mark.parametrize(
    ("bureau", "words"),
    [
        (BUREAU | {"phone": None}, "`bureau.phone`"),
        (BUREAU | {"address": " "}, "`bureau.address`"),
        ({"credit_score": SCORE}, "`bureau.name`"),
        (BUREAU | {"credit_score": SCORE | {"key_factors": []}}, "key_factors"),
        (BUREAU | {"credit_score": SCORE | {"key_factors": list("abcde")}}, "inquiries"),
        (BUREAU | {"credit_score": {"score": "580"}}, "date"),
    ],
)
def test_an_incomplete_disclosure_is_refused(server, bureau, words):
    path = decided(server)
    refused(server.post(f"{path}/notices", json={"bureau": bureau}), 422, words)
    assert ok(server.get(f"{path}/notices")) == []
    five = SCORE | {"key_factors": [*"abcd", "Number of recent inquiries"]}
    ok(server.post(f"{path}/notices", json={"bureau": BUREAU | {"credit_score": five}}))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"agency_name": None}, "`agency_name`"),
        ({"creditor_address": " "}, "`creditor_address`"),
        ({"bureau": BUREAU | {"phone": None}}, "`bureau.phone`"),
    ],
)
def test_settings_that_the_form_cannot_use_are_refused(server, settings, words):
    before = ok(server.get("/notice-settings"))
    response = server.put("/notice-settings", json=CREDITOR | settings)
    assert refused(response, 422, words) == "incomplete_settings"
    assert ok(server.get("/notice-settings")) == before


def test_the_eu_form_gives_the_result_the_data_and_debt_advice(server):
    european = {"form": "eu", "agency_name": None, "bureau": BUREAU | {"phone": None}}
    settle(server, **european, debt_advice="Example Advice, 555-0111")
    path = decided(server, columns=FROM_BUREAU)
    refused(server.get(f"{path}/notice?form=us"), 409, "agency_name")
    for format_ in ("text", "html"):
        notice = ok(server.get(f"{path}/notice?format={format_}"))
        assert "The result of the check: late payments is too high." in notice
        assert "takes into account: debt ratio; " in notice and "Example Advice" in notice
    path = decided(server)
    refused(server.get(f"{path}/notice"), 409, "`bureau.result`")
    sent = ok(server.post(f"{path}/notices", json={"bureau": {"result": "Two <defaults>."}}))
    assert "Two <defaults>." in sent["text"] and "Two &lt;defaults&gt;." in sent["html"]


@pytest.mark.parametrize("odd", [{"housing": "boat"}, {"late_payments": None}])
def test_a_value_that_the_model_could_not_judge_is_on_no_notice(server, odd):
    path = decided(server, APPROVED | odd, knock_outs=[{"feature": "housing", "one_of": ["squat"]}])
    (cause,) = ok(server.get(path))["principal_reasons"]
    assert cause["feature"] in odd
    ok(server.post(f"{path}/reviews", json=DECLINE))
    lines = ok(server.get(f"{path}/notice")).splitlines()
    assert [line for line in lines if line.startswith("- ")] == ["- Income not verified"]


@pytest.mark.parametrize("form", ["us", "eu"])
def test_no_text_becomes_markup(server, form):
    def marked(*names):
        return {name: f"<u>{name}</u>" for name in names}

    settle(server, **marked(*CREDITOR, "creditor_contact", "debt_advice"), show_reason_codes=True)
    wording = {"late_payments": marked("label", "code") | {"source": "bureau"}}
    answer = server.predict(server.own_model(columns=wording), DECLINED, reference="<u>1</u>")
    score = marked("score", "date", "range", "provider") | {"key_factors": ["<u>factor</u>"]}
    bureau = marked(*BUREAU, "result") | {"credit_score": score}
    details = marked("applicant_name", "applicant_address") | {"form": form, "bureau": bureau}
    notice = ok(server.post(f"/decisions/{answer['id']}/notices", json=details))
    assert "<u>" not in notice["html"] and "&amp;" not in notice["html"]
    assert notice["html"].count("&lt;u&gt;") == notice["text"].count("<u>") > 15


def test_offers_are_alternatives_and_codes_can_be_shown(server):
    settle(server, show_recourse=True, show_reason_codes=True)
    rows = [(late, debt, int(late > 1 and debt > 4)) for late in range(4) for debt in range(10)]
    model = server.train(as_csv("late_payments,debt,y", rows), adverse="1")
    model = server.revise(model, columns={"late_payments": {"code": "L1"}})
    path = f"/decisions/{server.predict(model, {'late_payments': 3, 'debt': 8})['id']}"
    offers = len(ok(server.get(path))["recourse"])
    notice = ok(server.post(f"{path}/notices", json={}))
    assert (
        offers > 1 and notice["text"].count("; or\n") == notice["html"].count("; or<") == offers - 1
    )
    assert "late payments is too high (code L1)" in notice["text"]
    ok(server.post(f"{path}/reviews", json=DECLINE))
    assert "Income not verified (code V1)" in ok(server.get(f"{path}/notice?format=html"))
