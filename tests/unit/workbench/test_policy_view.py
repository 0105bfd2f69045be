"""The view's own words are read by a parser that shares nothing with it."""

import re
from collections import Counter
from itertools import product

import polars as pl
import pytest

import whytree
from tests.workbench import BOOK, LATER, RULES, decided, probes, small

SPECIAL = {"score": "-9", "months_since_inquiry": "-7"}


def holds(condition, row):
    (name,) = (word for word in condition.split() if word in row)
    cell = row[name] or "missing"
    amount = float(cell) if re.fullmatch(r"[\d.]+", cell) and cell != SPECIAL.get(name) else None

    def is_true(part):
        if found := re.fullmatch(r"(?:\w+ )?(?:is( not)?|(not )?in) \{?(.*?)\}?", part):
            return (cell in found[3].split(", ")) != bool(found[1] or found[2])
        low, high = (
            re.fullmatch(r"(?:(\S+) <= )?\w+ < (\S+)", part).groups()
            if "<" in part
            else (part.split()[-1], None)
        )
        return amount is not None and float(low or "-inf") <= amount < float(high or "inf")

    return any(map(is_true, condition.split(" or ")))


def by_rules(view, row):
    for rule in (each for each in view["rules"] if each["leaves"]):
        if all(holds(part.strip("()"), row) for part in rule["text"].split(" and ")):
            return rule
    return {"decision": "approved", "text": None}


def by_tree(view, row):
    node = view["tree"][0]
    while node["question"]:
        node = view["tree"][node["yes" if holds(node["question"][:-1], row) else "no"]]
    return node["decision"]


@pytest.mark.parametrize(("method", "leaves"), [("auto", 12), ("cart", 12), ("cart", 60)])
@pytest.mark.parametrize("policy", [{"cutoff": 0.3}, {"cutoff": 0.45, "refer_from": 0.15}])
def test_the_rules_and_the_small_tree_decide_as_the_model_does(method, leaves, policy):
    model = small(method, leaves).revise(**policy)
    view, outcome = (
        model.policy(),
        {each["leaf"]: each["outcome"] for each in model.report()["leaves"]},
    )
    table = probes(model, BOOK, 500)
    for row, leaf in zip(table.to_dicts(), model.decide_all(table)["leaf"], strict=True):
        assert by_rules(view, row)["decision"] == by_tree(view, row) == outcome[leaf]
    assert view["questions"] <= view["full_tree_questions"] == model.summary.leaves - 1


def test_each_rule_has_the_rows_for_which_it_is_the_first():
    model = small().revise(knock_outs=RULES, dataset=LATER)
    view, rows = model.policy(), decided(model, LATER)
    in_leaves = rows.drop_nulls("leaf").select(LATER.columns).cast(pl.String).to_dicts()
    first = Counter((by_rules(view, row)["text"], row["bad"]) for row in in_leaves)
    for rule in (each for each in view["rules"] if each["leaves"]):
        good, bad = (first[rule["text"], label] for label in "01")
        assert (rule["rows"], rule["adverse_rate"]) == (good + bad, bad / (good + bad))
    by_decision = Counter()
    for rule in view["rules"]:
        by_decision[rule["decision"]] += rule["rows"]
    assert by_decision == Counter(rows["decision"])


def test_questions_that_only_grade_the_risk_go():
    rows = [
        (a, b, c, "bad" if n < 2 * a + c + 10 * (b > 1) else "good")
        for a, b, c, n in product(range(2), range(4), range(2), range(14))
    ]
    table = pl.DataFrame(rows, ["a", "b", "c", "y"], orient="row")
    model = whytree.fit(table, "y", method="cart", folds=0, cutoff=0.5)
    edit = {"node": 0, "ask": {"feature": "a", "one_of": ["1"]}, "grow": 16}
    view = model.revise(dataset=table, edits=[edit]).policy()
    assert [rule["text"] for rule in view["rules"]] == ["b >= 2", "everyone else"]
    assert view["questions"] == 1 and view["full_tree_questions"] > 10


@pytest.mark.parametrize(("cutoff", "decision"), [(0, "declined"), (1, "approved")])
def test_a_model_with_one_decision(cutoff, decision):
    model = small("cart", 4).revise(cutoff=cutoff)
    assert [(rule["decision"], rule["rows"]) for rule in model.policy()["rules"]] == [
        (decision, 3000)
    ]
    assert "only one decision" in model.document()
