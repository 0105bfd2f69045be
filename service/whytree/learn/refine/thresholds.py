"""Where a threshold lies between the last amount on the left and the first on the right."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whytree.learn.engine.trees import NodeArrays
from whytree.model.features import Feature
from whytree.model.round_numbers import midpoint, roundest
from whytree.model.training import ThresholdStyle


def with_thresholds(
    trees: NodeArrays, features: Sequence[Feature], style: ThresholdStyle
) -> NodeArrays:
    threshold = trees.threshold.copy()
    at = np.flatnonzero(trees.is_split & (threshold < np.inf))
    place = {"round": roundest, "midpoint": midpoint, "data": _right_value}[style]
    gaps = zip(at, trees.feature[at], trees.low[at].tolist(), threshold[at].tolist(), strict=True)
    for node, feature, low, high in gaps:
        chosen = place(low, high)
        for band in features[feature].bands:  # a question must hold for the whole of a band
            if band.value < chosen < (band.top or math.inf):
                low = math.nextafter(band.top or math.inf, -math.inf)
                chosen = place(low, high) if low < high else high
        threshold[node] = chosen + 0.0
    return replace(trees, threshold=threshold)


def _right_value(low: float, high: float) -> float:
    return high
