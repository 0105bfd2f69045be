"""Setting the cut-off: by default, or for a goal."""

import numpy as np
from pydantic import BaseModel

from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.trade_off import trade_off
from whytree.model.policy import CutoffGoal
from whytree.model.round_numbers import cutoff_between
from whytree.model.scale import Scale
from whytree.model.types import Floats

_EVEN_ODDS = 0.5


def default_cutoff(risks: Floats, weights: Floats, adverse_share: float) -> float:
    """The one whose decline rate is nearest the adverse share, with leaves on both sides of it.

    It never approves a leaf that is more likely bad than good, even if that leaves none.
    """
    distinct, place = np.unique(risks, return_inverse=True)
    if len(distinct) == 1 or distinct[0] > _EVEN_ODDS:
        return _EVEN_ODDS
    decline_rates = 1 - np.bincount(place, weights).cumsum()[:-1] / weights.sum()
    misses = np.abs(decline_rates - adverse_share).round(12)
    misses[distinct[:-1] > _EVEN_ODDS] = np.inf
    last_approved = len(misses) - 1 - int(misses[::-1].argmin())  # a tie declines fewer
    return cutoff_between(*distinct[last_approved : last_approved + 2].tolist())


def goal_of(options: BaseModel, cutoff: float | None) -> CutoffGoal | None:
    """From options that have the fields of a goal. Only one way to set the cut-off may be given."""
    given = options.model_dump(include=set(CutoffGoal.model_fields), exclude_none=True)
    names = [*["cutoff"] * (cutoff is not None), *given]
    if len(names) > 1:
        raise InvalidInput(
            "conflicting_options",
            f"`{names[0]}` and `{names[1]}` both set the cut-off. Send one.",
            names[1],
        )
    return CutoffGoal(**given) if given else None


def known_cutoff(goal: CutoffGoal | None, scale: Scale | None) -> float | None:
    """For a goal that needs no rows."""
    if goal and goal.loss_ratio is not None:
        return 1 / (1 + goal.loss_ratio)  # where a loan's expected loss equals what it earns
    if goal is None or goal.min_score is None:
        return None
    if scale is None:
        raise InvalidInput("conflicting_options", "`min_score` needs a scorecard.", "min_score")
    passes, fails = scale.risks(np.array([goal.min_score, goal.min_score - 1])).tolist()
    if not 0 < passes < fails:
        raise InvalidInput(
            "unreachable_goal",
            f"`min_score` is far off the scale, which has {scale.base_score} at odds of "
            f"{scale.base_odds:g} to 1.",
            "min_score",
        )
    return cutoff_between(passes, fails)


def cutoff_for(goal: CutoffGoal, segments: Segments | None) -> float:
    """For a goal that is met on rows."""
    (option,) = goal.model_dump(exclude_none=True)

    def refusal(cause: str) -> InvalidInput:
        return InvalidInput("unreachable_goal", f"`{option}` {cause}.", option)

    if segments is None:
        raise refusal("needs a `dataset`, as no rows have been counted under these rules")
    if segments.model.policy and segments.model.policy.refer_from is not None:
        raise refusal("cannot be used with `refer_from`, which itself settles who is approved")
    points = trade_off(segments.risks, segments.counts, None)
    cutoffs = [point.cutoff for point in points]
    approval, adverse = (
        np.array([getattr(point, name) for point in points], float)
        for name in ("approval_rate", "adverse_rate_approved")
    )
    if not approval.any():
        raise refusal("cannot be met, as no cut-off approves anyone")
    if goal.approval_rate is not None:
        misses = np.where(approval > 0, np.abs(approval - goal.approval_rate).round(12), np.inf)
        chosen = int(misses.argmin())
    else:
        is_within = adverse.round(12) <= (goal.max_adverse_rate or 0)
        if not is_within.any():
            raise refusal(f"is below {np.nanmin(adverse):.4f}, the lowest that any cut-off gives")
        chosen = int((approval * is_within).argmax())
    return cutoff_between(*cutoffs[chosen - 1 : chosen + 1])
