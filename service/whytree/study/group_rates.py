"""How a model treats groups that it does not ask about. It gives no verdict."""

import numpy as np
from pydantic import BaseModel, Field

from whytree.data.applicant_file import required_column
from whytree.data.files import Source
from whytree.data.groups import groups_of
from whytree.data.labelled_table import outcomes_if_known
from whytree.data.names import listed, shown
from whytree.errors import InvalidInput
from whytree.model.intervals import ratio_interval, wilson_interval
from whytree.model.policy import APPROVED, REFERRED
from whytree.model.routing import Values
from whytree.model.spelling import text_key
from whytree.model.types import Bools, Ints
from whytree.score.scored_file import ScoredFile
from whytree.score.scorer import Scorer
from whytree.study.options import GroupOptions
from whytree.study.proxies import Proxy, proxies


class GroupRate(BaseModel):
    group: str | None
    rows: int
    approved: int
    referred: int
    approval_rate: float
    interval: tuple[float, float] = Field(description="95% Wilson limits.")
    adverse_impact_ratio: float | None = Field(description="Its rate over the reference group's.")
    ratio_interval: tuple[float, float] | None = Field(description="95% limits of that ratio.")
    outcomes: int = Field(description="Rows whose label is known.")
    historical_rate: float | None = Field(
        description="The share of those with a good label: approved then, or repaid."
    )
    historical_ratio: float | None = Field(description="Over the reference group's.")


class GroupRates(BaseModel):
    model: str
    column: str
    unreadable: int
    reference_group: str | None
    groups: list[GroupRate]
    proxies: list[Proxy] = Field(description="The model's inputs, the most telling first.")
    warnings: list[str]


def group_rates(scorer: Scorer, data: Source, options: GroupOptions) -> GroupRates:
    model = scorer.model
    model.decision_policy("group rates")
    if text_key(options.group) in map(text_key, scorer.names):
        raise InvalidInput(
            "group_is_an_input",
            f"The model reads {shown(options.group)}. Give as `group` a column that it does not.",
            "group",
        )
    file = ScoredFile(scorer, data, options, (options.group, options.outcome or model.target))
    series = required_column(file.table, options.group)
    groups = groups_of(file.table, series, "group", options.bands)
    outcomes = outcomes_if_known(file.table, model, options)
    decision, is_read = _decisions(file)
    members = {
        name: rows[is_read[rows]]
        for name, rows in zip(groups.names, groups.rows(), strict=True)
        if is_read[rows].any()
    }
    if not members:
        raise InvalidInput("no_rows", "The table has no row that the model can read.")
    reference = _reference_group(members, options.reference_group)
    rates = {
        name: _rate(name, decision[rows], outcomes.position[rows]) for name, rows in members.items()
    }
    for rate in rates.values():
        _set_ratios(rate, rates[reference])
    return GroupRates(
        model=model.id,
        column=series.name,
        unreadable=np.count_nonzero(~is_read),
        reference_group=reference,
        groups=list(rates.values()),
        proxies=proxies(model.inputs, file.applicants.columns, members, reference),
        warnings=file.table.notes + outcomes.warnings,
    )


def _decisions(file: ScoredFile) -> tuple[Ints, Bools]:
    """By row: its place in `DECISIONS`, and whether it could be read."""
    applicants, decider = file.applicants, file.scorer.decider
    is_read = np.ones(applicants.count, bool)
    is_read[list(applicants.errors)] = False
    pieces = Values.pieces(applicants.columns, applicants.count)
    return np.concatenate(list(map(decider.decisions, pieces))), is_read


def _reference_group(members: dict[str | None, Ints], wanted: str | None) -> str | None:
    named = [name for name in members if name is not None]
    if wanted is None:
        return max(named, key=lambda name: len(members[name]), default=None)
    for name in named:
        if text_key(name) == text_key(wanted):
            return name
    raise InvalidInput(
        "unknown_group",
        f"`reference_group` is {shown(wanted)}, but the groups are {listed(named)}.",
        "reference_group",
    )


def _rate(name: str | None, decision: Ints, outcome: Ints) -> GroupRate:
    approved, known = int(np.count_nonzero(decision == APPROVED)), outcome[outcome >= 0]
    return GroupRate(
        group=name,
        rows=len(decision),
        approved=approved,
        referred=np.count_nonzero(decision == REFERRED),
        approval_rate=approved / len(decision),
        interval=wilson_interval(approved / len(decision), len(decision)),
        adverse_impact_ratio=None,
        ratio_interval=None,
        outcomes=len(known),
        historical_rate=np.mean(known == 0) if len(known) else None,
        historical_ratio=None,
    )


def _set_ratios(rate: GroupRate, reference: GroupRate) -> None:
    if reference.approved:
        rate.adverse_impact_ratio = rate.approval_rate / reference.approval_rate
    if reference.approved and rate is not reference:
        rate.ratio_interval = ratio_interval(
            (rate.approved, rate.rows), (reference.approved, reference.rows)
        )
    if reference.historical_rate and rate.historical_rate is not None:
        rate.historical_ratio = rate.historical_rate / reference.historical_rate
