"""Limits for a share that was seen in some rows."""

import numpy as np

from whytree.model.types import Floats

Z_95 = 1.959963984540054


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
