"""What an applicant is told by a model that was trained with no options."""

import re
from collections import Counter

import pytest

from tests.books import book, loans_with_telling_blanks, train
from tests.live import DECLINED, LOANS, as_csv, ok, refused, rows_of
from tests.shared_data import shared_file


def reasons_of(answer):
    return [reason["text"] for reason in answer["principal_reasons"]]


LATE = book("late,bad", *(((late,), bad) for late, bad in (("", 4), (0, 30), (1, 30), (5, 150))))


def test_an_approval_that_rests_on_a_blank_is_referred(server):
    model = train(server, LATE)
    answer = server.predict(model, {"late": None})
    assert (answer["decision"], reasons_of(answer)) == ("referred", ["late is missing"])
    assert answer["risk"] < model["cutoff"] and answer["leaf"] is not None
    assert answer["reason"].endswith(": referred") and answer["path"][-1]["answer"] is not None
    assert ok(server.get(f"/decisions/{answer['id']}/replay"))["matches"]
    assert "unstated late" in model["rules"][-1]
    textbook = train(server, LATE, method="cart")
    assert server.predict(textbook, {"late": None})["decision"] == "approved"


def test_a_blank_with_a_meaning_may_earn_an_approval(server):
    columns = {"late": {"blank_means": "no delinquency on file"}}
    revised = server.revise(train(server, LATE), columns=columns)
    for model in (train(server, LATE, columns=columns), revised):
        assert server.predict(model, {"late": None})["decision"] == "approved"
    report = server.report(revised)
    assert report["train"]["decisions"] is None and "meanings" in report["outdated"]
    assert {point["approval_rate"] for point in report["train"]["cutoffs"]} == {None}


def test_where_only_a_meaning_would_pass_the_reason_names_it(server):
    data = book("months,bad", ((-7,), 4), ((3,), 150), ((20,), 150), ((40,), 150))
    bare = train(server, data)
    answer = server.predict(bare, {"months": 20})
    assert (answer["decision"], reasons_of(answer)) == ("declined", [])
    assert server.predict(bare, {"months": -7})["decision"] == "referred"
    refused(server.put("/aliases/bare", json={"model": bare["id"]}), 409, "one decision")
    columns = {"months": {"special": {"-7": "never late"}}}
    for model in (train(server, data, columns=columns), server.revise(bare, columns=columns)):
        answer = server.predict(model, {"months": 20})
        assert (reasons_of(answer), answer["recourse"]) == (['months is not "never late"'], [])
        assert server.predict(model, {"months": -7})["decision"] == "approved"


@pytest.mark.parametrize("method", ["auto", "cart"])
def test_a_code_does_not_slip_past_a_knock_out_rule(server, method):
    data = book("score,x,bad", *(((s, x), 150 if x else 5) for s in (-9, 500, 700) for x in (0, 2)))
    model = train(server, data, method=method, max_depth=1)
    ruled = server.revise(model, knock_outs=[{"feature": "score", "below": 600}])
    decisions = [server.predict(ruled, {"score": s, "x": 0})["decision"] for s in (-9, 500, 700)]
    assert decisions == ["referred", "declined", "approved"]


def test_a_value_that_could_not_be_judged_is_no_reason_for_a_decline(server):
    groups = [(("own", 0), 40), (("rent", 0), 110), (("own", 9), 200), (("rent", 9), 200)]
    model = train(server, book("home,late,bad", *groups), method="cart", cutoff=0.5)
    answer = server.predict(model, {"home": "boat", "late": 9})
    assert (answer["decision"], reasons_of(answer)) == ("declined", ["late is at least 4"])


def test_a_code_means_the_same_however_it_is_written(server):
    model = train(server, book("purpose,bad", (("01",), 5), (("02",), 150), (("NA",), 150)))
    forms = [2, 2.0, "2", "02", "2.00", "NA"]
    assert {server.predict(model, {"purpose": form})["decision"] for form in forms} == {"declined"}
    batch = server.batch(model, as_csv("purpose", [["1"], ["02"], ["3"]]))
    assert [row["decision"] for row in batch] == ["approved", "declined", "referred"]


def test_a_category_moves_only_up_a_declared_order(server):
    data = book("home,bad", (("own",), 5), (("mortgage",), 10), (("rent",), 150))
    assert server.predict(train(server, data), {"home": "rent"})["recourse"] == []
    ordered = train(server, data, columns={"home": {"order": ["OWN", "mortgage", "rent"]}})
    assert server.predict(ordered, {"home": "rent"})["recourse"] == [
        {"changes": {"home": "mortgage"}}
    ]
    assert ordered["inputs"][0]["order"] == ["own", "mortgage", "rent"]
    assert ok(server.get(f"/models/{ordered['id']}/monitoring"))["features"][0]["name"] == "home"


@pytest.mark.parametrize(
    ("column", "word"),
    [
        ({"order": ["own", "rent"]}, "leaves out 'mortgage'"),
        ({"order": ["own", "mortgage", "rent", "boat"]}, "'boat'"),
        ({"order": ["own", "mortgage", "rent", "Own"]}, "twice"),
        ({"order": ["own", "mortgage", "rent"], "type": "number"}, "`order`"),
        ({"order": ["own", "mortgage", "rent"], "direction": "free"}, "`direction`"),
    ],
)
def test_a_bad_order_is_refused(server, column, word):
    refused(server.try_training(LOANS, "defaulted", columns={"housing": column}), 422, word)


@pytest.mark.parametrize("code", [1000000, 999999, 1234567])
def test_an_offer_never_lands_on_a_special_code(server, code):
    rows = [(code + 7 + 1000 * at, late, late // 2) for at in range(-60, 60) for late in (0, 2)]
    columns = {"x": {"special": {str(code): "not asked"}}}
    model = train(server, as_csv("x,late,bad", rows), method="cart", columns=columns, allow="late")
    # Either way, the nearest amount that passes is the code itself.
    for way, limit in ((1, {"below": code}), (-1, {"at_least": code + 1})):
        ruled = server.revise(model, knock_outs=[{"feature": "x", **limit}])
        (offer,) = server.predict(ruled, {"x": code - way * 5000, "late": 0})["recourse"]
        assert offer["changes"] == {"x": code + way}


def test_nobody_is_told_to_borrow_more(server):
    data = book("loan_amount,bad", ((1000,), 150), ((50000,), 10))
    assert train(server, data)["leaves"] == 1
    declared = train(server, data, columns={"loan_amount": {"direction": "risk_falls"}})
    assert declared["leaves"] == 2


def test_notices_have_names_in_words_and_recourse_has_labels(server, loans):
    model = server.revise(loans, columns={"debt_ratio": {"label": "Debt to income"}})
    answer = server.predict(model, DECLINED)
    notice = ok(server.get(f"/decisions/{answer['id']}/notice"))
    assert "Debt to income is too high" in notice and "late payments is too high" in notice
    assert "_" not in notice
    labelled = [offer for offer in answer["recourse"] if "debt_ratio" in offer["changes"]]
    assert labelled and all(each["labels"] == {"debt_ratio": "Debt to income"} for each in labelled)
    assert ok(server.get(f"/decisions/{answer['id']}"))["recourse"] == answer["recourse"]
    texts = {reason["notice_text_with_threshold"] for reason in server.report(model)["reasons"]}
    assert any(text.startswith("late payments is at least") for text in texts)


def shares(server, model, data):
    decisions = Counter(row["decision"] for row in server.batch(model, data))
    return {
        name: decisions[name] / decisions.total() for name in ("approved", "referred", "declined")
    }


def test_the_reports_rates_are_those_of_a_batch_or_null(server):
    header, *lines = loans_with_telling_blanks().splitlines()
    learn, test = (b"\n".join([header, *part]) for part in (lines[:1400], lines[1400:]))
    model = train(server, learn, "defaulted", test_file=test, folds=2)
    stricter = server.revise(model, cutoff=0.2)
    for each in (model, stricter, server.revise(model, cutoff=0.6, refer_from=0.3)):
        report = server.report(each)
        for rows, data in (("train", learn), ("test", test)):
            counted = shares(server, each, data)
            assert report[rows]["decisions"] == pytest.approx(counted)
        assert counted["referred"] > 0
    for point in server.report(model)["train"]["cutoffs"][1::5]:
        counted = shares(server, server.revise(model, cutoff=point["cutoff"]), learn)
        assert (point["approval_rate"], point["referral_rate"]) == pytest.approx(
            (counted["approved"], counted["referred"])
        )
    assert server.report(model)["agreement"] and server.report(stricter)["agreement"] is None

    ruled = server.revise(model, knock_outs=[{"feature": "income", "below": 40000}])
    report = server.report(ruled)
    for rows in ("train", "validation", "test"):
        figures = report[rows]
        assert (figures["decisions"], figures["confusion_matrix"]) == (None, None)
        assert (figures["cutoffs"], figures["by_label"]) == ([], {})
        outdated = dict.fromkeys(["accuracy", "precision", "recall"])
        assert ruled["metrics"][rows] == figures["metrics"] == model["metrics"][rows] | outdated
    assert report["agreement"] is None and "knock-out" in report["outdated"]
    assert server.revise(ruled, knock_outs=[])["metrics"] == model["metrics"]


def test_hmda_tells_high_debts_so_and_an_outage_approves_nobody(server):
    data = shared_file("hmda_modern_sample.csv")
    model, applicants = train(server, data, "approved"), rows_of(data.decode())
    answers = server.batch(model, data)
    for applicant, answer in zip(applicants, answers, strict=True):
        assert not re.search(
            "as an amount|loan_purpose is (below|at)|loan_amount is below",
            answer["principal_reasons"],
        )
        if applicant["debt_to_income_ratio"] == ">60%":
            assert "debt_to_income_ratio is at least" in answer["principal_reasons"]
    outage = {"debt_to_income_ratio": "", "loan_to_value_ratio": ""}
    declined = [
        (applicant | outage).values()
        for applicant, answer in zip(applicants, answers, strict=True)
        if answer["decision"] == "declined"
    ]
    assert shares(server, model, as_csv(list(applicants[0]), declined))["approved"] == 0


def test_heloc_calls_no_missing_record_a_low_score(server):
    data = shared_file("heloc.csv")
    model = train(server, data, "RiskPerformance")
    for applicant, answer in zip(rows_of(data.decode()), server.batch(model, data), strict=True):
        for name in re.findall(r"(\w+) is (?:below|at least)", answer["principal_reasons"]):
            assert float(applicant[name]) >= 0
        assert answer["decision"] != "approved" or float(answer["risk"]) <= 0.5


def test_lendingclub_is_offered_only_terms_that_exist(server):
    data = shared_file("lendingclub_2007_2011.csv")
    model = train(server, data, "loan_status")
    offers = [
        offer["changes"]
        for applicant in rows_of(data.decode())[::100]
        for offer in server.predict(model, applicant, record=False)["recourse"]
    ]
    assert {offer["term"] for offer in offers if "term" in offer} == {36}
