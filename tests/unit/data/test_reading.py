import math

import numpy as np
import pytest

from tests.live import LOANS, as_csv
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file
from whytree.errors import InvalidInput
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions

CLEAN = (
    "\n".join(line.partition(",")[2] for line in LOANS.decode().splitlines()[:150]).replace(
        "own", "propriété"
    )
    + "\n"
)
HEADER, _, BODY = CLEAN.partition("\n")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return read_training_file(data, ReadingOptions(**{"target": "y", "adverse": "1"} | options))


def column_of(cells, separator=",", **options):
    """The feature and values that these cells give, beside a second column and a target."""
    lines = [
        separator.join([f'"{cell}"', str(at % 3), str(at % 2)]) for at, cell in enumerate(cells)
    ]
    training = read("\n".join([separator.join("azy"), *lines]), allow=["a"], **options)
    return training.features[0], training.rows.columns[0]


def tree_of(data, target="defaulted"):
    model = train(
        data.encode() if isinstance(data, str) else data,
        TrainingOptions(target=target, method="cart", folds=0),
    )
    return [node.model_dump_json().casefold() for node in model.nodes]


def each_cell(change):
    return "\n".join(",".join(map(change, line.split(","))) for line in CLEAN.splitlines())


RESAVED = {
    "tab": CLEAN.replace(",", "\t"),
    "pipe": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Loans, by the credit desk\n\n" + CLEAN,
    "padded title": "defaulted,,,,,\n,,,,,\n" + CLEAN,
    "footer": CLEAN + "\nGenerated on 2026-01-05\n149 rows\n",
    "totals": CLEAN + "Total,123,456,78,,\n",
    "empty lines": CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n"),
    "header again": CLEAN.replace("yes\n", f"yes\n{HEADER}\n", 1),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": each_cell(lambda cell: f" {cell} "),
    "quotes": each_cell(lambda cell: f'"{cell}"'),
    "spaces around quotes": each_cell(lambda cell: f' "{cell}" '),
    "single quotes": each_cell(lambda cell: f"'{cell}'"),
    "upper case": CLEAN.upper(),
    "mixed case": CLEAN.replace("rent,no", "Rent,NO"),
    "true and false": HEADER + "\n" + BODY.replace("yes", "TRUE").replace("no\n", "FALSE\n"),
    "n/a": CLEAN.replace(",,", ",N/A,"),
    "currency": HEADER
    + "".join(
        f'\n"${int(line.split(",")[0]):,}.00",{line.partition(",")[2]}'
        for line in BODY.splitlines()
    ),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_gives_the_clean_files_tree(form):
    assert tree_of(RESAVED[form], "Defaulted ") == tree_of(CLEAN)


@pytest.mark.parametrize(
    ("cells", "separator", "amounts"),
    [
        (
            ["52,000", "$1,200.50", "(35)", "-$4", "5-", "1,23,456"],
            ",",
            [52000, 1200.5, -35, -4, -5, 123456],
        ),
        (["13.7%", "5 %"], ",", [13.7, 5]),
        (["1.299,50", "1.299", "1,5 €", "1 000", "\u22122"], ";", [1299.5, 1299, 1.5, 1000, -2]),
        (["1,5", "2"], ",", [1.5, 2]),
        (["0,123", "7"], ";", [0.123, 7]),
        (["1'299.50", "1e3", "00202"], ",", [1299.5, 1000, 202]),
        (["1", "NA", "n/a", "?", "", "NaN", "2"], ",", [1, *[math.nan] * 5, 2]),
        (["< 1 year", "1 year", "9 years", "10+ years"], ",", [0, 1, 9, 10]),
        (["<20%", "20%-<30%", "36", "49", "50%-60%", ">60%"], ",", [19, 20, 36, 49, 50, 61]),
        ([*range(200), "52000.5"], ";", [*range(200), 52000.5]),
    ],
)
def test_numbers_as_people_write_them(cells, separator, amounts):
    np.testing.assert_array_equal(column_of(cells, separator)[1].amounts, amounts)


def test_types_come_from_the_whole_column():
    rows = [(at, at % 2) for at in range(5000)]
    assert read(as_csv("x,y", [*rows, (52000.5, 1)])).features[0].maximum == 52000.5
    for odd in ("52k", "inf", "1e999", "unknown"):
        with pytest.raises(InvalidInput, match=f"'x'.*'{odd}' on line 5002.*`columns`"):
            read(as_csv("x,y", [*rows, (odd, 1)]))


@pytest.mark.parametrize(
    ("cells", "levels", "blanks"),
    [
        (["None", "NA", "Car", ""], ("Car", "NA", "None"), True),
        (["007", "7", "12E3", "A1"], ("007", "12E3", "7", "A1"), False),
        (["Yes", "Y", "Yes", "false"], ("false", "Yes"), False),
        (["6 months", "2 years", "6 months"], ("2 years", "6 months"), False),
        (["5'' pipe", "a", "?"], ("5'' pipe", "a"), True),
    ],
)
def test_categories(cells, levels, blanks):
    feature, _ = column_of(cells)
    assert (feature.type, feature.levels, feature.blanks) == ("category", levels, blanks)


def test_a_recurring_word_is_a_special_value_and_is_reported():
    training = read(
        as_csv(
            "x,y", [(x, at % 2) for at, x in enumerate([*range(20), "Exempt", "exempt", "Exempt"])]
        )
    )
    assert (training.features[0].type, training.features[0].levels) == ("number", ("Exempt",))
    assert "'Exempt'" in training.rows.warnings[0]


def test_no_threshold_falls_inside_a_band():
    rows = [("<20", 0), ("20-<34", 0), (36, 1), (40, 1)]
    model = train(as_csv("x,y", rows), TrainingOptions(target="y", adverse="1", method="cart"))
    assert 34 <= model.nodes[0].question.below <= 36


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("income,Income,y\n1,2,0\n", "duplicate name 'income'"),
        ("a,b,y\n1,2,0\n1,2,3,1\n1,2,1\n", "line 3 has 4"),
        ("a,b,y\n1,2,0\n\n1,1\n1,2,1\n", "line 4 has 2"),
        ("a,b,y\n1,2,0\n1,2,1\n3,4", "line 4 has 2"),
        ("a,b,y\nx,2,0\nz,2,1\nNew York\n", "line 4 has 1"),
        ("a,y,b\n1,0\n2,1,\n3,1,4,", "line 2 has 2"),
        ("Title\na,b,y\n1,0\n2,1\n3,0\n", "line 3 has 2"),
        ('a,y,b\n1,0,x\n2,1,"z\n3,0,x\n4,1,z\n', "line 3 opens a quote"),
        ('a,y,b\n1,0,"x\n2,1,z\n3,0,x"\n4,1,z\n', "line 2 opens a quote"),
        ("a;y\n1.299;0\n2.500;1\n", "'1.299' on line 2.*`decimal`"),
        ('a,y\n"1,5",0\n2.5,1\n', "mixes decimal marks"),
        ("^a$,y\nx,0\nz,1\n", "start with \\^"),
        ("a,y\n$5,0\n€6,1\n", "mixes units"),
        ("a,y\n13%,0\n0.14,1\n", "mixes units"),
        ("a,y\n1,\n2,NA\n", "target is blank"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "older or locked workbook"),
        ("a,y\n1,0\n".encode("utf-16-le"), "not text"),
        (",".join(map(str, range(2001))) + ",y\n", "limit is 2,000"),
    ],
    ids=lambda each: repr(each)[:24],
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(InvalidInput, match=message):
        read(data)


def test_options_settle_ambiguity():
    data = "a;y\n1.299;0\n2.500;1\n"
    assert [read(data, decimal=mark).features[0].minimum for mark in ".,"] == [1.299, 1299]
    assert read("a;b;y\n1.299;0,5;0\n2.500;1;1\n").features[0].minimum == 1299
    assert read("y,z\na,y\n1,0\n2,1\n", header_line=2).features[0].name == "a"


def test_line_ends_and_separators_inside_quotes_are_text():
    feature = read('a,y\n"two\nlines, ""quoted""",0\nx^2,1\n').features[0]
    assert feature.levels == ('two lines, "quoted"', "x^2")


def test_blank_targets_are_left_out_and_counted():
    training = read("x,y\n1,0\n2,\n3,1\n4,n/a\n")
    assert training.rows.columns[0].amounts.tolist() == [1, 3]
    assert "2 row(s) with a blank target" in training.rows.warnings[0]


@pytest.mark.parametrize(
    ("name", "labels", "adverse"),
    [
        ("approved", ("0", "1"), "0"),
        ("is_default", ("no", "yes"), "yes"),
        ("default payment next month", ("0.0", "1.0"), "1"),
        ("status", ("Approved", "Rejected"), "Rejected"),
        ("default", ("bad", "good"), "bad"),
        ("not_approved", ("0", "1"), None),
        ("status", ("Current", "Fully Paid"), None),
        ("status", ("good", "excellent"), None),
        ("status", ("approved", "not approved"), "not approved"),
        ("status", ("Current", "Charged Off"), "Charged Off"),
        ("paid_late", ("no", "yes"), None),
        ("default", ("1", "2"), None),
        ("status", ("bad", "declined"), None),
    ],
)
def test_the_adverse_label_is_inferred_only_from_the_vocabulary(name, labels, adverse):
    data = as_csv(["x", name], enumerate(labels))
    if adverse:
        assert read(data, target=name, adverse=None).labels[1] == adverse
    else:
        with pytest.raises(InvalidInput, match="Set `adverse`"):
            read(data, target=name, adverse=None)
