"""Exported models must decide as the service does, on independent engines."""

import json
import shutil
import sqlite3
from xml.etree import ElementTree

import jsonschema
import numpy as np
import psycopg
import pytest

from tests.generated import awkward_book
from tests.live import APPROVED, LOANS, ROOT, Server, as_csv, ok, refused, rows_of
from tests.shared_data import shared_file

NASTY = ["<b>x</b>", "=1+1", "O'Brien\"; DROP TABLE applicants; --", "a\\b %s & ]]>", "École"]
KNOCK_OUTS = [
    {"feature": "bankruptcy", "one_of": ["yes"]},
    {"feature": "income", "below": 15000.5, "at_least": 150000},
    {"feature": "housing", "one_of": ["squat"], "missing": "pass"},
    {"feature": "income", "below": 30000, "at_least": 90000, "action": "refer"},
    {"feature": "housing", "one_of": ["own"], "action": "refer"},
]


def nasty_file():
    rows = [
        (text, x / 3, int((at + x) % 3 == 0))
        for at, text in enumerate([*NASTY, ""])
        for x in range(4)
    ]
    return as_csv([NASTY[0], NASTY[2], "y"], rows)


MEANINGS = {
    "score": {"special": {"-9": "no credit file", "-8": "never seen in training"}},
    "months_since_inquiry": {"special": {"-7": "no inquiry"}},
}
SCORECARD = {"method": "scorecard", "adverse": "1"}
ORDERED = {"grade": {"order": ["a", "b", "c"]}}


def coded_file():
    """Codes, a flag, an order, and blanks and special values that look good."""
    random = np.random.default_rng(0)
    table = {
        "purpose": random.choice(["1", "2", "31", ""], 3000),
        "has_guarantor": random.integers(2, size=3000),
        "grade": random.choice(["a", "b", "c", ""], 3000),
        "late": random.choice([-9, 0, 1, 2, 3, 4], 3000),
    }
    odds = 2 * (table["purpose"] == "2") - 2 * table["has_guarantor"] + 2 * (table["grade"] == "c")
    adverse = random.logistic(size=3000) < odds + 2 * (table["late"] > 2) - 1.5
    return as_csv([*table, "y"], zip(*table.values(), adverse.astype(int), strict=True))


CASES = {
    "knock-outs": lambda: (LOANS, "defaulted", {"max_depth": 6, "refer_from": 0.2}),
    "blanks": lambda: (awkward_book(), "bad", {"max_depth": 7}),
    "special codes": lambda: (awkward_book(), "bad", {"max_depth": 5, "columns": MEANINGS}),
    "unstated values": lambda: (awkward_book(), "bad", {"method": "auto"}),
    "codes": lambda: (coded_file(), "y", {"adverse": "1", "method": "auto", "columns": ORDERED}),
    "bands": lambda: (awkward_book(bands=True), "bad", {"max_depth": 6}),
    "hmeq": lambda: (shared_file("hmeq.csv"), "BAD", {"method": "auto"}),
    "classes": lambda: (LOANS, "housing", {"max_depth": 4}),
    "regression": lambda: (LOANS, "debt_ratio", {"max_depth": 4}),
    "markup": lambda: (nasty_file(), "y", {"adverse": "1"}),
    "scorecard": lambda: (awkward_book(), "bad", SCORECARD | {"columns": MEANINGS}),
    "scorecard with knock-outs": lambda: (LOANS, "defaulted", SCORECARD | {"refer_from": 0.2}),
    "scorecard with codes": lambda: (coded_file(), "y", SCORECARD | {"columns": ORDERED}),
    "scorecard of hmeq": lambda: (shared_file("hmeq.csv"), "BAD", {"method": "scorecard"}),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, server):
    """A model, applicants that probe it, and the service's answer for each."""
    data, target, options = CASES[request.param]()
    model = server.train(data, target, folds=0, **options)
    if request.param.endswith("knock-outs"):
        model = server.revise(model, knock_outs=KNOCK_OUTS)
    if request.param.endswith("with codes") or request.param == "codes":
        model = server.revise(
            model,
            knock_outs=[
                {"feature": "late", "at_least": 4},
                {"feature": "late", "below": 1, "action": "refer"},
            ],
        )
    inputs = {each["name"]: each for each in model["inputs"]}
    rows = rows_of(data.decode())
    rows = [
        {name: row.get(name, "no") or None for name in inputs}
        for row in rows[:: len(rows) // 300 + 1]
    ]
    probes = [(name, None) for name in inputs]
    for name, each in inputs.items():
        probes += [
            (name, form)
            for text in each["categories"]
            for form in (
                text,
                f" {text.upper()} ",
                "77",
                "0" + text if text.isdigit() else "unseen",
            )
        ]
        probes += [(name, code) for code in each["special"]]
    limits = [
        (node["feature"], node["threshold"])
        for node in server.report(model)["nodes"]
        if node["threshold"] is not None
    ]
    if request.param.endswith("knock-outs"):
        limits += [("income", 15000.5), ("income", 150000.0)]
    probes += [
        (name, repr(float(near)))
        for name, at in limits
        for near in (np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf))
    ]
    random = np.random.default_rng(0)
    rows += [
        rows[at] | {name: value}
        for name, value in probes
        for at in random.integers(len(rows), size=6)
    ]
    answers = server.batch(model, as_csv([*inputs, "n"], [[*row.values(), 1] for row in rows]))
    expected = [answer.get("decision") or answer["prediction"] or None for answer in answers]
    if model["task"] == "regression":
        expected = [each and float(each) for each in expected]
    numeric = {
        name for name in inputs if inputs[name]["type"] == "number" and request.param != "bands"
    }
    rows = [
        {name: float(value) if value and name in numeric else value for name, value in row.items()}
        for row in rows
    ]
    assert len(set(expected)) > 2
    return model, rows, numeric, expected, answers


def score_column(model, rows):
    return ["score_" if "score" in rows[0] else "score"] if model["scorecard"] else []


def scores_of(answers):
    return [int(each["score"]) if each["score"] else None for each in answers]


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_sql_decides_as_the_service_does(server, case, engine, request):
    model, rows, numeric, expected, answers = case
    if engine == "sqlite":
        database, mark = sqlite3.connect(":memory:"), "?"
    else:
        database, mark = psycopg.connect(request.getfixturevalue("postgres").new_database()), "%s"
    columns = [
        '"' + name.replace('"', '""') + ('" DOUBLE PRECISION' if name in numeric else '" TEXT')
        for name in rows[0]
    ]
    database.execute(f"CREATE TABLE applicants (n INTEGER, {', '.join(columns)})")
    insert = f"INSERT INTO applicants VALUES ({', '.join([mark] * (len(columns) + 1))})"
    database.cursor().executemany(insert, [(at, *row.values()) for at, row in enumerate(rows)])
    result = database.execute(server.export(model, "sql"))
    names = [column[0] for column in result.description]
    last = "decision" if model["task"] == "decision" else "prediction"
    assert names == ["n", *rows[0], *score_column(model, rows), last]
    found = sorted(result.fetchall(), key=lambda row: row[0])
    assert [row[-1] for row in found] == expected
    if model["scorecard"]:
        assert [row[-2] for row in found] == scores_of(answers)
    database.close()


@pytest.mark.parametrize("junk", ["junk", "12abc", "1.2.3", "2024-01-05", "e5", "-", "1e", "--5"])
def test_sql_never_takes_text_for_a_number(server, junk):
    model = server.train(as_csv("x,y", [(1, 0), (9000, 1)]), adverse="1")
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE applicants (x TEXT)")
    database.executemany("INSERT INTO applicants VALUES (?)", [(junk,), (" -1.5e2 ",)])
    assert [row[1] for row in database.execute(server.export(model, "sql"))] == [
        "referred",
        "approved",
    ]


def on_pmml4s(pmml, rows, target):
    import pypmml

    filled = [{name: value for name, value in row.items() if value is not None} for row in rows]
    results = json.loads(pypmml.Model.fromString(pmml).predict(json.dumps(filled)))
    found = [result.get(f"predicted_{target}", result.get(target)) for result in results]
    return [None if each != each or each == "NaN" else each for each in found]


def on_jpmml(pmml, rows, target):
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(pmml.encode(), backend="py4j")
    return [evaluator.evaluate(row)[target] for row in rows]


def test_sql_reads_a_postgres_real_as_it_was_written(server, loans, postgres):
    rules = [{"feature": "debt_ratio", "at_least": 43.1}, {"feature": "income", "below": 70000.1}]
    model = server.revise(loans, knock_outs=rules)
    applicants = [
        APPROVED | {"debt_ratio": ratio, "income": income}
        for ratio in (43, 43.1, 43.2)
        for income in (70000, 70000.1)
    ]
    with psycopg.connect(postgres.new_database()) as database:
        kinds = [f"{name} {'text' if name == 'housing' else 'real'}" for name in APPROVED]
        database.execute(f"CREATE TABLE applicants ({', '.join(kinds)})")
        for each in applicants:
            database.execute("INSERT INTO applicants VALUES (%s, %s, %s, %s, %s)", [*each.values()])
        found = [row[-1] for row in database.execute(server.export(model, "sql"))]
    assert found == [server.predict(model, each, record=False)["decision"] for each in applicants]
    assert found.count("approved") == 1


@pytest.mark.parametrize("evaluate", [on_pmml4s, on_jpmml])
def test_pmml_decides_as_the_service_does(server, case, evaluate):
    model, rows, numeric, expected, _ = case
    if any(each["type"] == "number" and each["name"] not in numeric for each in model["inputs"]):
        assert (
            refused(server.get(f"/models/{model['id']}/export?format=pmml"), 422, "bands")
            == "not_exportable"
        )
        return
    if not shutil.which("java"):
        pytest.skip("the PMML evaluator needs Java")
    target = "decision" if model["task"] == "decision" else "prediction"
    assert evaluate(server.export(model, "pmml"), rows, target) == expected


def test_a_pmml_scorecard_gives_the_score_and_the_reasons(server):
    if not shutil.which("java"):
        pytest.skip("the PMML evaluator needs Java")
    from jpmml_evaluator import make_evaluator

    model = server.train(LOANS, "defaulted", folds=0, **SCORECARD)
    model = server.revise(model, columns={name: {"code": name.upper()} for name in APPROVED})
    evaluator = make_evaluator(server.export(model, "pmml").encode(), backend="py4j")
    answers = server.batch(model, LOANS)[:400]
    for row, answer in zip(rows_of(LOANS.decode()), answers, strict=False):
        result = evaluator.evaluate(
            {each["name"]: row[each["name"]] or None for each in model["inputs"]}
        )
        assert result["score"] == int(answer["score"])
        if answer["decision"] == "declined":
            codes = answer["reason_codes"].split(" | ")[:4]
            assert [result[f"reason_{at + 1}"] for at in range(len(codes))] == codes
    assert sum(each["decision"] == "declined" for each in answers) > 40


def test_the_other_formats_keep_users_text_as_text(server, case):
    model = case[0]
    assert server.export(model, "text").splitlines() == model["rules"]
    picture = ElementTree.fromstring(server.export(model, "svg").encode())
    assert {part.tag.partition("}")[2] for part in picture.iter()} == {
        "svg",
        "title",
        "rect",
        "g",
        "path",
        "text",
    }
    titles = {part.text for part in picture.iter() if part.tag.endswith("title")}
    assert {
        node["question"] for node in server.report(model)["nodes"] if node["question"]
    } <= titles
    jsonschema.validate(
        json.loads(server.export(model, "json")),
        json.loads((ROOT / "openapi/model.schema.json").read_text()),
    )


def test_a_formula_in_a_name_is_inert_in_a_batch(server):
    model = server.train(as_csv("=1+1,y", [(1, "@a"), (2, "-")]), task="classification")
    rows = server.batch(model, b"=1+1\n1\n2\n")
    assert [(row["prediction"], row["reason"][:5]) for row in rows] == [
        ("'@a", "'=1+1"),
        ("-", "'=1+1"),
    ]


def test_a_model_imports_elsewhere_under_the_same_id(server, loans, tmp_path):
    model = server.revise(loans, knock_outs=KNOCK_OUTS)
    document, applicant = json.loads(server.export(model, "json")), APPROVED | {"bankruptcy": "no"}
    with Server(tmp_path) as other:
        imported = ok(other.post("/model-imports", json=document))
        assert "own claim" in imported["warnings"].pop(0)
        assert imported == model | {"imported": True}
        assert other.export(model, "json") == server.export(model, "json")
        assert other.predict(model, applicant, record=False) == server.predict(
            model, applicant, record=False
        )


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (lambda model: model["policy"].update(cutoff=0.123), "does not match its id"),
        (lambda model: model.update(format_version=3), "format_version"),
        (lambda model: model["nodes"][1].update(yes=0), "depth-first"),
        (lambda model: model["nodes"].pop(), "no node"),
        (lambda model: model["nodes"][0]["question"].update(feature="nothing"), "unknown feature"),
        (lambda model: model["nodes"][0]["question"].update(below="Infinity"), "finite"),
        (lambda model: model["nodes"][0].update(value=[2, -1]), "shares"),
        (lambda model: model.pop("policy"), "policy"),
    ],
)
def test_a_changed_or_unsound_model_is_refused(server, loans, damage, word):
    document = json.loads(server.export(loans, "json"))
    damage(document)
    assert refused(server.post("/model-imports", json=document), 422, word) == "invalid_model"
