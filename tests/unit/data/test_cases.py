"""Small files that were once misread, each with other forms of its kind."""

import pytest

from tests.live import ROOT, as_csv, refused
from whytree.data.inspection import inspect_file
from whytree.data.options import ReadingOptions

CLEAN = b"income,late,bad\n10,1,1\n20,0,0\n"


def case(name):
    return next((ROOT / "tests/cases").glob(f"{name}.*")).read_bytes()


def train(library, data, target="bad", **options):
    return library.train(data, target, **{"folds": 0} | options)


def decisions(library, model, name, values):
    """By JSON and by batch, which must agree."""
    singly = [library.predict(model, {name: value}, record=False)["decision"] for value in values]
    rows = library.batch(model, as_csv([name, "n"], [[value, 1] for value in values]))
    assert [row["decision"] for row in rows] == singly
    return singly


@pytest.mark.parametrize(
    "last", ["Total Logistics,5,1", "Total,5,1", "Total Logistics,5,", "Sum Ltd,5,1"]
)
def test_the_last_applicant_is_no_footer(library, last):
    model = train(library, CLEAN)
    rows = library.batch(model, f"name,income,late\nAcme,30,0\n{last}\n".encode())
    assert [row["decision"] for row in rows] == ["approved", "declined"]


def test_a_batch_shows_what_was_skipped(library):
    data = b"March applicants\nname,income,late\nAcme,30,0\nBolt,5,1\nTotal,35,\nGenerated today\n"
    first, second = library.batch(train(library, CLEAN), data)
    assert "'March applicants', 'Total 35', 'Generated today'" in first["warnings"]
    assert not second["warnings"]


@pytest.mark.parametrize(
    ("name", "encoding", "renter", "owner"),
    [
        ("encoding_cp1251", "cp1251", "аренда", "собственность"),
        ("encoding_shift_jis_merge", "shift_jis", "賃貸", "持家"),
    ],
)
def test_another_code_page_needs_its_name(library, name, encoding, renter, owner):
    refused(library.try_training(case(name), "bad"), 422, "`encoding`", "ine ")
    model = train(library, case(name), encoding=encoding)
    assert decisions(library, model, "housing", [renter, owner]) == ["declined", "approved"]


@pytest.mark.parametrize(
    "word", ["£5", "Müller", "São Paulo", "5 €", "d\u2019accord", "½", "hääyö"]
)
def test_windows_1252_is_read_and_reported(library, word):
    data = f"x,bad\n{word} a,1\nb,0\n"
    model = train(library, data.encode("cp1252"))
    assert f"{word} a" in model["inputs"][0]["categories"] and "`encoding`" in model["warnings"][0]
    assert train(library, data.encode("utf-16")) == train(library, data.encode())


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("word", ["賃貸", "é\x1b[32m", "👩🔧"])
def test_a_long_utf8_file_is_read_wherever_its_sample_ends(word, shift):
    data = f"x,bad\né{'a' * shift},0\n" + f"{word},1\n" * 30_000
    found = inspect_file(data.encode(), ReadingOptions())
    assert word in found.columns[0].categories and not found.warnings


@pytest.mark.parametrize("rows", [1, 20_000])
@pytest.mark.parametrize("stray", [b"\xa3", b"\x81"])
def test_one_stray_byte_garbles_no_utf8_file(library, rows, stray):
    data = ("x,bad\n" + "propriété,0\nloué,1\n" * rows).encode() + stray + b",1\n"
    refused(library.try_training(data, "bad"), 422, "`encoding`")


@pytest.mark.parametrize("encoding", ["nothing", "zlib", "unicode_escape", "rot13", "a\0"])
def test_an_encoding_must_be_one(library, encoding):
    refused(library.try_training(CLEAN, "bad", encoding=encoding), 422, "`encoding`")


@pytest.mark.parametrize("name", ["dash_zero", "dollar_dash_zero"])
def test_an_accounting_dash_is_zero(library, name):
    model = train(library, case(name))
    assert (model["inputs"][0]["minimum"], model["inputs"][0]["blanks"]) == (0, False)
    assert decisions(library, model, "savings", [0, "-", "$ -", 200]) == [
        *["declined"] * 3,
        "approved",
    ]


def test_a_dash_beside_a_zero_is_a_blank_in_every_later_file(library):
    model = train(library, as_csv("x,bad", [("-", 1), ("0", 0), ("5,000", 0)]))
    assert decisions(library, model, "x", ["-", "5,000"]) == ["declined", "approved"]
    plain = train(library, as_csv("x,bad", [(0, 1), (5000, 0)]))
    assert library.batch(plain, as_csv("x", [["-"], ["5,000"]]))[0]["decision"] == "declined"


@pytest.mark.parametrize(
    "form",
    ["NGN {:,}", "{:,} KES", "₱{:,}", "Rs. {:,}", "RM{:,}", "R {:,}", "{}円", "{} Kč", '="{}"',
     "'{}", "\u200e{:,}\u200e"],
)  # fmt: skip
def test_an_amount_is_one_whatever_its_wrapping(library, form):
    rows = [(form.format(amount), int(amount < 15000)) for amount in range(5000, 25000, 1000)]
    model = train(library, as_csv("income,bad", rows))
    assert model["rules"] == train(library, case("amount_ngn"))["rules"]
    assert decisions(library, model, "income", [14000, form.format(15000)]) == [
        "declined",
        "approved",
    ]


@pytest.mark.parametrize("form", ["{:.2f} CR", "{}DR", "Tk {:,}", "{} naira"])
def test_amounts_with_an_unclear_sign_or_unit_never_become_categories(library, form):
    data = as_csv("income,bad", [(form.format(1000 * at), at % 2) for at in range(5, 25)] * 5)
    for each in (data, case("amount_cr")):
        refused(library.try_training(each, "bad"), 422, "mostly amounts", "line 2")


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


def test_a_dot_that_may_mark_thousands_needs_decimal(library):
    late = as_csv("income,bad", [(950, 1)] * 300 + [("3.500", 0)])
    all_dotted = as_csv("income,bad", [("12.000", 1), ("28.500", 0)])
    for data in (case("thousands_dot_comma_file"), late, all_dotted):
        refused(library.try_training(data, "bad"), 422, "`decimal`")
    model = train(library, case("thousands_dot_comma_file"), decimal=",")
    assert model["inputs"][0]["maximum"] == 12000
    rates = train(library, as_csv("rate,bad", [("3.125", 0), ("4.500", 1)]))
    assert rates["inputs"][0]["maximum"] == 4.5
    plain = train(library, as_csv("income,bad", [(950, 1), (3500, 0)]))
    rows = library.batch(plain, b"income,n\n950,1\n3.500,1\n")
    assert ["`decimal`" in row["error"] for row in rows] == [False, True]


def test_na_is_a_blank_in_text_where_the_numbers_use_it(library):
    model = train(library, case("na_text") + b"own,NA,0\n")
    assert model["inputs"][0]["categories"] == ["own", "rent"]
    assert decisions(library, model, "housing", ["NA", None]) == ["declined", "declined"]
    assert "NA" in train(library, case("na_text"))["inputs"][0]["categories"]


def test_a_code_that_lost_its_zero_matches_if_nothing_else_could(library):
    model = train(library, case("zip_leading_zero"))
    assert decisions(library, model, "zipcode", [1200, "001200", 120]) == [
        *["declined"] * 2,
        "referred",
    ]
    both = train(library, as_csv("zipcode,bad", [("007", 1), ("07", 0)] * 6))
    assert decisions(library, both, "zipcode", ["007", "07", 7]) == [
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
def test_dates_in_digits_are_put_in_date_order(library, days):
    rows = [(day, x, int((x > 1) != (day == days[-1]))) for day in days for x in range(4)]
    model = train(library, as_csv("day,x,bad", rows), split_by="day", holdout=0.33)
    assert (model["metrics"]["train"]["accuracy"], model["metrics"]["test"]["accuracy"]) == (1, 0)


def test_digits_that_are_dates_in_two_orders_are_refused(library):
    data = as_csv("day,x,bad", [("01022025", 1, 0), ("02012025", 2, 1), ("03032025", 1, 0)])
    refused(library.try_training(data, "bad", split_by="day", holdout=0.3), 422, "`date_format`")


@pytest.mark.parametrize("name", ["target_dot00", "target_mixed_zero"])
def test_labels_that_are_one_number_are_one(library, name):
    model = train(library, case(name), "BAD", test_file=b"x,BAD\n1,1\n2,0.000\n")
    assert (model["labels"], model["metrics"]["test"]["accuracy"]) == (["0", "1"], 1)


def test_names_that_look_like_money_are_a_header():
    found = inspect_file(b"R1,R2,status\n1,2,bad\n2,3,good\n", ReadingOptions())
    assert [column.name for column in found.columns] == ["R1", "R2", "status"]


def test_any_one_character_can_be_the_separator(library):
    assert train(library, CLEAN.replace(b",", b"]"), separator="]") == train(library, CLEAN)
    refused(library.try_training(CLEAN, "bad", separator="::"), 422, "`separator`")
    assert train(library, case("dashes_under_header"))["rules"] == train(library, CLEAN)["rules"]


def test_an_extra_cell_in_some_rows_is_still_ragged(library):
    for rows in (
        b'"a",10,000,1\n"b",20,000,0\n',
        b"10,1,1,\n20,0,0\n",
        b"10,1,1,\n20,0,0,\n" * 99 + b"1,200,1,1\n",
    ):
        refused(library.try_training(b"income,late,bad\n" + rows, "bad"), 422, "cell(s)")


@pytest.mark.parametrize("error", ["#DIV/0!", "#WERT!", "#¡VALOR!", "#NAME?", "#####"])
def test_a_spreadsheets_error_is_a_counted_blank(library, error):
    model = train(library, case("single_div0").replace(b"#DIV/0!", error.encode()))
    assert "1 cell(s)" in model["warnings"][0]
    assert model["rules"] == train(library, case("single_div0").replace(b"#DIV/0!", b""))["rules"]


def test_an_id_that_was_excluded_by_hand_is_a_reference_only_if_named_so(library):
    data = as_csv(
        "branch_id,loan_id,late,bad", [(1 + at % 2, at, at % 3, at % 2) for at in range(9)]
    )
    model = train(library, data, exclude=["branch_id", "loan_id"])
    assert [row["reference"] for row in library.batch(model, data)] == list("012345678")
    assert "reference" not in library.batch(model, b"branch_id,late\n1,1\n")[0]


@pytest.mark.parametrize(
    ("names", "chosen"),
    [(["ssn"], None), (["member_id", "loan_id"], "loan_id"), (["a_id", "b_id"], None),
     (["loan_id", "reference"], "reference")],
)  # fmt: skip
def test_a_persons_id_or_a_doubtful_one_is_no_reference(library, names, chosen):
    rows = [[*(f"{name}-{at}" for name in names), at % 3, int(at % 3 > 1)] for at in range(30)]
    data = as_csv([*names, "late", "bad"], rows)
    first = library.batch(train(library, data), data)[0]
    assert first.get("reference") == (chosen and f"{chosen}-0")
    assert ("`reference_column`" in first["warnings"]) == (names == ["a_id", "b_id"])
