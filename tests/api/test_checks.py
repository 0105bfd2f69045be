from itertools import product

import numpy as np
import pytest

from tests.books import book, loans_with_telling_blanks, train
from tests.live import LOANS, as_csv, ok


def checks(server, model):
    found = ok(server.get(f"/models/{model['id']}/checks"))
    assert all(set(each) == {"code", "severity", "feature", "message", "remedy"} for each in found)
    return {(each["code"], each["feature"]): each for each in found}


def test_each_remedy_settles_its_check(server):
    data = loans_with_telling_blanks()
    model = train(server, data, "defaulted")
    found = checks(server, model)
    assert '"income is too low"' in found["inferred_direction", "income"]["message"]
    assert "late payments is too high" in found["no_wording", "late_payments"]["message"]
    referred = sum(
        row["decision"] == "referred" and "late_payments" in row["principal_reasons"]
        for row in server.batch(model, data)
    )
    message = found["blank_without_meaning", "late_payments"]["message"]
    assert referred and f"{referred / 2000:.1%} of the training rows ({referred})" in message
    assert ("default_cutoff", None) in found

    stricter = checks(server, server.revise(model, cutoff=0.2))
    assert "not known" in stricter["blank_without_meaning", "late_payments"]["message"]

    columns = {each["name"]: {"label": each["name"].title()} for each in model["inputs"]}
    columns["years_employed"]["blank_means"] = "not verified"
    columns["late_payments"]["blank_means"] = "no delinquency on file"
    for name, direction in model["directions"].items():
        columns.setdefault(name, {})["direction"] = direction["direction"]
    settled = train(server, data, "defaulted", columns=columns, cutoff=0.3)
    assert {code for code, _ in checks(server, settled)} <= {"many_reasons"}


def test_codes_special_values_and_a_dominant_feature_are_listed(server):
    groups = [
        ((purpose, late), 10 + 40 * (purpose == 2) + 130 * (late > 1))
        for purpose, late in product((1, 2), (-9, 0, 1, 2, 3))
    ]
    found = checks(server, train(server, book("loan_purpose,late,bad", *groups), cutoff=0.15))
    assert "'1', '2'" in found["inferred_code", "loan_purpose"]["message"]
    assert "10.0% of the training rows" in found["inferred_special_value", "late"]["message"]
    assert [feature for code, feature in found if code == "dominant_feature"] == ["late"]


def test_a_direction_against_the_columns_own_trend_is_a_warning(server):
    random = np.random.default_rng(0)
    debt = random.normal(size=5000)
    income = debt + random.normal(0, 0.5, 5000)
    adverse = (random.logistic(size=5000) < 4 * debt - 2.5 * income).astype(int)
    model = train(server, as_csv("debt,income,bad", zip(debt, income, adverse, strict=True)))
    found = checks(server, model)
    assert [found["inferred_direction", name]["severity"] for name in ("debt", "income")] == [
        "info",
        "warning",
    ]


@pytest.mark.parametrize(
    ("ages", "column"),
    [
        ((25, 45, 70), {}),
        (("<35", "35-61", "62+"), {"type": "category"}),
        (("20-39", "40-54", "55-64"), {"type": "category"}),
    ],
)
@pytest.mark.parametrize(
    ("adverse", "is_unlawful"), [((150, 20, 20), False), ((20, 20, 150), True)]
)
def test_age_may_not_count_against_62_and_over(server, ages, column, adverse, is_unlawful):
    data = book("age,bad", *(((age,), bad) for age, bad in zip(ages, adverse, strict=True)))
    found = checks(server, train(server, data, allow="age", columns={"age": column}))
    assert found["protected_attribute", "age"]["severity"] == "warning"
    assert (("age_against_62_and_over", "age") in found) == is_unlawful


def test_rules_are_checked_too(server, loans):
    rules = [{"feature": "incom", "below": 9}, {"feature": "age", "below": 18}]
    found = checks(server, server.revise(loans, knock_outs=rules, allow=["age"]))
    assert "nearest is 'income'" in found["rule_on_unknown_column", "incom"]["message"]
    assert ("outdated_figures", None) in found and ("age_against_62_and_over", "age") not in found
    rules = [{"feature": "age", "at_least": 75}]
    found = checks(server, server.revise(loans, knock_outs=rules, allow=["age"]))
    assert next(iter(found)) == ("age_against_62_and_over", "age")


def test_part_time_work_as_a_reason_is_listed(server):
    data = book("employment,bad", (("full-time",), 10), (("part-time",), 150))
    assert ("protected_income", "employment") in checks(server, train(server, data))
    flag = book("part_time,bad", ((0,), 10), ((1,), 150))
    assert ("protected_income", "part_time") in checks(server, train(server, flag))


@pytest.mark.parametrize("method", ["auto", "cart"])
@pytest.mark.parametrize(("width", "is_listed"), [(4, False), (6, True)])
def test_declines_with_over_four_reasons_are_listed(server, method, width, is_listed):
    table = 2 * (np.random.default_rng(0).random((6000, width)) < 0.4)
    rows = np.column_stack([table, table.any(axis=1)])
    rows = np.vstack([rows, np.zeros((3000, width + 1), int)])
    model = train(server, as_csv([*"abcdef"[:width], "bad"], rows), method=method)
    assert (("many_reasons", None) in checks(server, model)) == is_listed


def test_other_tasks_have_checks_too(server):
    model = server.train(LOANS, "debt_ratio", max_depth=1)
    assert [code for code, _ in checks(server, model)] == ["dominant_feature"]
