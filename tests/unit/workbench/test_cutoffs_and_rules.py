import polars as pl
import pytest

import whytree
from tests.workbench import BOOK, LATER, RULES, decided, small


def rates(model, table):
    approved = decided(model, table).filter(decision="approved")
    return len(approved) / len(table), approved["bad"].mean() or 0


def test_a_goal_takes_the_best_of_all_cutoffs():
    model = small().revise(knock_outs=RULES)
    risks = {leaf["risk"] for leaf in model.report()["leaves"]}
    possible = [rates(model.revise(cutoff=risk), LATER) for risk in [*risks, 1]]
    found, _ = rates(model.revise(dataset=LATER, approval_rate=0.5), LATER)
    assert abs(found - 0.5) == min(abs(rate - 0.5) for rate, _ in possible)
    found, _ = rates(model.revise(dataset=LATER, max_adverse_rate=0.12), LATER)
    assert found == max(rate for rate, adverse in possible if adverse <= 0.12)
    assert model.revise(loss_ratio=4).summary.cutoff == 0.2


@pytest.mark.parametrize(
    "goal", [{"approval_rate": 0.6}, {"max_adverse_rate": 0.1}, {"loss_ratio": 3}]
)
def test_training_takes_a_goal_as_a_revision_does(goal):
    trained = whytree.fit(BOOK, "bad", method="cart", max_leaves=12, folds=2, **goal)
    revised = small("cart").revise(**goal)
    assert trained.summary.cutoff == revised.summary.cutoff
    assert trained.summary.metrics == revised.summary.metrics
    assert "default_cutoff" not in [check.code for check in trained.checks()]


def test_a_count_lasts_until_the_rules_change():
    counted = small().revise(knock_outs=RULES, dataset=LATER)
    moved = counted.revise(approval_rate=0.4, columns={"score": {"label": "Score"}})
    assert moved.report()["as_decided"]["decisions"] == moved.evaluate(LATER)["decisions"]
    assert counted.revise(knock_outs=RULES[:1]).report()["as_decided"] is None


@pytest.mark.parametrize(
    ("revision", "words"),
    [
        ({"approval_rate": 0.5, "cutoff": 0.2}, "both set the cut-off"),
        ({"approval_rate": 70}, "`approval_rate`"),
        ({"approval_rate": 0.5, "knock_outs": RULES}, "needs a `dataset`"),
        ({"approval_rate": 0.5, "refer_from": 0.1}, "`refer_from`"),
        ({"max_adverse_rate": 0.001}, "the lowest that any cut-off gives"),
        (
            {"knock_outs": [{"feature": "job", "missing": "decline", "action": "refer"}]},
            "its own rule",
        ),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(revision, words):
    with pytest.raises(whytree.InvalidInput, match=words):
        small().revise(**revision)


def test_a_rule_that_refers_stops_approvals_and_is_no_reason_for_a_decline():
    rule = {
        "feature": "score",
        "below": 700,
        "action": "refer",
        "reason": "A low score",
        "code": "R",
    }
    model = small("cart").revise(knock_outs=[rule | {"missing": "pass"}])
    before, after = decided(small("cart"), LATER), decided(model, LATER)
    is_stopped = (before["decision"] == "approved") & before["score"].is_between(0, 699)
    assert after.filter(~is_stopped).equals(before.filter(~is_stopped))
    assert after.filter(is_stopped).select(
        "decision", "reason", "principal_reasons"
    ).unique().rows() == [("referred", "score < 700? yes: referred", "A low score")]
    assert "A low score" in [reason["text"] for reason in model.report()["reasons"]]
    for row in LATER.filter(before["decision"] == pl.Series(["declined"]))[:40].to_dicts():
        for offer in model.decide(row).recourse:
            assert model.decide(row | offer.changes).decision == "approved"
