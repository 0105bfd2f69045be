"""Whether the risks that a model gave have come true."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from whytree.evaluate.metrics import Tally
from whytree.model.intervals import Z_95, Z_99, wilson_interval, wilson_limits

_LEAST_OUTCOMES = 30
_MATERIAL_ODDS_RATIO = 1.25
_MATERIAL_AUC = 0.05


class LivePerformance(BaseModel):
    outcomes: int = Field(description="Decisions that have both a risk and an outcome.")
    expected_adverse: float = Field(description="The sum of their risks.")
    actual_adverse: int
    expected_rate: float | None = None
    actual_rate: float | None = None
    interval: tuple[float, float] | None = Field(None, description="95% limits of the actual rate.")
    auc: float | None = None
    auc_interval: tuple[float, float] | None = None
    expected_auc: float | None = Field(
        None, description="If every risk were right. Among approved loans alone it is lower."
    )


def live_performance(counts: Mapping[tuple[float, bool], int]) -> tuple[LivePerformance, list[str]]:
    """From decisions by risk and by whether they were adverse. Also gives the alarms.

    An alarm needs a gap that is both material and beyond chance at 1%.
    """
    if not counts:
        return LivePerformance(outcomes=0, expected_adverse=0, actual_adverse=0), []
    risk, is_adverse = np.array(list(counts), float).T
    rows, shares = np.array(list(counts.values()), float), np.column_stack([1 - risk, risk])
    came_true = Tally.of_counts(
        shares, rows[:, None] * np.column_stack([1 - is_adverse, is_adverse])
    )
    foreseen = Tally.of_counts(shares, rows[:, None] * shares)
    known, expected, actual = rows.sum(), rows @ risk, rows @ is_adverse
    performance = LivePerformance(
        outcomes=known,
        expected_adverse=expected,
        actual_adverse=actual,
        expected_rate=expected / known,
        actual_rate=actual / known,
        interval=wilson_interval(actual / known, known),
        auc=came_true.metrics()["auc"],
        auc_interval=came_true.auc_limits(known, Z_95),
        expected_auc=foreseen.metrics()["auc"],
    )
    alarms = [_rate_alarm(known, expected, actual), _auc_alarm(performance, came_true)]
    return performance, [each for each in alarms if each and known >= _LEAST_OUTCOMES]


def _rate_alarm(known: float, expected: float, actual: float) -> str | None:
    low, high = wilson_limits(actual / known, known, Z_99)
    smaller, larger = sorted([actual * (known - expected), expected * (known - actual)])
    if low <= expected / known <= high or larger < _MATERIAL_ODDS_RATIO * smaller:
        return None
    way = "More" if actual > expected else "Fewer"
    alarm = (
        f"{way} loans were adverse than expected: {actual:,.0f} of {known:,.0f} outcomes "
        f"({actual / known:.1%}), where their risks add up to {expected:,.0f} "
        f"({expected / known:.1%})."
    )
    return alarm + " Young loans may not have had time to fail." * bool(actual < expected)


def _auc_alarm(performance: LivePerformance, came_true: Tally) -> str | None:
    limits = came_true.auc_limits(performance.outcomes, Z_99)
    auc, expected = performance.auc, performance.expected_auc
    if limits is None or auc is None or expected is None:
        return None
    if limits[1] >= expected or auc > expected - _MATERIAL_AUC:
        return None
    return (
        f"The model ranks risk worse than expected: its AUC is {auc:.3f} on "
        f"{performance.outcomes:,} outcomes, where their risks imply {expected:.3f}."
    )
