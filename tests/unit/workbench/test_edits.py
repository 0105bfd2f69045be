import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.tree import DecisionTreeClassifier

import whytree
from tests.workbench import BOOK, LATER, RULES, decided, probes, small

BALANCE = {"feature": "balance", "below": 3000}


def questions(model):
    return [node["question"] for node in model.report()["nodes"]]


def check_counts(model, table):
    rows = decided(model, table).group_by("leaf").agg(pl.len(), pl.mean("bad")).sort("leaf")
    found = [[each["leaf"], each["rows"], each["observed"]] for each in model.report()["leaves"]]
    assert np.array(found) == pytest.approx(rows.to_numpy())
    assert whytree.load(model.export().encode()).id == model.id


@pytest.mark.parametrize("method", ["auto", "cart"])
def test_pruning_changes_nothing_else_and_keeps_no_validation(method):
    model = small(method)
    node = max(each["node"] for each in model.report()["nodes"] if each["question"])
    pruned = model.revise(dataset=BOOK, edits=[{"node": node, "prune": True}])
    check_counts(pruned, BOOK)
    before, after = decided(model, BOOK), decided(pruned, BOOK)
    elsewhere = after["leaf"] != node
    assert after["risk"].filter(elsewhere).equals(before["risk"].filter(elsewhere))
    report, summary = pruned.report(), pruned.summary
    assert (summary.leaves, summary.revises) == (model.summary.leaves - 1, model.id)
    assert report["lineage"][0]["changes"][0] == f"Node {node} was pruned to a leaf."
    assert not any(
        report[k] for k in ("validation", "test", "by_depth", "readability_cost", "agreement")
    )


def test_a_new_question_keeps_what_lies_below_and_nodes_keep_their_numbers():
    model = small("cart", 4)
    leaf = model.report()["leaves"][-1]["leaf"]
    edits = [
        {"node": 0, "ask": BALANCE},
        {"node": leaf, "ask": {"feature": "JOB", "one_of": ["Self"]}},
    ]
    edited = model.revise(dataset=LATER, edits=edits)
    assert questions(edited) == [
        "balance < 3000?",
        *questions(model)[1:-1],
        "job is self (no if missing)?",
        None,
        None,
    ]
    check_counts(edited, LATER)


def test_regrowing_cart_gives_the_tree_that_training_gives():
    regrown = small("cart", 4).revise(dataset=BOOK, edits=[{"node": 0, "grow": 12}])
    assert json.loads(regrown.export())["nodes"] == json.loads(small("cart").export())["nodes"]


def test_a_tree_is_written_from_a_single_leaf():
    model = small().revise(dataset=BOOK, edits=[{"node": 0, "prune": True}])
    late, job = {"feature": "late_payments", "below": 2}, {"feature": "job", "one_of": ["self"]}
    for node, ask in ((0, late), (1, job)):
        model = model.revise(dataset=BOOK, edits=[{"node": node, "ask": ask}])
    answer = model.decide({"late_payments": 4, "job": "office"})
    assert [reason.text for reason in answer.principal_reasons] == ["late_payments is at least 2"]
    assert len(model.report()["lineage"]) == 3


@pytest.mark.parametrize("grow", [None, 20])
@pytest.mark.parametrize("ask", [BALANCE, {"feature": "job", "one_of": ["self", "sales"]}])
def test_an_edited_auto_tree_keeps_its_guarantees(ask, grow):
    model = small().revise(dataset=LATER, edits=[{"node": 0, "ask": ask, "grow": grow}])
    assert questions(model)[0].startswith(ask["feature"]) and model.summary.leaves <= 20
    check_counts(model, LATER)
    for leaf in model.report()["leaves"]:
        low, high = binomtest(round(leaf["observed"] * leaf["rows"]), leaf["rows"]).proportion_ci(
            0.99
        )
        assert low <= leaf["risk"] <= high
    table = probes(model, LATER, 1500)
    for name, each in model.summary.directions.items():
        amounts = table[name].cast(pl.Float64, strict=False)
        more = table.with_columns((amounts * (1 + 0.3 * (amounts > 0))).alias(name))
        rise = model.estimates(more)[:, 1] - model.estimates(table)[:, 1]
        assert (rise * (1 if each["direction"] == "risk_rises" else -1) >= 0).all()


def test_an_order_holds_after_an_edit():
    order = ["self", "office", "sales", "other"]  # the rows say that the first is the worst
    model = whytree.fit(
        BOOK, "bad", method="cart", max_depth=1, folds=0, columns={"job": {"order": order}}
    )
    for values in (order[:1], order[1:]):
        edit = {"node": 1, "ask": {"feature": "job", "one_of": values}}
        edited = model.revise(dataset=BOOK, edits=[edit])
        first, second, *_ = edited.report()["leaves"]
        assert first["risk"] == second["risk"] and "same estimate" in edited.summary.warnings[1]
    with pytest.raises(whytree.InvalidInput, match="has an order"):
        model.revise(
            dataset=BOOK, edits=[{"node": 1, "ask": {"feature": "job", "one_of": ["sales"]}}]
        )


def test_other_tasks_and_weights():
    model = whytree.fit(
        BOOK, "late_payments", task="regression", weight="balance", max_leaves=2, folds=0
    )
    edited = model.revise(
        dataset=LATER, edits=[{"node": 0, "ask": {"feature": "score", "below": 650}, "grow": 2}]
    )
    low = LATER.filter(pl.col("score").is_between(0, 649))
    mean = np.average(low["late_payments"], weights=low["balance"])
    assert edited.decide({"score": 600}).prediction == pytest.approx(mean, rel=0.01)


def test_a_rule_on_a_column_that_the_dataset_lacks_does_not_stop_an_edit():
    model = small().revise(knock_outs=[*RULES, {"feature": "bankrupt", "one_of": ["yes"]}])
    edited = model.revise(dataset=BOOK, edits=[{"node": 1, "prune": True}])
    assert (
        edited.report()["as_decided"] is None and "No rows have been counted" in edited.document()
    )
    with pytest.raises(whytree.InvalidInput, match="'bankrupt'"):
        edited.revise(dataset=BOOK, approval_rate=0.5)


def test_candidates_are_each_features_best_question():
    model = small("cart")
    found = model.candidates(1, LATER)
    here = decided(model, LATER).filter(pl.col("leaf") < model.report()["nodes"][0]["no"])
    gains = [each["gain"] for each in found["candidates"]]
    assert found["rows"] == len(here) and gains == sorted(gains, reverse=True) and len(gains) == 7
    for each in found["candidates"]:
        edit = {"node": 1, "ask": each["ask"], "grow": 2}
        leaves = model.revise(dataset=LATER, edits=[edit]).report()["leaves"][:2]
        sides = [(each[side]["rows"], each[side]["risk"]) for side in ("yes", "no")]
        assert [(leaf["rows"], leaf["observed"]) for leaf in leaves] == sides
        if each["feature"] in ("balance", "late_payments"):
            stump = DecisionTreeClassifier(max_depth=1).fit(here[[each["feature"]]], here["bad"])
            assert each["gain"] == pytest.approx(stump.tree_.compute_feature_importances(False)[0])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"node": 999, "prune": True}, "no such node"),
        ({"node": 2, "prune": True}, "an earlier edit removed it"),
        ({"node": 1, "prune": True}, "a leaf already"),
        ({"node": 0}, "has `prune`, or"),
        ({"node": 0, "prune": True, "grow": 3}, "has `prune`, or"),
        ({"node": 0, "ask": {"feature": "balance"}}, "needs `below`"),
        ({"node": 0, "ask": {"feature": "balanse", "below": 1}}, "nearest is 'balance'"),
        ({"node": 0, "ask": {"feature": "job", "below": 1}}, "is a category"),
        ({"node": 0, "ask": {"feature": "job", "one_of": ["pilot"]}}, "'pilot'"),
        ({"node": 0, "ask": {"feature": "balance", "missing": True}}, "saw no blank"),
        ({"node": 0, "ask": {"feature": "balance", "below": -5}}, "every row there answers no"),
    ],
)
def test_a_bad_edit_is_named(edit, words):
    with pytest.raises(whytree.InvalidInput, match=words) as raised:
        small().revise(dataset=BOOK, edits=[{"node": 1, "prune": True}, edit])
    assert raised.value.field.startswith("edits.1") and "`edits.1" in raised.value.detail


def test_an_edit_cannot_bring_in_a_guarded_column():
    table = BOOK.with_columns(sex=pl.Series(["f", "m"] * 1500))
    model = whytree.fit(table, "bad", method="cart", max_depth=1, folds=0)
    with pytest.raises(whytree.InvalidInput, match="protected attribute"):
        model.revise(dataset=table, edits=[{"node": 0, "ask": {"feature": "sex", "one_of": ["f"]}}])
