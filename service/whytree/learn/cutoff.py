"""The default cut-off."""

import math

import numpy as np

from whytree.learn.refine.thresholds import roundest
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
    low, high = distinct[last_approved : last_approved + 2].tolist()
    # 1 is the roundest number of all, but it would hide how much room there is.
    return roundest(low, high if high < 1 or low > 0.99 else math.nextafter(1, 0))
