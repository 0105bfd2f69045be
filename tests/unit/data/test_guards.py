import numpy as np
import pytest

from tests.live import ROOT, as_csv, refused
from whytree.data.guards.protected import ATTRIBUTES
from whytree.data.guards.vocabulary import languages
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file

ROWS = 300
RANDOM = np.random.default_rng(0)
TARGET, SMALL = RANDOM.integers(2, size=ROWS), RANDOM.integers(18, 70, ROWS)


def objection(name, cells, **options):
    data = as_csv([name, "other", "y"], zip(np.resize(cells, ROWS), SMALL, TARGET, strict=True))
    training = read_training_file(data, ReadingOptions(target="y", **options or {"adverse": "1"}))
    return training.excluded[0].why if training.excluded else None


@pytest.mark.parametrize(
    ("name", "cells", "word"),
    [
        ("", range(ROWS), "row numbers"),
        ("counter", RANDOM.permutation(ROWS) + 1, "row numbers"),
        ("LoanID", RANDOM.permutation(10**6)[:ROWS], "ids"),
        ("account_number", RANDOM.permutation(10**6)[:ROWS], "ids"),
        ("code", [f"A{at}X" for at in range(ROWS)], "ids"),
        ("comment", [f"called on day {at % 250} again" for at in range(ROWS)], "free text"),
        ("opened", ["2024-03-01", "2024-04-12 10:30"], "dates"),
        ("opened", ["Mar-19", "Dec-20", ""], "dates"),
        ("opened", ["1/2/2024", "13.02.2024"], "dates"),
        ("opened", [20240301, 20241231], "dates"),
        ("opened", [45000, 45100], "dates"),
        ("branch", ["north"], "constant"),
        ("unused", [""], "empty"),
        ("MARRIAGE", [1, 2], "marital"),
        ("applicant_race-1", [1, 2], "race"),
        ("ApplicantAge", SMALL, "age"),
        ("date_of_birth", ["1970-01-01", "1980-01-01"], "age"),
        ("status", ["male single", "female div/dep/mar"], "sex"),
        ("g", ["M", "F"], "sex"),
        ("SK_ID_CURR", 100_000 + RANDOM.permutation(10**4)[:ROWS], "ids"),
        ("id_customer_main", RANDOM.integers(10**6, 10**6 + 400, ROWS), "ids"),
        ("LoanNr_ChkDgt", 10**9 + RANDOM.permutation(10**6)[:ROWS], "ids"),
        ("Kundennummer", RANDOM.permutation(10**6)[:ROWS], "ids"),
        ("ApprovalDate", range(15000, 17000, 37), "dates"),
        ("fecha_solicitud", range(19000, 20000, 37), "dates"),
        ("applied", range(45658, 45953, 5), "dates"),
        ("received", [45658.25, 45700.5, 45801.75], "dates"),
        ("app_day", range(45658, 45953, 7), "dates"),
        ("ApprovalFY", [1997, 2006, 2014], "dates"),
        ("moment", ["01APR17:00:00:00", "13MAY18:10:30:00"], "dates"),
        ("moment", ["2024年3月1日", "2024年11月12日"], "dates"),
        ("moment", ["3 de enero de 2024", "12 de mayo de 2024"], "dates"),
        ("why", np.where(TARGET & (SMALL > 50), SMALL % 3, ""), "one label"),
        ("why", np.where(TARGET & (SMALL > 50), "debts", "N/A"), "one label"),
        ("apr", np.where(~TARGET & (SMALL > 40), SMALL / 7, ""), "one label"),
        ("paid_principal", SMALL, "after"),
        ("recoveries", SMALL, "after"),
        ("last_pymnt_amnt", SMALL, "after"),
        ("total_rec_prncp", SMALL, "after"),
        ("ChgOffPrinGr", SMALL, "after"),
        ("collections", TARGET * 100, "reproduces"),
        ("state", np.array(["current", "written off"])[TARGET], "reproduces"),
        ("recoveries", np.where(TARGET, SMALL.astype(str), ""), "reproduces"),
    ],
)
def test_a_guard_leaves_the_column_out(name, cells, word):
    assert word in objection(name, list(cells))


YES_NO = ["yes", "no"]
PROTECTED = {
    "sex": [
        ("CODE_GENDER", [1, 2]), ("is_female", [0, 1]), ("GÉNERO", [1, 2]), ("Geschlecht", [1, 2]),
        ("PŁEĆ", [1, 2]), ("Пол", [1, 2]), ("客户性别", [1, 2]), ("성별", [1, 2]),
        ("x", ["Femenino", "Masculino"]), ("x", ["Homme", "Femme"]), ("x", ["男", "女"]),
        ("x", ["männlich", "weiblich"]), ("x", ["Mr.", "Mrs."]),
        ("income_source", ["Working", "CandidateTree", "Business", "Maternity leave"]),
    ],
    "race or colour": [
        ("black", YES_NO), ("afam", YES_NO), ("pct_black", SMALL), ("raça", [1, 2]),
        ("x", ["White", "Black", "Other"]), ("x", ["branca", "parda", "preta"]),
    ],
    "religion": [("Konfession", [1, 2]), ("is_muslim", [0, 1]), ("x", ["católico", "ateo"])],
    "national origin": [
        ("CITY_OF_BIRTH", ["Lima", "Oslo"]), ("lugar_nacimiento", ["Lima", "Oslo"]),
        ("Staatsangehörigkeit", ["DE", "TR"]), ("国籍", ["A", "B"]), ("foreign", YES_NO),
    ],
    "marital status": [
        ("single", YES_NO), ("EstadoCivil", [1, 2]), ("婚姻状况", [1, 2]),
        ("x", ["Husband", "Wife", "Own-child", "Not-in-family"]), ("x", ["ledig", "verheiratet"]),
    ],
    "public assistance": [
        ("ssi", YES_NO), ("on_welfare", YES_NO),
        ("income_source", ["salary", "rent", "business", "dividends", "public assistance"]),
        ("source", ["Wages", "Business", "Investments", "Social Security"]),
    ],
    "income from a pension or part-time work": [
        ("income_type", ["wages", "rents", "business", "pension"])
    ],
    "health or disability": [("disability", YES_NO), ("discapacidad", YES_NO)],
    "trade union membership": [("trade_union", YES_NO), ("union", YES_NO)],
    "age": [
        ("edad", SMALL), ("Âge", SMALL), ("Alter", SMALL), ("idade", SMALL), ("年齢", SMALL),
        ("나이", SMALL), ("Возраст", SMALL), ("DAYS_BIRTH", SMALL), ("account_holder_age", SMALL),
        ("age_at_loan", SMALL), ("senior_citizen", YES_NO),
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("attribute", "name", "cells"),
    [(attribute, *column) for attribute, columns in PROTECTED.items() for column in columns],
)
def test_a_protected_attribute_is_left_out_and_rightly_named(attribute, name, cells):
    assert objection(name, list(cells)) == f"It looks like a protected attribute ({attribute})."


def test_the_vocabulary_has_no_entry_that_nothing_reads():
    english = languages()["en"]
    assert set(english) == {*ATTRIBUTES, "words"}
    for tables in languages().values():
        for table, entries in tables.items():
            known = english["words"] if table == "words" else ("names", "groups", "values")
            assert table in english and set(entries) <= set(known)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("mortgage", SMALL),
        ("account_age_months", SMALL),
        ("average_balance", SMALL),
        ("foreign_transactions", SMALL),
        ("amount", RANDOM.permutation(10**6)[:ROWS]),
        ("paid", RANDOM.random(ROWS)),
        ("number_of_cards", [1, 2, 3]),
        ("car_colour", ["white", "black", "red"]),
        ("property", ["single family", "flat"]),
        ("month", ["may", "oct"]),
        ("black_list_hits", [0, 1, 2]),
        ("white_collar", YES_NO),
        ("single_family", YES_NO),
        ("applicants", ["single", "joint"]),
        ("credit_union_member", YES_NO),
        ("frequency", ["M", "W"]),
        ("autopay", ["enabled", "disabled"]),
        ("seniority", ["junior", "senior", "lead"]),
        ("employment", ["full-time", "part-time", "self-employed", "retired"]),
        ("id_type", ["passport", "Social Security card", "licence"]),
        ("id_verified", [0, 1]),
        ("DAYS_ID_PUBLISH", -RANDOM.permutation(6000)[:ROWS]),
        ("no_of_transactions", RANDOM.permutation(10**4)[:ROWS]),
        ("num_shares", RANDOM.permutation(10**4)[:ROWS]),
        ("good_faith_estimate", SMALL),
        ("financial_health", SMALL),
        ("medical_collections", SMALL),
        ("OWN_CAR_AGE", SMALL),
        ("edad_vehiculo", SMALL),
        ("Fahrzeugalter", SMALL),
        ("车辆年龄", SMALL),
        ("나이스점수", SMALL),
        ("year_built", [1975, 2001, 2020]),
        ("salary", range(40001, 47000, 77)),
        ("approved", range(5000, 9000, 500)),
        ("applied", RANDOM.integers(5000, 50000, ROWS)),
        ("income_to_date", range(20001, 30000, 77)),
        ("PAY_AMT1", SMALL),
        ("previous_recoveries", SMALL),
        ("chargeoff_within_12_mths", [0, 1, 2]),
        ("months_since_delinquency", np.where(SMALL > 50, SMALL, "")),
        ("bankruptcy", np.where(TARGET & (SMALL > 50), "chapter 7", "none")),
    ],
)
def test_an_innocent_column_stays(name, cells):
    assert objection(name, list(cells)) is None


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_protected_attributes_stay_out_of_every_task(task):
    assert "protected" in objection("age", SMALL, task=task)


@pytest.mark.parametrize(
    ("name", "is_postcode"),
    [("zip", True), ("home_postal_code", True), ("ZIP3", True), ("PLZ", True),
     ("POSTAL_ADDRESS_TYPE", False), ("zip_match", False), ("months_at_zip", False)],
)  # fmt: skip
def test_only_a_postcode_is_called_one(name, is_postcode):
    data = as_csv([name, "y"], zip(SMALL % 5, TARGET, strict=True))
    warnings = read_training_file(data, ReadingOptions(target="y", adverse="1")).rows.warnings
    assert any("postcode" in warning for warning in warnings) == is_postcode


@pytest.mark.parametrize(
    ("name", "excluded"),
    [
        ("relationship", {"relationship"}),
        ("protected_spanish", {"genero", "edad"}),
        ("third_label", {"sex", "age"}),
        ("id_in_middle", {"SK_ID_CURR"}),
        ("sas_day_count", {"ApprovalDate"}),
        ("excel_serial_date", {"applied"}),
        ("leak_denial_reason", {"denial_reason"}),
        ("postal_type", set()),
    ],
)
def test_what_a_model_may_use(name, excluded):
    data = (ROOT / "tests/cases" / f"{name}.csv").read_bytes()
    target = data.decode().splitlines()[0].split(",")[-1]
    training = read_training_file(data, ReadingOptions(target=target, task="classification"))
    assert {each.name for each in training.excluded} == excluded


def test_allow_overrides_a_guard_and_the_model_records_it(library):
    data = as_csv("age,y", [(20, 1), (40, 0)])
    refused(library.try_training(data, adverse="1"), 422, "protected", "`allow`")
    model = library.train(data, adverse="1", allow="AGE")
    assert (model["excluded"], [each["name"] for each in model["allowed"]]) == ([], ["age"])
