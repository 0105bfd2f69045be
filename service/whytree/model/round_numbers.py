"""Numbers that a person would write, within a gap where any would do."""

import math


def midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low < middle <= high else high


def roundest(low: float, high: float) -> float:
    """The decimal with the fewest digits above `low` and at most `high`; of several, the middle."""
    if low < 0 <= high:
        return 0.0
    middle = midpoint(low, high)
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        # The nearest decimal is in the gap if any is, unless it is the gap's open end.
        for decimal in (round(middle, digits), round(high, digits)):
            if low < decimal <= high:
                return decimal
    return high


def cutoff_between(low: float, high: float) -> float:
    """One that approves the first risk and declines the second."""
    # 1 is the roundest number of all, but it would hide how much room there is.
    return roundest(low, high if high < 1 or low > 0.99 else math.nextafter(1, 0))
