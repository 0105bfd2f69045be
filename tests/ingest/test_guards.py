import numpy as np
import pytest

from tests.live import LOANS, as_csv, ok, refused
from tests.shared_data import FILES, shared_file
from whytree.ingest.options import ReadingOptions
from whytree.ingest.training_file import read_training_file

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
        ("collections", TARGET * 100, "reproduces"),
        ("state", np.array(["current", "written off"])[TARGET], "reproduces"),
        ("recoveries", np.where(TARGET, SMALL.astype(str), ""), "reproduces"),
    ],
)
def test_a_guard_leaves_the_column_out(name, cells, word):
    assert word in objection(name, list(cells))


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
    ],
)
def test_an_innocent_column_stays(name, cells):
    assert objection(name, list(cells)) is None


def test_protected_attributes_concern_decisions_only():
    assert objection("age", SMALL, task="classification") is None


def test_allow_overrides_a_guard_and_the_model_records_it(server):
    data = as_csv("age,y", [(20, 1), (40, 0)])
    refused(server.try_training(data, adverse="1"), 422, "protected", "`allow`")
    model = server.train(data, adverse="1", allow="AGE")
    assert (model["excluded"], [each["name"] for each in model["allowed"]]) == ([], ["age"])


@pytest.mark.parametrize(
    ("name", "excluded", "warned"),
    [
        ("german_credit.csv", {"age", "personal_status", "foreign_worker"}, None),
        ("taiwan_default.csv", {"ID", "SEX", "MARRIAGE", "AGE"}, None),
        (
            "hmda_modern_sample.csv",
            {"applicant_race-1", "applicant_sex", "applicant_age"},
            "Exempt",
        ),
        ("hmeq.csv", set(), None),
        ("lendingclub_2007_2011.csv", set(), "zip_code"),
        ("loan_approval_spaces.csv", {"loan_id"}, "cibil_score"),
        (
            "lendingclub_2019q1_titled.csv",
            {"id", "member_id", "emp_title", "issue_d", "pymnt_plan", "sub_grade", "int_rate"},
            "footer",
        ),
    ],
)
def test_guards_on_real_files(name, excluded, warned):
    training = read_training_file(shared_file(name), ReadingOptions(target=FILES[name][0]))
    assert {each.name for each in training.excluded} == excluded
    assert warned in " ".join(training.rows.warnings) if warned else not training.rows.warnings


def test_inspection_is_a_dry_run(server):
    before = ok(server.get("/models"))
    found = ok(server.upload("/datasets/inspect", LOANS, target="defaulted"))
    columns = {column["name"]: column for column in found["columns"]}
    assert (found["rows"], found["task"], found["adverse"], found["problems"]) == (
        2000,
        "decision",
        "yes",
        [],
    )
    assert columns["application_id"]["role"] == "excluded"
    assert columns["housing"]["categories"] == ["mortgage", "own", "rent"]
    assert (columns["years_employed"]["blanks"], columns["years_employed"]["minimum"]) == (
        LOANS.count(b",,"),
        0,
    )
    faulty = ok(
        server.upload("/datasets/inspect", as_csv("x,y", [(x, 0) for x in [*range(20), "52k"]]))
    )
    assert faulty["columns"][0]["role"] == "unreadable" and "52k" in faulty["problems"][0]
    assert ok(server.get("/models")) == before
