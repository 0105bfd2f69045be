"""Parquet, xlsx, gzip and zip, wherever a table is uploaded."""

import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from tests.containers import CONTAINERS, parquet, workbook, zipped
from tests.live import LOANS, Server, as_csv, ok, refused
from tests.shared_data import shared_file


@pytest.mark.parametrize("kind", CONTAINERS)
def test_the_same_rows_give_the_same_answers_from_every_container(server, loans, kind):
    packed, options = CONTAINERS[kind](LOANS), {"max_depth": 4, "min_leaf_rows": 20}
    assert server.train(packed, "defaulted", **options) == loans
    tested = [server.train_loans(test_file=each) for each in (packed, LOANS)]
    assert tested[0] == tested[1]
    assert server.batch(loans, packed) == server.batch(loans, LOANS)
    other = server.revise(loans, cutoff=0.9)["id"]
    for path, fields in (
        ("/comparisons", {"other": other}),
        ("/group-rates", {"group": "defaulted"}),
    ):
        first, second = (
            ok(server.upload(path, each, model=loans["id"], **fields)) for each in (packed, LOANS)
        )
        assert first == second
    assert ok(server.upload("/outcomes", packed, model=loans["id"]))["stored"] == 2000
    assert ok(server.upload("/datasets/inspect", packed))["rows"] == 2000


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("hmeq.csv", "BAD"),
        ("hmda_modern_sample.csv", "approved"),
        ("iris", "species"),
        ("banded book", "bad"),
    ],
)
def test_real_files_give_the_same_model(server, kind, name, target):
    data = b"\n".join(shared_file(name).splitlines()[:3000])
    first, second = (
        server.train(each, target, max_depth=5, folds=0) for each in (data, CONTAINERS[kind](data))
    )
    assert first == second


def columns_of(server, data, **options):
    found = ok(server.upload("/datasets/inspect", data, **options))
    return {column["name"]: column for column in found["columns"]}, found


def test_a_sheet_is_read_as_it_is_shown(server):
    rows = [
        [0.575, 1200, date(2025, 3, 1), True, 1.299, "#DIV/0!"],
        [0.07, 66400, date(2025, 4, 1), False, 950, 3],
        [0.07, 66400, date(2025, 4, 1), False, 3.5, 4],
    ]
    names = ["ratio", "zip", "made", "owner", "rate", "late"]
    sheet = [["Loans"], [], names, *rows, [], ["Exported by the credit desk"]]
    data = workbook({0: "0.0%", 1: "00000", 2: "dd.mm.yyyy"}, Loans=sheet)
    columns, found = columns_of(server, data)
    assert (found["rows"], found["header_line"], len(found["warnings"])) == (3, 3, 3)
    assert (columns["ratio"]["minimum"], columns["ratio"]["maximum"]) == (7, 57.5)
    assert columns["zip"]["categories"] == ["01200", "66400"]
    assert "dates" in columns["made"]["why"]
    assert columns["owner"]["categories"] == ["FALSE", "TRUE"]
    assert (columns["rate"]["minimum"], columns["late"]["blanks"]) == (1.299, 1)


def test_a_workbook_with_several_sheets_needs_one_named(server):
    rows = [["x", "y"], [1, "bad"], [2, "good"]]
    data = workbook(Notes=[["Read me"]], Data=rows)
    assert refused(server.try_training(data), 422, "`sheet`", "'Notes', 'Data'") == "sheet_needed"
    assert server.train(data, sheet="data")["rows"] == 2
    refused(server.try_training(data, sheet="Loans"), 422, "no sheet 'Loans'")
    assert server.train(workbook(hidden=["Lists"], Empty=[], Data=rows, Lists=rows))["rows"] == 2
    refused(server.try_training(as_csv("x,y", rows[1:]), sheet="Data"), 422, "`sheet`")
    words = workbook(Data=[*rows, [], *([at, "bad"] for at in range(20)), ["52k", "bad"]])
    refused(server.try_training(words), 422, "'52k' on line 25")


def test_parquet_types_mean_what_their_digits_say(server):
    frame = pl.DataFrame(
        {
            "single": pl.Series([0.1, float("nan"), 0.7], dtype=pl.Float32),
            "money": [Decimal("1.10"), Decimal("2.50"), None],
            "home": pl.Series(["own", None, "rent"], dtype=pl.Categorical),
            "made": [date(2025, 1, day) for day in (1, 2, 3)],
            "sent": [datetime(2025, 1, day, 9, tzinfo=UTC) for day in (1, 2, 3)],
            "hour": [time(9), time(10), time(11)],
            "wait": [timedelta(days=1.5), timedelta(days=2), None],
            "void": [None] * 3,
            "tags": [[1], [], [2]],
            "broken": [1.0, float("inf"), 2.0],
        }
    )
    columns, found = columns_of(server, parquet(frame))
    assert (columns["single"]["minimum"], columns["single"]["blanks"]) == (0.1, 1)
    assert (columns["money"]["minimum"], columns["home"]["blanks"]) == (1.1, 1)
    assert "dates" in columns["made"]["why"] and "'tags'" in found["warnings"][0]
    assert "dates" in columns["sent"]["why"] and columns["wait"]["minimum"] == 1.5
    assert "'inf' on line 2" in columns["broken"]["why"]


def test_typed_numbers_keep_their_meaning_under_a_model_with_decimal_commas(server):
    model = server.train(b"x;y\n1,5;good\n2000,5;bad\n")
    for data in (parquet(pl.DataFrame({"x": [1.299]})), workbook(A=[["x"], [1.299]])):
        assert server.batch(model, data)[0]["decision"] == "approved"


@pytest.mark.parametrize(
    ("data", "word"),
    [
        *((pack(LOANS)[:3000], "damaged") for pack in CONTAINERS.values()),
        (zipped(**{"xl/workbook.xml": b"<"}), "damaged"),
        (zipped(a=LOANS, b=LOANS), "'a', 'b'"),
        (zipped(), "no file"),
        (gzip.compress(gzip.compress(LOANS)), "holds another"),
        (gzip.compress(b""), "empty"),
        (workbook(Empty=[]), "empty"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_container_is_refused_by_name(server, data, word):
    refused(server.try_training(data, "defaulted"), 422, word)


def test_limits_apply_to_the_unpacked_size(tmp_path):
    rows = b"x,y\n" + b"1,bad\n2,good\n" * 9000
    with Server(tmp_path, max_upload_bytes=100_000) as server:
        for kind in ("gzip", "zip", "parquet", "zipped xlsx"):
            packed = CONTAINERS[kind](rows)
            assert len(packed) < 90_000
            refused(server.try_training(packed), 413, "Unpacked", "100,000")


def test_a_small_file_may_not_unpack_to_a_huge_one(server):
    bomb = gzip.compress(b"1,2\n" * (1 << 22)) * 200
    refused(server.upload("/datasets/inspect", bomb[: len(bomb) // 4]), 413, "Unpacked")
    repeated = io.BytesIO()
    pl.select(text=pl.repeat("x" * 100_000, 3000)).write_parquet(repeated)
    refused(server.upload("/datasets/inspect", repeated.getvalue()), 413, "Unpacked")
