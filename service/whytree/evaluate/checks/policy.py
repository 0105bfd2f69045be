"""Checks on the model as a whole, its cut-off and its rules."""

from collections.abc import Iterator

import numpy as np

from whytree.answers import Check
from whytree.data.names import shown, suggestion
from whytree.decide.decider import Decider
from whytree.decide.simulation import simulated_applicants
from whytree.evaluate.report import importances, outdated_figures
from whytree.evaluate.summary import only_decision
from whytree.model.document import ModelDocument
from whytree.model.policy import MOST_REASONS

_SIMULATED_CELLS = 1 << 22


def dominance(model: ModelDocument) -> Iterator[Check]:
    for name, share in importances(model).items():
        if share > 0.5:
            yield Check(
                code="dominant_feature",
                severity="warning",
                feature=name,
                message=f"{shown(name)} carries {share:.0%} of the {model.form}.",
                remedy="Confirm that it is known when an applicant applies, and that it is "
                "recorded then as it is in the training file.",
            )


def decisions(decider: Decider) -> Iterator[Check]:
    model, policy = decider.model, decider.model.policy
    assert policy is not None
    if decision := only_decision(decider):
        yield Check(
            code="one_decision",
            severity="error",
            feature=None,
            message=f"The model gives only one decision, {decision}, so it cannot take an alias.",
            remedy="Revise the `cutoff`, or train on more telling data.",
        )
    if policy.cutoff_is_default:
        yield Check(
            code="default_cutoff",
            severity="warning",
            feature=None,
            message=f"Nobody chose the cut-off, {policy.cutoff}. It aims to decline as many "
            "applicants as were adverse in training, and knows nothing of what a loan earns or "
            "loses.",
            remedy="Revise the model with your own `cutoff`, `approval_rate`, `max_adverse_rate` "
            "or `loss_ratio`. The report's `cutoffs` shows what each gives.",
        )
    columns = model.training.columns
    for name in sorted({rule.feature for rule in policy.knock_outs}.difference(columns)):
        yield Check(
            code="rule_on_unknown_column",
            severity="warning",
            feature=name,
            message=f"A knock-out rule reads {shown(name)}, which was no column of the training "
            f"file.{suggestion(name, columns)}",
            remedy="Check its spelling. Every applicant must now be sent with it.",
        )
    if (outdated := outdated_figures(model)) and not model.training.decided:
        yield Check(
            code="outdated_figures",
            severity="info",
            feature=None,
            message=outdated,
            remedy="Evaluate it on a table, or send a `dataset` with the revision.",
        )


def long_declines(decider: Decider) -> Iterator[Check]:
    if counts := decider.model.training.decision_counts:
        long, declined, among = counts.long_declines, counts.declined, "training rows"
    else:
        count = int(np.clip(_SIMULATED_CELLS // len(decider.model.nodes), 20, 5000))
        outcomes = decider.decide(simulated_applicants(decider.router, count))
        lengths = decider.reasons_of_declines(outcomes)
        long, declined = int(np.count_nonzero(lengths > MOST_REASONS)), len(lengths)
        among = "applicants simulated from the training counts"
    if long:
        yield Check(
            code="many_reasons",
            severity="warning" if long > 0.05 * declined else "info",
            feature=None,
            message=f"{long / declined:.1%} of the declines among {among} have over four reasons "
            f"({long:,} of {declined:,}). None is cut, as each is needed.",
            remedy="Train a smaller scorecard with `max_features`."
            if decider.model.scale
            else "Train a smaller tree with `max_leaves`, or on fewer columns.",
        )
