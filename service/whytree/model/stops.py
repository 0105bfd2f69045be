"""Where the questions can leave an applicant. A risk or a prediction depends on that alone.

A tree stops them at a node: a leaf, or a question that cannot judge their value. A scorecard stops
them at a score, counted from its lowest, or at one last stop if some tree cannot judge their value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.model.nodes import Node
from whytree.model.scale import Scale
from whytree.model.types import Bools, Floats


@dataclass(frozen=True, eq=False)
class Stops:
    values: Floats  # (stops, labels or 1), as `Node.value`
    is_scored: Bools
    scores: range = range(0)  # a scorecard's, by scored stop

    @classmethod
    def of_tree(cls, nodes: Sequence[Node]) -> Stops:
        values = np.array([node.value for node in nodes])
        return cls(values, np.array([node.question is None for node in nodes]))

    @classmethod
    def of_scorecard(cls, nodes: Sequence[Node], trees: Sequence[range], scale: Scale) -> Stops:
        points = [[each for at in tree if (each := nodes[at].points) is not None] for tree in trees]
        scores = range(sum(map(min, points)), sum(map(max, points)) + 1)
        risks = np.append(scale.risks(np.array(scores)), nodes[0].value[1])
        return cls(np.column_stack([1 - risks, risks]), np.arange(len(risks)) < len(scores), scores)

    def __len__(self) -> int:
        return len(self.values)

    def first_score_under(self, risk: float) -> int:
        """The lowest score with less than this risk; one past the highest if none has."""
        return self.scores.start + int(np.count_nonzero(self.values[:-1, 1] >= risk))
