"""The values that recourse may offer, and how the size of a change is measured."""

import math
from collections.abc import Iterator

from whytree.model.features import Feature, number_text
from whytree.model.training import Bins

MOST_OFFERS = 3
Changes = dict[str, float | int | str]


def written(feature: Feature, amount: float, level: int) -> float | int | str:
    """As the training file would have it."""
    if feature.type == "category":
        return feature.level(level)
    for band in feature.bands:
        if band.value == amount:
            return band.text
    return int(amount) if amount % 1 == 0 and abs(amount) < 2**53 else amount


def spread_of(feature: Feature, bins: Bins | None) -> float:
    """The width of the middle of the training amounts, so that changes can be compared."""
    if bins and len(bins.edges) > 2:
        return bins.edges[-1] - bins.edges[0]
    return (feature.maximum or 0) - (feature.minimum or 0) or 1.0


class Amounts:
    """The amounts that one feature may be offered."""

    def __init__(self, feature: Feature, spread: float) -> None:
        self.feature = feature
        self.digits = 0 if feature.whole else max(0, 2 - math.floor(math.log10(spread)))

    def ends(self, low: float, high: float) -> tuple[float, float]:
        """Those to offer from below and from above an interval; NaN if it has none."""
        feature = self.feature
        if feature.values:
            inside = [value for value in feature.values if low <= value < high] or [math.nan]
            return inside[0], inside[-1] if high < math.inf else inside[0]
        if low == -math.inf and high == math.inf:
            low = feature.minimum or 0.0
        least = low
        if feature.minimum is not None and feature.minimum < high:
            least = max(low, feature.minimum)
        up = low if low == -math.inf else self._first_real(self._rising(low), low, high)
        down = up if high == math.inf else self._first_real(self._falling(high), least, high)
        return up, down

    def _first_real(self, amounts: Iterator[float], low: float, high: float) -> float:
        """An amount that is also a special code would be read as the code."""
        special = self.feature.special
        real = (each for each in amounts if low <= each < high and number_text(each) not in special)
        return next(real, math.nan)

    def _rising(self, low: float) -> Iterator[float]:
        if not self.feature.whole and float(f"{low:.12g}") == low:  # else nobody could write it
            yield low
        for digits in range(self.digits, self.digits + 16):
            nearest = round(low, digits)
            yield from self._steps(nearest, 1, digits)
        yield low

    def _falling(self, high: float) -> Iterator[float]:
        for digits in range(self.digits, self.digits + 16):
            yield from self._steps(round(high, digits), -1, digits)
        yield math.nextafter(high, -math.inf)

    def _steps(self, start: float, way: int, digits: int) -> Iterator[float]:
        """Enough of them to get past every special code."""
        for step in range(len(self.feature.special) + 2):
            yield round(start + way * step * 10.0**-digits, digits)
