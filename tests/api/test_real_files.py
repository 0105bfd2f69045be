"""Whole files as they were found: reading, guards and inspection."""

import pytest

from tests.live import LOANS, as_csv, ok
from tests.shared_data import FILES, shared_file
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file

CATEGORIES = {
    "awkward book": 2,
    "banded book": 2,
    "german_credit.csv": 11, "hmeq.csv": 2, "crx.csv": 9, "bank_marketing.csv": 8,
    "taiwan_default.csv": 1, "taiwan_default_two_headers.csv": 1, "hmda_modern_sample.csv": 2,
    "lendingclub_2007_2011.csv": 4, "lendingclub_2019q1_titled.csv": 3,
    "loan_approval_spaces.csv": 2, "loan_approval_currency.csv": 2,
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_every_shared_file_trains(server, name):
    target, options, rows = FILES[name]
    model = server.train(shared_file(name), target, max_depth=3, **options)
    assert model["rows"] == rows
    assert sum(feature["type"] == "category" for feature in model["features"]) == CATEGORIES.get(
        name, 0
    )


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
