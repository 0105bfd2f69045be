"""A scorecard as a committee knows it: one line for each leaf."""

from functools import reduce
from itertools import compress
from operator import and_

import numpy as np
from pydantic import BaseModel, Field

from whytree.evaluate.policy_view.regions import Regions
from whytree.model.routing import Router


class PointsLine(BaseModel):
    feature: str | None = Field(description="Null in a scorecard that asks nothing.")
    leaf: int
    condition: str
    points: int
    rows: int
    adverse_rate: float = Field(description="Among its training rows.")
    risk: float = Field(description="Their mean risk.")


def points_table(router: Router) -> list[PointsLine]:
    """Empty for a single tree."""
    model, lines = router.model, []
    if model.scale is None:
        return []
    regions = Regions(router)
    for leaf in (leaf for tree in model.trees for leaf in _in_reading_order(router, tree)):
        node, name, condition = model.nodes[leaf], None, "everyone"
        if way := router.way_to(leaf):
            region = reduce(and_, (regions.answers(at)[not said_yes] for at, said_yes in way))
            place = int(router.asked[way[0][0]])
            name = router.features[place].name
            condition = regions.condition(region, place, may_deny=False)
        lines.append(
            PointsLine(
                feature=name,
                leaf=leaf,
                condition=condition,
                points=node.points,
                rows=node.rows,
                adverse_rate=min(node.counts[1] / node.weight, 1),
                risk=node.value[1],
            )
        )
    return lines


def _in_reading_order(router: Router, tree: range) -> list[int]:
    """Amounts from the lowest up, and then the other values from the most points down."""
    nodes, leaves = router.model.nodes, [at for at in tree if router.is_leaf[at]]
    if len(leaves) == 1:
        return leaves
    has_amounts = router.boxes.has_amounts(np.array(leaves), int(router.asked[tree.start]))
    others = sorted(compress(leaves, ~has_amounts), key=lambda at: -(nodes[at].points or 0))
    return [*compress(leaves, has_amounts), *others]
