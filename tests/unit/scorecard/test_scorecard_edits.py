import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import whytree
from tests.scorecards import Oracle, applicants, card
from tests.workbench import BOOK, LATER


def steps(model, feature):
    """Nodes by threshold."""
    nodes = [each for each in model.report()["nodes"] if each["feature"] == feature]
    return {each["threshold"]: each["node"] for each in nodes if each["threshold"] is not None}


def edited(*edits, dataset=BOOK):
    return card().revise(dataset=dataset, edits=edits)


def test_a_step_moves_and_the_rows_are_counted_again():
    before = steps(card(), "score")
    old = max(before)
    model = edited({"node": before[old], "ask": {"feature": "score", "below": old + 7}})
    assert set(steps(model, "score")) == set(before) - {old} | {old + 7}
    last = [each for each in model.report()["points"] if each["feature"] == "score"][-1]
    assert last["rows"] == (BOOK["score"] >= old + 7).sum()
    assert model.summary.revises == card().id
    assert model.report()["validation"] is None


def test_after_a_step_is_removed_the_points_are_those_of_a_logistic_regression():
    before = steps(card(), "debt_ratio")
    model = edited({"node": before[min(before)], "remove": True})
    assert set(steps(model, "debt_ratio")) == set(before) - {min(before)}
    oracle, people = Oracle(model), applicants(BOOK)
    columns = []
    for name in oracle.roots:
        walks = np.array([str(oracle.walk(name, each[name])[0]) for each in people])
        columns += [walks == walk for walk in np.unique(walks)]
    matrix = np.array(columns, float).T
    log_odds = LogisticRegression(alpha=1e-6).fit(matrix, BOOK["bad"]).decision_function(matrix)
    risks = model.estimates(BOOK)[:, 1]
    assert np.abs(np.log(risks / (1 - risks)) - log_odds).mean() < 0.06


def test_a_feature_goes_with_its_root_and_comes_with_a_step():
    root = Oracle(card()).roots["purpose"]
    model = edited({"node": root, "prune": True}, {"ask": {"feature": "balance", "below": 3000}})
    names = {each.name for each in model.summary.inputs}
    assert "purpose" not in names
    assert set(steps(model, "balance")) == {3000}


def test_an_edited_scorecard_decides_by_its_printed_points():
    model = edited({"ask": {"feature": "score", "below": 801}}, dataset=LATER)
    oracle = Oracle(model)
    answers = model.decide_all(LATER.head(300))
    assert answers["decision"].to_list() == list(map(oracle.decision, applicants(LATER.head(300))))
    assert model.evaluate(LATER)["decisions"] == model.report()["as_decided"]["decisions"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"node": 0, "grow": 4}, "`grow` is for a single tree"),
        ({"node": 0, "ask": {"feature": "balance", "below": 5}}, "leave `node` out"),
        ({"ask": {"feature": "score", "below": 5000}}, "no row"),
        ({"node": 999, "remove": True}, "999"),
    ],
)
def test_a_bad_edit_is_named(edit, words):
    with pytest.raises(whytree.InvalidInput, match=words) as raised:
        edited(edit)
    assert raised.value.field == "edits.0"


def test_an_approval_rate_counts_those_who_are_approved():
    model = card().revise(approval_rate=0.5)
    assert (model.decide_all(BOOK)["decision"] == "approved").mean() == pytest.approx(0.5, abs=0.01)
