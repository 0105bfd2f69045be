"""A scorecard's answers, against brute force on its JSON."""

from itertools import combinations

import pytest

from tests.scorecards import Oracle, applicants, card
from tests.workbench import LATER, RULES

PEOPLE = applicants(LATER.head(250))
POLICIES = {
    "default": lambda: card(),
    "meanings": lambda: card(worded=True),
    "strict": lambda: card().revise(cutoff=0.04),
    "band": lambda: card(worded=True).revise(cutoff=0.4, refer_from=0.2),
}


@pytest.fixture(scope="module", params=POLICIES)
def case(request):
    model = POLICIES[request.param]()
    return model, Oracle(model), [(each, model.decide(each)) for each in PEOPLE]


def test_the_printed_points_give_the_score_the_risk_and_the_decision(case):
    _, oracle, answers = case
    for person, answer in answers:
        assert answer.score == oracle.score(person)
        assert answer.score == sum(step.points or 0 for step in answer.path)
        assert answer.risk == pytest.approx(oracle.risk(answer.score), rel=1e-10)
        assert answer.decision == oracle.decision(person)
        walks = [each for name in oracle.roots for each in oracle.walk(name, person[name])[0]]
        assert [step.answer for step in answer.path] == walks
    assert {answer.decision for _, answer in answers} == {"approved", "referred", "declined"}


def test_reasons_are_the_features_that_lost_most_points(case):
    _, oracle, answers = case
    for person, answer in answers:
        if oracle.approves(answer.score):
            continue
        lost = {
            name: oracle.best(name) - oracle.points(name, person[name]) for name in oracle.roots
        }
        losses = sorted((each for each in lost.values() if each > 0), reverse=True)
        count = min(4, len(losses))
        while not oracle.approves(answer.score + sum(losses[:count])):
            count += 1
        assert [lost[each.feature] for each in answer.principal_reasons] == losses[:count]


def test_a_strict_cutoff_lists_a_fifth_reason_rather_than_drop_it():
    model = card().revise(min_score=card().summary.scorecard.highest_score - 12)
    worst = {"score": 500, "debt_ratio": 80, "late_payments": 4, "months_since_inquiry": 1}
    answer = model.decide(worst | {"purpose": "2", "job": "self"})
    assert len(answer.principal_reasons) == 6


def test_each_reason_is_true_of_the_applicant(case):
    for person, answer in case[2]:
        for reason in answer.principal_reasons:
            value, claim = person[reason.feature], reason.text.removeprefix(reason.feature)
            if claim.startswith(" is at least "):
                assert value >= float(claim.split()[-1])
            elif claim.startswith(" is below "):
                assert value < float(claim.split()[-1])
            elif value is None:
                assert "missing" in claim or "no job" in claim
            else:
                assert str(value) in claim or "no inquiry" in claim


def test_recourse_is_approved_and_changes_nothing_to_spare(case):
    _, oracle, answers = case
    offers = [(person, offer.changes) for person, answer in answers for offer in answer.recourse]
    for person, changes in offers:
        assert oracle.decision(person | changes) == "approved"
        assert not any(oracle.is_unstated(*change) for change in changes.items())
        for fewer in combinations(changes.items(), len(changes) - 1):
            assert oracle.decision(person | dict(fewer)) != "approved"
    assert len(offers) > 50


def test_leaving_a_value_out_never_earns_an_approval(case):
    model, oracle, answers = case
    hidden = [
        person | {name: value}
        for person, answer in answers[:80]
        if answer.decision != "approved"
        for name in oracle.roots
        for value in oracle.values(name)
        if oracle.is_unstated(name, value)
    ]
    assert "approved" not in {model.decide(each).decision for each in hidden}


def test_a_batch_says_what_single_answers_say(case):
    model, _, answers = case
    rows = model.decide_all(LATER.head(len(answers))).to_dicts()
    for row, (_, answer) in zip(rows, answers, strict=True):
        for field in ("decision", "score", "risk", "reason"):
            assert row[field] == getattr(answer, field)
        texts = [each.text for each in answer.principal_reasons]
        assert row["principal_reasons"] == (" | ".join(texts) or None)


def test_a_value_that_training_never_saw_gets_no_score():
    answer = card().decide(PEOPLE[0] | {"purpose": "99"})
    assert (answer.decision, answer.score, answer.risk) == ("referred", None, None)
    assert [each.feature for each in answer.principal_reasons] == ["purpose"]


def test_a_knock_out_declines_whatever_the_score_and_comes_first():
    model, oracle = card().revise(knock_outs=RULES), Oracle(card())
    for person in PEOPLE[:100]:
        answer = model.decide(person | {"late_payments": 4})
        assert answer.decision == "declined"
        assert answer.score == oracle.score(person | {"late_payments": 4})
        assert answer.principal_reasons[0].text == "late_payments is at least 3"
        for offer in answer.recourse:
            assert model.decide(person | offer.changes).decision == "approved"
