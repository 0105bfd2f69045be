"""Files that were once misread, where inspection or a record is part of the result."""

import pytest

from tests.live import LOANS, ok, refused, rows_of
from tests.unit.data.test_cases import CLEAN, case, train


def test_a_tenfold_step_outside_training_is_warned_of(server, loans):
    model = train(server, case("percent_then_fraction"))
    warned = [bool(server.predict(model, {"debt_ratio": x})["warnings"]) for x in (0.6, 2, 15, 600)]
    assert warned == [True, True, False, True]
    header = b"income,debt_ratio,years_employed,late_payments,housing\n"
    assert "income is far" in server.batch(loans, header + b"28.000,30,0,0,own\n")[0]["warnings"]
    assert not server.batch(loans, header + b"28000,30,0,0,own\n")[0]["warnings"]


@pytest.mark.parametrize("data", [case("no_header"), b"10,rent,bad\n20,own,good\n30,own,good\n"])
def test_a_file_without_a_header_says_so(server, data):
    for response in (
        server.try_training(data, "column_3"),
        server.upload("/datasets/inspect", data),
    ):
        refused(response, 422, "seems absent", "`header_line=0`")
    adverse = "bad" if b"bad" in data else "1"
    options = {"header_line": 0, "adverse": adverse, "test_file": data}
    model = train(server, data, "column_3", **options)
    assert (model["rows"], model["metrics"]["test"]["accuracy"]) == (3, 1)
    assert len(server.batch(model, data, header_line=0)) == 3


@pytest.mark.parametrize(
    "data",
    [
        *map(case, ["space_separated", "trailing_comma_rows", "r_write_table"]),
        *(CLEAN.decode().replace(",", mark).encode() for mark in "~^¦\x01"),
        b"income   late  bad\n    10      1    1\n    20      0    0\n",
        b'"income" "late" "bad"\n"1" 10 1 1\n"2" 20 0 0\n',
        b"income,late,bad\n------,----,---\n10,1,1\n20,0,0\n",
        b" income | late | bad\n--------+------+----\n 10 | 1 | 1\n 20 | 0 | 0\n",
    ],
    ids=lambda data: repr(data)[:30],
)
def test_another_layout_gives_the_clean_files_model(server, data):
    model = train(server, CLEAN)
    assert train(server, data) == model
    assert server.batch(model, data) == server.batch(model, CLEAN)
    found = ok(server.upload("/datasets/inspect", data))
    assert [column["name"] for column in found["columns"]] == ["income", "late", "bad"]


def test_notes_at_the_side_move_no_header_and_enter_no_tree(server):
    found = ok(server.upload("/datasets/inspect", case("side_notes")))
    assert (found["header_line"], found["rows"]) == (1, 30)
    model = train(server, case("side_notes"))
    assert [feature["name"] for feature in model["features"]] == ["housing", "income"]


def test_the_files_own_id_is_the_reference(server):
    model = server.train_loans(max_depth=3, min_leaf_rows=35)
    rows = server.batch(model, LOANS, record=True)
    assert [row["reference"] for row in rows] == [
        row["application_id"] for row in rows_of(LOANS.decode())
    ]
    found = ok(server.get("/decisions", params={"reference": "APP-0007", "model": model["id"]}))
    assert [record["id"] for record in found["decisions"]] == [rows[6]["id"]]
    assert ok(server.upload("/outcomes", LOANS, model=model["id"]))["matched"] == 2000
    assert server.batch(model, LOANS, reference_column="Housing")[0]["reference"] in (
        "rent",
        "own",
        "mortgage",
    )
    refused(
        server.upload("/predict/batch", LOANS, model=model["id"], reference_column="nothing"),
        422,
        "`reference_column`",
    )
