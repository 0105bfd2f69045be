"""What reasons and recourse must be, against brute force on small random trees."""

import re
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.live import as_csv
from whytree.decide import decider_of
from whytree.decide.tree import approvals
from whytree.errors import InvalidInput
from whytree.evaluate.report import report_of
from whytree.evaluate.summary import summarise
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions
from whytree.learn.revise.options import Revision
from whytree.learn.revise.revision import revise
from whytree.score.scorer import Scorer

# -7 has a meaning, -9 has none, and a blank in `b` sometimes has.
DOMAINS = {
    "a": [0, 10, 20, 30],
    "b": [0, 1, 2, None],
    "c": ["x", "y", "z", None],
    "d": [0, 1, 2, -7, -9],
}
ORDER = ["y", "z", "x"]
EVERYONE = [dict(zip(DOMAINS, values, strict=True)) for values in product(*DOMAINS.values())]
KNOCK_OUTS = [
    [],
    [],
    [{"feature": "a", "at_least": 30}],
    [{"feature": "d", "at_least": 2}],
    [
        {"feature": "c", "one_of": ["z"], "missing": "pass"},
        {"feature": "b", "below": 1, "missing": "decline"},
    ],
]


def random_model(seed):
    """Grown by `cart` on noise, so that its shape is wild. Half refer unstated values."""
    random = np.random.default_rng(seed)
    rows = [EVERYONE[at].values() for at in random.integers(len(EVERYONE), size=90)]
    data = as_csv([*DOMAINS, "y"], [[*row, random.integers(2)] for row in rows])
    columns = {
        "a": {"fixed": bool(random.random() < 0.3)},
        "b": {"blank_means": "no file"} if random.random() < 0.3 else {},
        "c": {"order": ORDER} if random.random() < 0.5 else {},
        "d": {"special": {"-7": "never late"}},
    }
    options = {"max_leaves": int(random.integers(3, 20)), "folds": 0, "columns": columns}
    model = train(data, TrainingOptions(target="y", adverse="1", method="cart", **options))
    policy = model.policy.model_copy(update={"refers_unstated": bool(random.random() < 0.5)})
    rules = KNOCK_OUTS[random.integers(len(KNOCK_OUTS))]
    revision = Revision(knock_outs=rules, refer_from=policy.cutoff * 0.8)
    return revise(model.with_fields(policy=policy), revision)


class Oracle:
    """The manual's definitions, worked out the slow way."""

    def __init__(self, model):
        self.model, self.policy = model, model.policy
        self.tree_decision = cache(self._tree_decision)
        self.approved = [each for each in EVERYONE if self.decision(each) == "approved"]

    def is_unstated(self, name, value):
        return value == -9 or (value is None and not self.model.wording(name).blank_means)

    def fired(self, applicant):
        def fires(rule, value):
            if value is None:
                return rule.missing == "decline"
            if isinstance(value, str) or value < 0:
                return value in rule.one_of
            return value < (rule.below or -np.inf) or value >= (rule.at_least or np.inf)

        return [r.feature for r in self.policy.knock_outs if fires(r, applicant[r.feature])]

    def undecided(self, applicant):
        return [r.feature for r in self.policy.knock_outs if applicant[r.feature] == -9]

    def _tree_decision(self, *values):
        applicant, node = dict(zip(DOMAINS, values, strict=True)), self.model.nodes[0]
        while question := node.question:
            value = applicant[question.feature]
            if value is None:
                is_yes = question.missing
            elif isinstance(value, str) or value < 0:
                is_yes = str(value) in question.levels
            else:
                is_yes = question.below is not None and value < question.below
            node = self.model.nodes[node.yes if is_yes else node.no]
        if node.value[1] >= self.policy.cutoff:
            return "declined"
        return "referred" if node.value[1] >= self.policy.refer_from else "approved"

    def ways_to_lose(self, applicant):
        """The sets of unstated features that could be stated so that the tree does not approve."""
        choices = [DOMAINS[f] if self.is_unstated(f, v) else [v] for f, v in applicant.items()]
        lost = [each for each in product(*choices) if self.tree_decision(*each) != "approved"]
        return minimal(differences(applicant, dict(zip(DOMAINS, e, strict=True))) for e in lost)

    def rests_on_unstated(self, applicant):
        is_approved = self.tree_decision(*applicant.values()) == "approved"
        return is_approved and self.policy.refers_unstated and bool(self.ways_to_lose(applicant))

    def decision(self, applicant):
        if self.fired(applicant):
            return "declined"
        decision = self.tree_decision(*applicant.values())
        is_stopped = self.rests_on_unstated(applicant) or self.undecided(applicant)
        return "referred" if decision == "approved" and is_stopped else decision

    def reachable(self, applicant):
        """The approved applicants that changes to real values can make of this one."""
        return [
            other
            for other in self.approved
            if not any(self.is_unstated(f, other[f]) for f in differences(applicant, other))
        ]


def differences(one, other):
    return frozenset(name for name in DOMAINS if one[name] != other[name])


def minimal(sets):
    sets = set(sets)
    return [each for each in sets if not any(other < each for other in sets)]


def holds(text, value):
    claim = text.partition(" is ")[2]
    is_amount = isinstance(value, int) and value >= 0
    if bound := re.fullmatch(r"(below|at least) (\S+)", claim):
        return is_amount and (value < float(bound[2])) == (bound[1] == "below")
    if is_amount:
        return claim in ('not "never late"', 'not "no file"')
    levels = {-7: ["never late"], -9: ["not available (reported as -9)"]}
    return claim in (levels | {None: ["missing", "missing (no file)"]}).get(value, [value])


def check_reasons(oracle, applicant, reasons):
    listed, fired = [reason.feature for reason in reasons], oracle.fired(applicant)
    assert listed[: len(fired)] == fired
    assert len(set(listed)) == len(listed)
    # What only a knock-out rule reads, and cannot judge, is no reason.
    unjudged = set(oracle.undecided(applicant)) - oracle.model.asked
    reachable = oracle.reachable(applicant)
    fixes = minimal(differences(applicant, other) - unjudged for other in reachable)
    if not fixes:
        assert listed == fired
        return

    def is_enough(features):
        return all(fix & features for fix in fixes) and any(fix <= features for fix in fixes)

    assert set(listed) <= set().union(*fixes)
    assert is_enough(set(listed))
    assert not any(is_enough(set(fewer)) for fewer in combinations(listed, len(listed) - 1))
    # Some approval changes only what is listed, and a change makes its reason untrue.
    assert any(
        differences(applicant, other) - unjudged <= set(listed)
        and any(not holds(reason.text, other[reason.feature]) for reason in reasons)
        for other in reachable
    )


def check_recourse(oracle, applicant, offers):
    fixes = minimal(differences(applicant, other) for other in oracle.reachable(applicant))
    assert len(offers) <= 3
    for offer in offers:
        assert frozenset(offer) in fixes
        assert oracle.decision(applicant | offer) == "approved"
        assert all(value in DOMAINS[name] for name, value in offer.items())
        assert not {None, -7, -9} & set(offer.values())
        assert not (oracle.model.wording("a").fixed and "a" in offer)
        if "c" in offer:
            assert oracle.model.feature_by_name["c"].order
            assert ORDER.index(offer["c"]) < ORDER.index(applicant["c"])


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_decisions_reasons_and_recourse_match_brute_force(seed):
    model = random_model(seed)
    scorer, oracle = Scorer(model), Oracle(model)
    possible = {reason.text for reason in report_of(scorer.decider).reasons}
    for applicant, scored in zip(EVERYONE, scorer.score(EVERYONE), strict=True):
        explanation, reasons = scored.explanation, scored.explanation.reasons
        listed = {reason.feature for reason in reasons}
        assert explanation.decision == oracle.decision(applicant)
        assert all(holds(reason.text, applicant[reason.feature]) for reason in reasons)
        if explanation.decision == "approved":
            assert not reasons and not scored.recourse
        elif explanation.ending.steps and explanation.ending.steps[-1].answer is None:
            assert [*listed] == oracle.undecided(applicant)
        elif oracle.rests_on_unstated(applicant) and not oracle.fired(applicant):
            assert listed == set().union(*oracle.ways_to_lose(applicant))
            assert model.outcome(explanation.ending.leaf) == "approved"
            assert {reason.text for reason in reasons} <= possible
        else:
            check_reasons(oracle, applicant, reasons)
            check_recourse(oracle, applicant, scored.recourse)
            assert {reason.text for reason in reasons} <= possible


@settings(max_examples=20)
@given(seed=st.integers(0, 2**32))
def test_leaving_a_value_out_never_helps(seed):
    model = random_model(seed)
    policy = model.policy.model_copy(update={"refers_unstated": True, "knock_outs": ()})
    scorer = Scorer(model.with_fields(policy=policy))
    decision = {
        tuple(applicant.values()): scored.explanation.decision
        for applicant, scored in zip(EVERYONE, scorer.score(EVERYONE), strict=True)
    }
    left_out = {"c": None, "d": -9} | ({} if model.wording("b").blank_means else {"b": None})
    for applicant, (name, nothing) in product(EVERYONE, left_out.items()):
        if decision[tuple((applicant | {name: nothing}).values())] == "approved":
            assert decision[tuple(applicant.values())] == "approved"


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


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_and_a_tree_too_big_for_a_table_give_what_one_applicant_gets(monkeypatch, seed):
    model = random_model(seed)
    alone = [Scorer(model).score([applicant])[0] for applicant in EVERYONE[::7]]
    monkeypatch.setattr(approvals, "_TABLE_CELLS", 0)
    together = Scorer(model).score(EVERYONE)[::7]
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


def test_a_tree_too_tangled_for_exact_reasons_is_refused():
    random = np.random.default_rng(0)
    table = random.integers(20, size=(3000, 20)).astype(object)
    table[random.random(table.shape) < 0.1] = ""
    rows = np.column_stack([table, random.integers(2, size=3000)])
    options = TrainingOptions(target="y", adverse="1", method="cart", max_leaves=200, folds=0)
    model = train(as_csv([*(f"x{at}" for at in range(20)), "y"], rows), options)
    policy = model.policy.model_copy(update={"refers_unstated": True})
    with pytest.raises(InvalidInput, match="`max_leaves`"):
        summarise(decider_of(model.with_fields(policy=policy)))
