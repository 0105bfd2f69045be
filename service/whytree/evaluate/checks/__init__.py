"""What a person must look at before a model is released. docs/checks.md lists the codes."""

from whytree.answers import Check
from whytree.decide.decider import Decider
from whytree.evaluate.checks import fairness, meanings, policy

_SEVERITIES = ("error", "warning", "info")


def checks_of(decider: Decider) -> list[Check]:
    """The gravest first."""
    model = decider.model
    found = [*fairness.guarded_inputs(model), *meanings.codes(model), *policy.dominance(model)]
    if model.policy:
        found += [
            *fairness.older_applicants(decider),
            *fairness.protected_income(decider),
            *policy.decisions(decider),
            *policy.long_declines(decider),
            *meanings.unstated_values(decider),
            *meanings.directions(decider),
            *meanings.wording(decider),
        ]
    return sorted(found, key=lambda check: _SEVERITIES.index(check.severity))
