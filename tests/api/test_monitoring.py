from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from examples.generate import loan_book
from tests.live import APPROVED, DECLINED, LOANS, as_csv, ok, refused, rows_of
from whytree.evaluate.drift import stability
from whytree.evaluate.live import live_performance


def applicants(rows, seed, income=1.0):
    _, *book = loan_book(rows, seed)
    header = [
        "reference",
        "income",
        "debt_ratio",
        "years_employed",
        "late_payments",
        "housing",
        "defaulted",
    ]
    return as_csv(header, [[f"{seed}-{row[0]}", float(row[1]) * income, *row[2:]] for row in book])


def monitored(server, model, **period):
    return ok(server.get(f"/models/{model['id']}/monitoring", params=period))


def test_a_shifted_population_is_flagged_and_an_unshifted_one_is_not(server):
    model = server.train_loans(min_leaf_rows=25)
    assert monitored(server, model)["leaf_stability"]["status"] == "too_few"
    rows = server.batch(model, applicants(100, 1), record=True)
    quiet = monitored(server, model)
    assert (quiet["total"], quiet["alarms"]) == (100, [])
    assert quiet["decisions"]["declined"] == sum(row["decision"] == "declined" for row in rows)
    assert sum(reason["decisions"] for reason in quiet["reasons"]) == sum(
        len(row["principal_reasons"].split(" | ")) for row in rows if row["principal_reasons"]
    )
    first = server.batch(
        model, applicants(400, 2, income=0.6).replace(b"own", b"boat"), record=True
    )[0]
    shifted = monitored(server, model, since=ok(server.get(f"/decisions/{first['id']}"))["at"])
    assert shifted["total"] == 400
    assert {each["name"] for each in shifted["features"] if each["status"] == "shifted"} == {
        "income",
        "housing",
    }
    assert shifted["leaf_stability"]["status"] == "shifted"
    assert "It moved down" in shifted["alarms"][2] and "rose from 0%" in shifted["alarms"][1]
    assert max(each["unseen_rate"] for each in shifted["features"]) == pytest.approx(0.15, abs=0.05)


@pytest.mark.parametrize("rows", [20, 100, 1000])
def test_false_alarms_stay_rare_at_any_sample_size(rows):
    random, shares = np.random.default_rng(rows), np.full(10, 0.1)
    verdicts = [
        stability(random.multinomial(20_000, shares), random.multinomial(rows, shares), 1)
        for _ in range(1500)
    ]
    assert np.mean([each.status == "shifted" for each in verdicts]) <= 0.02
    assert np.mean([each.psi for each in verdicts]) == pytest.approx(
        verdicts[0].psi_by_chance, rel=0.2
    )


def test_later_outcomes_give_actual_risk_by_leaf(server):
    model, data = (
        server.train_loans(max_depth=2, min_leaf_rows=26),
        applicants(2000, 7),
    )  # the training rows
    server.batch(model, data, record=True)
    receipt = ok(
        server.upload("/outcomes", data + b"stranger,,,,,,YES\nlater,1,,,,,\n", model=model["id"])
    )
    assert receipt == {"stored": 2001, "matched": 2000, "blank": 1}
    assert all(
        leaf["actual_risk"] == pytest.approx(leaf["predicted_risk"])
        for leaf in monitored(server, model)["leaves"]
    )
    refused(
        server.upload("/outcomes", b"reference,paid\na,maybe\n", model=model["id"], outcome="paid"),
        422,
        "Line 2",
    )


def test_a_comparison_says_who_flips_and_why(server, loans):
    stricter = server.revise(loans, knock_outs=[{"feature": "income", "at_least": 75000}])
    data = as_csv([*APPROVED], [APPROVED.values(), DECLINED.values(), ["x"] * 5])
    for model, other, way in (
        (loans, stricter, ["approved", "declined"]),
        (stricter, loans, ["declined", "approved"]),
    ):
        found = ok(server.upload("/comparisons", data, model=model["id"], other=other["id"]))
        (move,) = found["moves"]
        assert (found["unchanged"], found["unreadable"], [move["before"], move["after"]]) == (
            1,
            1,
            way,
        )
        assert (move["reasons"], move["flips"][0]["row"]) == ({"income is at least 75000": 1}, 1)


def test_approval_rates_by_a_group_that_the_model_never_reads(server, loans):
    rows = [
        [*each.values(), group]
        for each, group, times in ((APPROVED, "a", 8), (DECLINED, "A", 2), (DECLINED, "", 1))
        for _ in range(times)
    ]
    groups = ok(
        server.upload(
            "/group-rates", as_csv([*APPROVED, "region"], rows), model=loans["id"], group="region"
        )
    )["groups"]
    assert [(each["group"], each["approval_rate"]) for each in groups] == [(None, 0), ("a", 0.8)]
    assert groups[1]["interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    refused(
        server.upload("/group-rates", LOANS, model=loans["id"], group="income"),
        422,
        "reads 'income'",
    )


def test_outcomes_raise_an_alarm_only_where_the_risks_do_not_come_true(server):
    rules = [{"feature": "late_payments", "at_least": 4}]
    model, data = server.own_model(knock_outs=rules), applicants(3000, 11)
    rows, truth = server.batch(model, data, record=True), rows_of(data.decode())
    risks, labels = [float(row["risk"]) for row in rows], [row["defaulted"] for row in truth]

    def with_outcomes(labels):
        outcomes = as_csv(
            "reference,defaulted", zip((r["reference"] for r in rows), labels, strict=True)
        )
        ok(server.upload("/outcomes", outcomes, model=model["id"]))
        return monitored(server, model)

    quiet = with_outcomes(labels)
    performance = quiet["performance"]
    assert quiet["alarms"] == [] and performance["actual_adverse"] == labels.count("yes")
    assert performance["expected_adverse"] == pytest.approx(sum(risks))
    assert performance["auc"] == pytest.approx(roc_auc_score(labels, risks))
    assert quiet["knocked_out"] == sum(int(row["late_payments"]) >= 4 for row in truth) > 0
    (alarm,) = with_outcomes(["yes"] * 3000)["alarms"]
    assert alarm.startswith("More loans were adverse than expected: 3,000 of 3,000")
    (alarm,) = with_outcomes(labels[::-1])["alarms"]
    assert "ranks risk worse" in alarm


@pytest.mark.parametrize("rows", [40, 400, 4000])
def test_true_risks_rarely_raise_an_alarm(rows):
    random, alarms = np.random.default_rng(rows), 0
    for _ in range(300):
        risks = random.choice([0.02, 0.05, 0.1, 0.2], rows)
        alarms += bool(
            live_performance(Counter(zip(risks, random.random(rows) < risks, strict=True)))[1]
        )
    assert alarms <= 9


def test_a_comparison_on_a_periods_records_is_that_on_their_file(on_each_database):
    server, data = on_each_database, applicants(1500, 12)
    model = server.own_model()
    other = server.revise(model, cutoff=0.15)
    server.batch(model, applicants(50, 13), record=True)
    since = ok(server.get(f"/decisions/{server.batch(model, data, record=True)[0]['id']}"))["at"]
    ok(server.upload("/outcomes", data, model=model["id"]))
    pair = {"model": model["id"], "other": other["id"]}
    recorded = ok(server.post("/comparisons", data=pair | {"since": since}))
    on_file = ok(server.upload("/comparisons", data, **pair))
    for each in (*recorded["moves"], *on_file["moves"]):
        each["flips"] = {flip["reference"] for flip in each["flips"]}
    assert recorded == on_file and recorded["swap_out"]["adverse"] > 0
    pair["other"] = server.revise(model, knock_outs=[{"feature": "savings", "below": 1}])["id"]
    refused(server.post("/comparisons", data=pair | {"since": since}), 422, "'savings'")
