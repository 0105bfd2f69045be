"""What each cut-off would give."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from whytree.evaluate.metrics import ratio
from whytree.model.document import ModelDocument
from whytree.model.policy import approval_limit
from whytree.model.types import Floats


class Money(BaseModel):
    """Sums of the `amount` column."""

    approved: float
    approved_adverse: float = Field(description="Lent to those who turned out adverse.")
    good_not_approved: float = Field(description="Good loans that were declined or referred.")
    profit: float | None = Field(description="With a `margin` and a `loss_ratio`.")


class Cutoff(BaseModel):
    """What declining at or above `cutoff` gives. The two shares declined trace the ROC curve."""

    cutoff: float
    min_score: int | None = Field(
        None, description="The same, for a scorecard.", exclude_if=lambda score: score is None
    )
    approval_rate: float | None
    referral_rate: float | None
    adverse_rate_approved: float | None
    adverse_declined: float | None
    good_declined: float | None
    money: Money | None = Field(None, exclude_if=lambda money: money is None)


@dataclass(frozen=True)
class Prices:
    margin: float | None = None  # what a good loan earns, as a share of its amount
    loss_ratio: float | None = None

    def money(self, approved: Floats, everyone: Floats) -> Money:
        """From the good and the adverse amounts."""
        good, adverse = approved
        profit = None
        if self.margin is not None and self.loss_ratio is not None:
            profit = self.margin * (good - self.loss_ratio * adverse)
        return Money(
            approved=good + adverse,
            approved_adverse=adverse,
            good_not_approved=max(everyone[0] - good, 0),
            profit=profit,
        )


def trade_off(
    risks: tuple[Floats, Floats],
    counts: Floats,
    refer_from: float | None,
    money: tuple[Floats, Prices] | None = None,
) -> list[Cutoff]:
    """For groups of rows, with their own and their worst risks and their weight by label."""
    own, worst = risks
    # The last cut-off approves everyone, which is possible unless a risk is 1.
    cutoffs = np.union1d(np.append(own, worst), [1.0])
    cutoffs = cutoffs[np.isfinite(cutoffs)]
    limits = approval_limit(cutoffs, refer_from)
    all_good, all_bad = _sums_below(np.minimum(own, 2), counts, np.array([np.inf]))[0].tolist()
    points = []
    for cutoff, (good, bad), (good_approved, bad_approved) in zip(
        cutoffs.tolist(),
        _sums_below(own, counts, cutoffs).tolist(),
        _sums_below(worst, counts, limits).tolist(),
        strict=True,
    ):
        approved, everyone = good_approved + bad_approved, all_good + all_bad
        points.append(
            Cutoff(
                cutoff=cutoff,
                approval_rate=ratio(approved, everyone),
                referral_rate=ratio(max(good + bad - approved, 0), everyone),
                adverse_rate_approved=ratio(bad_approved, approved),
                adverse_declined=ratio(all_bad - bad, all_bad),
                good_declined=ratio(all_good - good, all_good),
            )
        )
    if money:
        amounts, prices = money
        everything = amounts.sum(axis=0)
        for point, lent in zip(points, _sums_below(worst, amounts, limits), strict=True):
            point.money = prices.money(lent, everything)
    return points


def with_scores(points: list[Cutoff], model: ModelDocument) -> list[Cutoff]:
    for point in points if model.scale else ():
        point.min_score = model.stops.first_score_under(point.cutoff)
    return points


def _sums_below(risks: Floats, table: Floats, limits: Floats | float) -> Floats:
    order = risks.argsort()
    running = np.vstack([np.zeros(2), table[order].cumsum(axis=0)])
    return np.asarray(running[risks[order].searchsorted(limits)])
