"""From a grown tree to the model's node list."""

from collections.abc import Sequence

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.problem import Fit
from whytree.model.boxes import Boxes
from whytree.model.features import Feature
from whytree.model.levels import BLANK, LevelSet
from whytree.model.nodes import Node, Question


def flatten(
    fit: Fit, data: Binned, features: Sequence[Feature], has_labels: bool
) -> tuple[Node, ...]:
    tree, boxes = fit.tree, fit.tree.boxes(data)
    sizes = 2 * tree.totals(~tree.is_split).astype(int) - 1
    nodes: list[Node] = []
    waiting = [0]
    while waiting:
        at = waiting.pop()
        question = yes = no = None
        if tree.is_split[at]:
            place, left = int(tree.feature[at]), int(tree.left[at])
            feature = features[place]
            sides = [_codes_in(boxes, child, place, feature) for child in (left, left + 1)]
            has_threshold = feature.type == "number" and tree.threshold[at] < np.inf
            below = float(tree.threshold[at]) if has_threshold else None
            # Yes is the side with the low amounts, or without amounts, or with the shorter list.
            if feature.type == "number":
                side = int(below is None)
            else:
                side = min((0, 1), key=lambda each: (len(sides[each]), sides[each]))
            levels = tuple(feature.level(code) for code in sides[side] if code != BLANK)
            question = Question(
                feature=feature.name, below=below, levels=levels, missing=BLANK in sides[side]
            )
            yes, no = len(nodes) + 1, len(nodes) + 1 + int(sizes[left + side])
            waiting += [left + 1 - side, left + side]
        nodes.append(
            Node(
                question=question,
                yes=yes,
                no=no,
                rows=int(tree.rows[at]),
                weight=float(tree.weight[at]),
                counts=tuple(tree.counts[at].tolist()) if has_labels else (),
                impurity=float(tree.impurity[at]),
                value=tuple(fit.estimate[at].tolist()),
            )
        )
    return tuple(nodes)


def _codes_in(boxes: Boxes, node: int, place: int, feature: Feature) -> list[int]:
    """The levels that can reach a node. Those in an order were learned as amounts."""
    levels, ordered = LevelSet(boxes.levels[node, place]), feature.ordered_codes
    low, high = boxes.low[node, place], boxes.high[node, place]
    return [
        code
        for code in feature.level_codes
        if (low <= code < high if code in ordered else code in levels)
    ]
