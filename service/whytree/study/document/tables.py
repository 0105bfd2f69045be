"""The document's tables that take more than a loop in its template."""

from dataclasses import dataclass

import numpy as np

from whytree.decide.decider import Decider
from whytree.evaluate.figures import Figures, LeafFigures
from whytree.evaluate.policy_view.regions import Regions
from whytree.evaluate.trade_off import Cutoff

_CUTOFFS_NEARBY, _CUTOFFS_SPREAD = 3, 8


@dataclass(frozen=True)
class TreeLine:
    node: int
    depth: int
    condition: str  # that leads here from the node above
    rows: int
    is_leaf: bool
    figures: LeafFigures | None  # of a leaf that has rows


def tree_lines(decider: Decider, figures: Figures) -> list[TreeLine]:
    router, nodes, regions = decider.router, decider.model.nodes, Regions(decider.router)
    by_leaf = {each.leaf: each for each in figures.leaves}
    rows = [by_leaf[at].rows if at in by_leaf else 0 for at in range(len(nodes))]
    for at in range(len(nodes) - 1, 0, -1):
        rows[router.parents[at]] += rows[at]
    reaching, conditions = {0: regions.everyone}, {0: "All"}
    for at in np.flatnonzero(~router.is_leaf).tolist():
        children, place = (int(router.yes[at]), int(router.no[at])), int(router.asked[at])
        sides = zip(children, regions.answers(at), strict=True)
        for child, answer in sides:
            reaching[child] = reaching[at] & answer
            conditions[child] = regions.condition(reaching[child], place, reaching[at])
    return [
        TreeLine(
            at, int(router.depths[at]), conditions[at], rows[at], not node.question, by_leaf.get(at)
        )
        for at, node in enumerate(nodes)
    ]


def cutoff_lines(points: list[Cutoff], cutoff: float) -> list[Cutoff]:
    """The model's own, its neighbours, and a few across the whole range."""
    own = [point.cutoff for point in points].index(cutoff)
    rates = np.array([point.approval_rate for point in points], float)
    spread = rates.searchsorted(np.linspace(0, rates[-1], _CUTOFFS_SPREAD + 1)[1:])
    shown = {*spread.tolist(), *range(own - _CUTOFFS_NEARBY, own + _CUTOFFS_NEARBY + 1)}
    return [
        point
        for at, point in enumerate(points)
        if at == own or (at in shown and point.approval_rate)
    ]
