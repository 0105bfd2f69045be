"""A scorecard's thresholds, moved to numbers that a person would write."""

import math
from dataclasses import dataclass

import numpy as np

from whytree.learn.refine.rounding import LEAST_KEPT, NOISE, SLIVER, round_neighbours
from whytree.learn.scorecard.bins import Characteristic
from whytree.learn.scorecard.counting import Rows
from whytree.model.round_numbers import midpoint
from whytree.model.training import ThresholdStyle
from whytree.model.types import Floats, Targets


def placed(card: list[Characteristic], rows: Rows, style: ThresholdStyle) -> list[Characteristic]:
    """The bins' effects must add up to the log odds. Each threshold comes as an amount of a row."""
    if style == "data" or not card:
        return card
    cells, weights = rows.bins(card), rows.weights / rows.weights.mean()
    log_odds = cells.totals(np.array([0, *(each.effect for one in card for each in one.bins)]))
    plain = np.full(len(log_odds), np.average(log_odds, weights=weights))
    gain = weights @ (_losses(plain, rows.target) - _losses(log_odds, rows.target))
    moved = []
    for one in card:
        if one.thresholds and (amounts := rows.columns[one.feature.name].amounts) is not None:
            order = amounts.argsort()[: np.count_nonzero(amounts == amounts)]
            ranked = _Ranked(amounts[order], log_odds[order], rows.target[order], weights[order])
            thresholds = [ranked.midpoint(one, each) for each in one.thresholds]
            if style == "round":
                thresholds = ranked.rounded(one, max(NOISE, SLIVER * gain))
            one = one.with_thresholds(thresholds)
        moved.append(one)
    return moved


def _losses(log_odds: Floats, target: Targets) -> Floats:
    return np.asarray(np.logaddexp(0, log_odds) - target * log_odds)


def _parts_a_band(one: Characteristic, threshold: float) -> bool:
    return any(band.value < threshold < (band.top or math.inf) for band in one.feature.bands)


@dataclass(frozen=True)
class _Ranked:
    """The rows that have an amount, from the lowest up."""

    amounts: Floats
    log_odds: Floats
    target: Targets
    weights: Floats

    def midpoint(self, one: Characteristic, threshold: float) -> float:
        below = self.amounts[max(int(self.amounts.searchsorted(threshold)) - 1, 0)]
        middle = midpoint(float(below), threshold)
        return threshold if _parts_a_band(one, middle) else middle

    def rounded(self, one: Characteristic, allowance: float) -> list[float]:
        """Each goes to the roundest number that costs only noise and few of a bin's rows."""
        thresholds = list(one.thresholds)
        starts = [0, *self.amounts.searchsorted(thresholds).tolist(), len(self.amounts)]
        least = LEAST_KEPT * np.diff(starts)
        for at, threshold in enumerate(one.thresholds):
            rise = one.bins[at + 1].effect - one.bins[at].effect
            floor, ceiling = [-math.inf, *thresholds, math.inf][at : at + 3 : 2]
            for neighbours in round_neighbours(threshold):
                options = []
                for candidate in neighbours:
                    start = int(self.amounts.searchsorted(candidate))
                    sizes = np.array([start - starts[at], starts[at + 2] - start])
                    fits = floor < candidate < ceiling and (sizes >= least[at : at + 2]).all()
                    if fits and not _parts_a_band(one, candidate):
                        options.append((self._cost(starts[at + 1], start, rise), candidate, start))
                if options and min(options)[0] <= allowance:
                    _, thresholds[at], starts[at + 1] = min(options)
                    break
        return [each + 0.0 for each in thresholds]

    def _cost(self, start: int, new_start: int, rise: float) -> float:
        """Of the upper bin starting at another row."""
        passed = slice(*sorted((start, new_start)))
        before, target = self.log_odds[passed], self.target[passed]
        after = before + (rise if new_start < start else -rise)
        return float(self.weights[passed] @ (_losses(after, target) - _losses(before, target)))
