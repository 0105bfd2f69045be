"""The five properties of principal reasons, against brute force on small random trees."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.live import as_csv
from whytree.explain import approvals
from whytree.workflows.options import TrainingOptions
from whytree.workflows.revising import Revision, revise
from whytree.workflows.scoring import Scorer
from whytree.workflows.summary import report
from whytree.workflows.training import train

DOMAINS = {"a": [0, 1, 2, 3], "b": [0, 1, 2, None], "c": ["x", "y", "z", None], "d": [0, 1, 2, -7]}
KNOCK_OUTS = [
    [],
    [],
    [{"feature": "a", "at_least": 3}],
    [
        {"feature": "c", "one_of": ["z"], "missing": "pass"},
        {"feature": "b", "below": 1, "missing": "decline"},
    ],
]


def random_model(seed):
    random = np.random.default_rng(seed)
    rows = [[values[random.integers(4)] for values in DOMAINS.values()] for _ in range(60)]
    data = as_csv([*DOMAINS, "y"], [[*row, random.integers(2)] for row in rows])
    columns = {"d": {"special": {"-7": "never late"}}, "a": {"fixed": bool(seed % 3 == 0)}}
    options = {"max_leaves": int(random.integers(3, 20)), "folds": 0, "columns": columns}
    model = train(data, TrainingOptions(target="y", adverse="1", method="cart", **options))
    rules = KNOCK_OUTS[random.integers(4)]
    return revise(model, Revision(knock_outs=rules, refer_from=model.policy.cutoff * 0.8))


def knocks_out(rule, value):
    if value is None:
        return rule.missing == "decline"
    if isinstance(value, str):
        return value in rule.one_of
    return value < (rule.below or -np.inf) or value >= (rule.at_least or np.inf)


def answers_yes(question, value):
    if value is None:
        return question.missing
    if isinstance(value, str) or value == -7:
        return str(value) in question.levels
    return question.below is not None and value < question.below


def plain_decision(model, applicant):
    if any(knocks_out(rule, applicant[rule.feature]) for rule in model.policy.knock_outs):
        return "declined"
    node = model.nodes[0]
    while node.question:
        node = model.nodes[
            node.yes if answers_yes(node.question, applicant[node.question.feature]) else node.no
        ]
    return model.policy.decision(node.value[1])


def holds(text, value):
    claim = text.partition(" is ")[2]
    is_amount = isinstance(value, int) and value != -7
    if bound := re.fullmatch(r"(below|at least) (\S+)", claim):
        return is_amount and (value < float(bound[2])) == (bound[1] == "below")
    return claim == (
        "reported as an amount"
        if is_amount
        else {None: "missing", -7: "never late"}.get(value, value)
    )


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_reasons_and_recourse_match_brute_force(seed):
    model = random_model(seed)
    scorer = Scorer(model)
    everyone = [dict(zip(DOMAINS, values, strict=True)) for values in product(*DOMAINS.values())]
    approved = [each for each in everyone if plain_decision(model, each) == "approved"]
    possible = {reason.text for reason in report(scorer.decider).reasons}
    for applicant, scored in zip(everyone, scorer.score(everyone), strict=True):
        reasons = scored.explanation.reasons
        assert scored.explanation.decision == plain_decision(model, applicant)
        if scored.explanation.decision == "approved":
            assert not reasons and not scored.recourse
            continue
        fired = [
            rule.feature
            for rule in model.policy.knock_outs
            if knocks_out(rule, applicant[rule.feature])
        ]
        listed = [reason.feature for reason in reasons]
        assert listed[: len(fired)] == fired
        if not approved:
            continue
        changes = {frozenset(f for f in DOMAINS if other[f] != applicant[f]) for other in approved}
        fixes = [fix for fix in changes if not any(other < fix for other in changes)]

        def is_enough(features, fixes=fixes):
            return all(fix & features for fix in fixes) and any(fix <= features for fix in fixes)

        assert len(set(listed)) == len(listed)
        assert all(holds(reason.text, applicant[reason.feature]) for reason in reasons)
        assert set(listed) <= set().union(*fixes)
        assert is_enough(set(listed))
        assert not any(is_enough(set(fewer)) for fewer in combinations(listed, len(listed) - 1))
        assert {reason.text for reason in reasons} <= possible
        # Some approval changes only what is listed, and each change makes its reason untrue.
        assert any(
            all(other[f] == applicant[f] for f in DOMAINS if f not in listed)
            and any(not holds(reason.text, other[reason.feature]) for reason in reasons)
            for other in approved
        )
        assert len(scored.recourse) <= 3
        for offer in scored.recourse:
            assert frozenset(offer) in fixes
            assert None not in offer.values() and not (seed % 3 == 0 and "a" in offer)
            assert plain_decision(model, applicant | offer) == "approved"


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_reasons_are_ranked_by_added_risk(seed):
    random = np.random.default_rng(seed)
    limits, names = np.full(3, random.integers(1, 4)), ["a", "b", "c"]
    grid = list(product(range(4), repeat=3))
    rates = random.uniform(0.55, 1, 3)
    risk = {row: max(rates * (row < limits)) for row in grid}
    rows = [
        [*row, label, weight]
        for row in grid
        for label, weight in ((1, risk[row]), (0, 1 - risk[row]))
    ]
    options = TrainingOptions(
        target="y", adverse="1", method="cart", weight="w", cutoff=0.5, folds=0
    )
    scorer = Scorer(train(as_csv("a,b,c,y,w", rows), options))
    (scored,) = scorer.score([dict.fromkeys(names, 0)])
    assert [reason.feature for reason in scored.explanation.reasons] == [
        names[i] for i in np.argsort(-rates)
    ]


def test_a_batch_and_a_tree_too_big_for_a_table_give_what_one_applicant_gets(monkeypatch):
    model = random_model(5)
    everyone = [dict(zip(DOMAINS, values, strict=True)) for values in product(*DOMAINS.values())]
    alone = [Scorer(model).score([applicant])[0] for applicant in everyone[::5]]
    monkeypatch.setattr(approvals, "_TABLE_CELLS", 0)
    together = Scorer(model).score(everyone)[::5]
    assert [(s.explanation.body, s.recourse) for s in together] == [
        (s.explanation.body, s.recourse) for s in alone
    ]


@pytest.mark.parametrize("width", [7, 8, 63, 64, 70])
def test_any_number_of_features_can_be_reasons(width):
    names = [f"x{place:02}" for place in range(width)]
    rows = [[*row, 1] for row in np.eye(width, dtype=int)] + [[0] * (width + 1)] * 3
    model = train(
        as_csv([*names, "y"], rows),
        TrainingOptions(target="y", adverse="1", method="cart", folds=0),
    )
    applicant = dict.fromkeys(names, 0) | {names[0]: 1, names[-1]: 1}
    (scored,) = Scorer(model).score([applicant])
    assert [reason.feature for reason in scored.explanation.reasons] == [names[0], names[-1]]
    assert scored.recourse == [{names[0]: 0, names[-1]: 0}]
