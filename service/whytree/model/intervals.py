"""Limits for a share that was seen in some rows."""

import numpy as np

from whytree.model.types import Floats

Z_95 = 1.959963984540054
Z_99 = 2.5758293035489004


def wilson_limits(share: Floats | float, rows: Floats | float, z: float) -> tuple[Floats, Floats]:
    """Wilson's score interval, `z` standard errors wide on each side."""
    pull = z * z / rows
    middle = (share + pull / 2) / (1 + pull)
    variance = np.maximum(share * (1 - share), 0) / rows + pull / (4 * rows)
    half = z * np.sqrt(variance) / (1 + pull)
    return np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """95% limits."""
    low, high = wilson_limits(share, rows, Z_95)
    return float(low), float(high)


def ratio_interval(one: tuple[int, int], other: tuple[int, int]) -> tuple[float, float]:
    """95% limits for one share over another, each as (count, rows).

    Katz's interval of the logarithm, with a half added to every count so that 0 has limits too.
    """
    (count, rows), (other_count, other_rows) = np.add([one, other], 0.5)
    half = Z_95 * np.sqrt(1 / count - 1 / rows + 1 / other_count - 1 / other_rows)
    low, high = count / rows / (other_count / other_rows) * np.exp([-half, half])
    seen = one[0] / one[1] / (other[0] / other[1])
    return float(min(low, seen)), float(max(high, seen))
