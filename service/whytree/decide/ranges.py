"""Amounts so far from those of training that their unit may be wrong."""

from collections.abc import Sequence

import numpy as np

from whytree.model.features import Feature, number_text
from whytree.model.routing import Values
from whytree.model.types import Bools


class Ranges:
    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        ranges = [(feature.minimum, feature.maximum) for feature in features]
        low, high = np.array(ranges, float).reshape(-1, 2).T[:, :, None]
        # Far means by more than the range itself, or negative where training had no such amount.
        self._least = np.where(low >= 0, np.maximum(2 * low - high, 0), 2 * low - high)
        self._most = 2 * high - low
        # Or by a tenfold step, as a fraction is among percentages. 0 is no such step below 1.
        step_down = np.nextafter(low / 10, np.inf)
        self._least = np.where(low > 0, np.maximum(self._least, step_down), self._least)
        self._most = np.where(
            high > 0, np.minimum(self._most, np.nextafter(10 * high, 0)), self._most
        )
        self._is_zero_near = (low >= 0) & (low < 10) & (2 * low <= high)

    def far_outside(self, values: Values) -> Bools:
        """(inputs, applicants)"""
        is_far: Bools = (values.amounts < self._least) | (values.amounts > self._most)
        if np.count_nonzero(is_far):
            is_far &= ~((values.amounts == 0) & self._is_zero_near)
        return is_far

    def warning(self, place: int) -> str:
        feature = self.features[place]
        low, high = (number_text(end or 0) for end in (feature.minimum, feature.maximum))
        return f"{feature.name} is far outside the training range, {low} to {high}. Check its unit."
