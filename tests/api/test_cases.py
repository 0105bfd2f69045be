"""Small files that were once misread, each with other forms of its kind."""

import tracemalloc

import pytest

from tests.live import LOANS, ROOT, as_csv, ok, refused, rows_of
from whytree.data.applicant_file import read_applicant_table
from whytree.data.inspection import inspect_file
from whytree.data.options import FileOptions, ReadingOptions
from whytree.model.features import Feature

CLEAN = b"income,late,bad\n10,1,1\n20,0,0\n"


def case(name):
    return next((ROOT / "tests/cases").glob(f"{name}.*")).read_bytes()


def train(server, data, target="bad", **options):
    return server.train(data, target, **{"folds": 0} | options)


def decisions(server, model, name, values):
    """By JSON and by batch, which must agree."""
    singly = [server.predict(model, {name: value}, record=False)["decision"] for value in values]
    rows = server.batch(model, as_csv([name, "n"], [[value, 1] for value in values]))
    assert [row["decision"] for row in rows] == singly
    return singly


@pytest.mark.parametrize(
    "last", ["Total Logistics,5,1", "Total,5,1", "Total Logistics,5,", "Sum Ltd,5,1"]
)
def test_the_last_applicant_is_no_footer(server, last):
    model = train(server, CLEAN)
    rows = server.batch(model, f"name,income,late\nAcme,30,0\n{last}\n".encode())
    assert [row["decision"] for row in rows] == ["approved", "declined"]


def test_a_batch_shows_what_was_skipped(server):
    data = b"March applicants\nname,income,late\nAcme,30,0\nBolt,5,1\nTotal,35,\nGenerated today\n"
    first, second = server.batch(train(server, CLEAN), data)
    assert "'March applicants', 'Total 35', 'Generated today'" in first["warnings"]
    assert not second["warnings"]


@pytest.mark.parametrize(
    ("name", "encoding", "renter", "owner"),
    [
        ("encoding_cp1251", "cp1251", "аренда", "собственность"),
        ("encoding_shift_jis_merge", "shift_jis", "賃貸", "持家"),
    ],
)
def test_another_code_page_needs_its_name(server, name, encoding, renter, owner):
    refused(server.try_training(case(name), "bad"), 422, "`encoding`", "ine ")
    model = train(server, case(name), encoding=encoding)
    assert decisions(server, model, "housing", [renter, owner]) == ["declined", "approved"]


@pytest.mark.parametrize(
    "word", ["£5", "Müller", "São Paulo", "5 €", "d\u2019accord", "½", "hääyö"]
)
def test_windows_1252_is_read_and_reported(server, word):
    data = f"x,bad\n{word} a,1\nb,0\n"
    model = train(server, data.encode("cp1252"))
    assert f"{word} a" in model["inputs"][0]["categories"] and "`encoding`" in model["warnings"][0]
    assert train(server, data.encode("utf-16")) == train(server, data.encode())


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("word", ["賃貸", "é\x1b[32m", "👩🔧"])
def test_a_long_utf8_file_is_read_wherever_its_sample_ends(word, shift):
    data = f"x,bad\né{'a' * shift},0\n" + f"{word},1\n" * 30_000
    found = inspect_file(data.encode(), ReadingOptions())
    assert word in found.columns[0].categories and not found.warnings


@pytest.mark.parametrize("rows", [1, 20_000])
@pytest.mark.parametrize("stray", [b"\xa3", b"\x81"])
def test_one_stray_byte_garbles_no_utf8_file(server, rows, stray):
    data = ("x,bad\n" + "propriété,0\nloué,1\n" * rows).encode() + stray + b",1\n"
    refused(server.try_training(data, "bad"), 422, "`encoding`")


@pytest.mark.parametrize("encoding", ["nothing", "zlib", "unicode_escape", "rot13", "a\0"])
def test_an_encoding_must_be_one(server, encoding):
    refused(server.try_training(CLEAN, "bad", encoding=encoding), 422, "`encoding`")


@pytest.mark.parametrize("name", ["dash_zero", "dollar_dash_zero"])
def test_an_accounting_dash_is_zero(server, name):
    model = train(server, case(name))
    assert (model["inputs"][0]["minimum"], model["inputs"][0]["blanks"]) == (0, False)
    assert decisions(server, model, "savings", [0, "-", "$ -", 200]) == [
        *["declined"] * 3,
        "approved",
    ]


def test_a_dash_beside_a_zero_is_a_blank_in_every_later_file(server):
    model = train(server, as_csv("x,bad", [("-", 1), ("0", 0), ("5,000", 0)]))
    assert decisions(server, model, "x", ["-", "5,000"]) == ["declined", "approved"]
    plain = train(server, as_csv("x,bad", [(0, 1), (5000, 0)]))
    assert server.batch(plain, as_csv("x", [["-"], ["5,000"]]))[0]["decision"] == "declined"


@pytest.mark.parametrize(
    "form",
    ["NGN {:,}", "{:,} KES", "₱{:,}", "Rs. {:,}", "RM{:,}", "R {:,}", "{}円", "{} Kč", '="{}"',
     "'{}", "\u200e{:,}\u200e"],
)  # fmt: skip
def test_an_amount_is_one_whatever_its_wrapping(server, form):
    rows = [(form.format(amount), int(amount < 15000)) for amount in range(5000, 25000, 1000)]
    model = train(server, as_csv("income,bad", rows))
    assert model["rules"] == train(server, case("amount_ngn"))["rules"]
    assert decisions(server, model, "income", [14000, form.format(15000)]) == [
        "declined",
        "approved",
    ]


@pytest.mark.parametrize("form", ["{:.2f} CR", "{}DR", "Tk {:,}", "{} naira"])
def test_amounts_with_an_unclear_sign_or_unit_never_become_categories(server, form):
    data = as_csv("income,bad", [(form.format(1000 * at), at % 2) for at in range(5, 25)] * 5)
    for each in (data, case("amount_cr")):
        refused(server.try_training(each, "bad"), 422, "mostly amounts", "line 2")


@pytest.mark.parametrize(
    "cells",
    [
        ["R1", "R2", "R9"],
        ["RM01", "RM12"],
        ["Under $25,000", "$25,000-$50,000", "Over $50,000"],
        ["Under 5,000", "5,000 to 9,999", "10,000 or more", "none given"],
    ],
)
def test_codes_and_ranges_are_not_taken_for_money(cells):
    found = inspect_file(as_csv("x,bad", [(cell, 1) for cell in cells * 3]), ReadingOptions())
    assert found.columns[0].role == "feature" and found.columns[0].minimum != 1


def test_a_dot_that_may_mark_thousands_needs_decimal(server):
    late = as_csv("income,bad", [(950, 1)] * 300 + [("3.500", 0)])
    all_dotted = as_csv("income,bad", [("12.000", 1), ("28.500", 0)])
    for data in (case("thousands_dot_comma_file"), late, all_dotted):
        refused(server.try_training(data, "bad"), 422, "`decimal`")
    model = train(server, case("thousands_dot_comma_file"), decimal=",")
    assert model["inputs"][0]["maximum"] == 12000
    rates = train(server, as_csv("rate,bad", [("3.125", 0), ("4.500", 1)]))
    assert rates["inputs"][0]["maximum"] == 4.5
    plain = train(server, as_csv("income,bad", [(950, 1), (3500, 0)]))
    rows = server.batch(plain, b"income,n\n950,1\n3.500,1\n")
    assert ["`decimal`" in row["error"] for row in rows] == [False, True]


def test_a_tenfold_step_outside_training_is_warned_of(server, loans):
    model = train(server, case("percent_then_fraction"))
    warned = [bool(server.predict(model, {"debt_ratio": x})["warnings"]) for x in (0.6, 2, 15, 600)]
    assert warned == [True, True, False, True]
    header = b"income,debt_ratio,years_employed,late_payments,housing\n"
    assert "income is far" in server.batch(loans, header + b"28.000,30,0,0,own\n")[0]["warnings"]
    assert not server.batch(loans, header + b"28000,30,0,0,own\n")[0]["warnings"]


def test_na_is_a_blank_in_text_where_the_numbers_use_it(server):
    model = train(server, case("na_text") + b"own,NA,0\n")
    assert model["inputs"][0]["categories"] == ["own", "rent"]
    assert decisions(server, model, "housing", ["NA", None]) == ["declined", "declined"]
    assert "NA" in train(server, case("na_text"))["inputs"][0]["categories"]


def test_a_code_that_lost_its_zero_matches_if_nothing_else_could(server):
    model = train(server, case("zip_leading_zero"))
    assert decisions(server, model, "zipcode", [1200, "001200", 120]) == [
        *["declined"] * 2,
        "referred",
    ]
    both = train(server, as_csv("zipcode,bad", [("007", 1), ("07", 0)] * 6))
    assert decisions(server, both, "zipcode", ["007", "07", 7]) == [
        "declined",
        "approved",
        "referred",
    ]


@pytest.mark.parametrize(
    "days",
    [("11.2025", "12.2025", "01.2026"), ("30112025", "31122025", "15012026"),
     ("11302025", "12312025", "1152026"), ("112025", "122025", "12026"),
     ("2025.9", "2025.11", "2025.12"), ("45990", "46010", "46030"), ("202511", "202512", "202601")],
)  # fmt: skip
def test_dates_in_digits_are_put_in_date_order(server, days):
    rows = [(day, x, int((x > 1) != (day == days[-1]))) for day in days for x in range(4)]
    model = train(server, as_csv("day,x,bad", rows), split_by="day", holdout=0.33)
    assert (model["metrics"]["train"]["accuracy"], model["metrics"]["test"]["accuracy"]) == (1, 0)


def test_digits_that_are_dates_in_two_orders_are_refused(server):
    data = as_csv("day,x,bad", [("01022025", 1, 0), ("02012025", 2, 1), ("03032025", 1, 0)])
    refused(server.try_training(data, "bad", split_by="day", holdout=0.3), 422, "`date_format`")


@pytest.mark.parametrize("name", ["target_dot00", "target_mixed_zero"])
def test_labels_that_are_one_number_are_one(server, name):
    model = train(server, case(name), "BAD", test_file=b"x,BAD\n1,1\n2,0.000\n")
    assert (model["labels"], model["metrics"]["test"]["accuracy"]) == (["0", "1"], 1)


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


def test_names_that_look_like_money_are_a_header():
    found = inspect_file(b"R1,R2,status\n1,2,bad\n2,3,good\n", ReadingOptions())
    assert [column.name for column in found.columns] == ["R1", "R2", "status"]


def test_any_one_character_can_be_the_separator(server):
    assert train(server, CLEAN.replace(b",", b"]"), separator="]") == train(server, CLEAN)
    refused(server.try_training(CLEAN, "bad", separator="::"), 422, "`separator`")
    assert train(server, case("dashes_under_header"))["rules"] == train(server, CLEAN)["rules"]


def test_an_extra_cell_in_some_rows_is_still_ragged(server):
    for rows in (
        b'"a",10,000,1\n"b",20,000,0\n',
        b"10,1,1,\n20,0,0\n",
        b"10,1,1,\n20,0,0,\n" * 99 + b"1,200,1,1\n",
    ):
        refused(server.try_training(b"income,late,bad\n" + rows, "bad"), 422, "cell(s)")


@pytest.mark.parametrize("error", ["#DIV/0!", "#WERT!", "#¡VALOR!", "#NAME?", "#####"])
def test_a_spreadsheets_error_is_a_counted_blank(server, error):
    model = train(server, case("single_div0").replace(b"#DIV/0!", error.encode()))
    assert "1 cell(s)" in model["warnings"][0]
    assert model["rules"] == train(server, case("single_div0").replace(b"#DIV/0!", b""))["rules"]


def test_notes_at_the_side_move_no_header_and_enter_no_tree(server):
    found = ok(server.upload("/datasets/inspect", case("side_notes")))
    assert (found["header_line"], found["rows"]) == (1, 30)
    model = train(server, case("side_notes"))
    assert [feature["name"] for feature in model["features"]] == ["housing", "income"]


@pytest.mark.parametrize("filler", [b"\n", b",\n", b"1\n"])
def test_memory_keeps_in_step_with_the_file(filler):
    row = b",".join([b"1"] * 2000) + b"\n"
    data = ",".join(f"c{at}" for at in range(2000)).encode() + b"\n" + row * 2
    data += filler * 100_000 + row
    tracemalloc.start()
    table = read_applicant_table(data, FileOptions(), [Feature(name="c1", type="number")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.frame) == (3 if filler == b"\n" else 100_003)
    assert peak + table.frame.estimated_size() < 100e6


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


def test_an_id_that_was_excluded_by_hand_is_a_reference_only_if_named_so(server):
    data = as_csv(
        "branch_id,loan_id,late,bad", [(1 + at % 2, at, at % 3, at % 2) for at in range(9)]
    )
    model = train(server, data, exclude=["branch_id", "loan_id"])
    assert [row["reference"] for row in server.batch(model, data)] == list("012345678")
    assert "reference" not in server.batch(model, b"branch_id,late\n1,1\n")[0]


@pytest.mark.parametrize(
    ("names", "chosen"),
    [(["ssn"], None), (["member_id", "loan_id"], "loan_id"), (["a_id", "b_id"], None),
     (["loan_id", "reference"], "reference")],
)  # fmt: skip
def test_a_persons_id_or_a_doubtful_one_is_no_reference(server, names, chosen):
    rows = [[*(f"{name}-{at}" for name in names), at % 3, int(at % 3 > 1)] for at in range(30)]
    data = as_csv([*names, "late", "bad"], rows)
    first = server.batch(train(server, data), data)[0]
    assert first.get("reference") == (chosen and f"{chosen}-0")
    assert ("`reference_column`" in first["warnings"]) == (names == ["a_id", "b_id"])
