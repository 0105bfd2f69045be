"""What could become of an applicant if their unstated values were stated.

A value is *unstated* if it is a blank or a special value that has no declared meaning.
"""

import numpy as np

from whytree.model.routing import Router
from whytree.model.types import Bools, Floats, Ints

UNJUDGED_RISK = 1.0  # no cut-off approves it


class WorstCases:
    """A walk can stop at any node: at a leaf, or at a question that has no answer for a value.

    `stops` is (cells, nodes): whether the cell lets a walk stop there. `could_stop` is the same,
    but that an unstated cell stands for every value that training saw.
    """

    def __init__(self, router: Router) -> None:
        nodes = router.model.nodes
        self.is_unstated = router.unstated_cells
        self.risks = np.array([UNJUDGED_RISK if node.question else node.value[1] for node in nodes])
        reaches = np.ones((len(nodes), len(router.cell_feature)), bool)
        stops = reaches.copy()
        for index, node in enumerate(nodes):
            stops[index] = reaches[index]
            if node.yes is not None and node.no is not None:
                is_asked = router.cell_feature == router.asked[index]
                says_yes, says_no = router.answers(index)
                reaches[node.yes] = reaches[index] & (says_yes | ~is_asked)
                reaches[node.no] = reaches[index] & (says_no | ~is_asked)
                stops[index] &= ~(says_yes | says_no)
        self.stops = np.ascontiguousarray(stops.T)
        asks_about_cell = ~router.is_leaf & (router.asked == router.cell_feature[:, None])
        self.could_stop = np.where(self.is_unstated[:, None], ~asks_about_cell, self.stops)

    def has_unstated(self, cells: Ints) -> Bools:
        return np.asarray(self.is_unstated[cells].any(axis=0))

    def possible_stops(self, cells: Ints) -> Bools:
        """(applicants, nodes)"""
        possible = np.ones((cells.shape[1], len(self.risks)), bool)
        for of_one_feature in cells:
            possible &= self.could_stop.take(of_one_feature, axis=0)
        return possible

    def worst_risks(self, cells: Ints, node: Ints) -> Floats:
        """For applicants who stopped at `node`: the highest risk that stating values could give."""
        worst = self.risks[node]
        if len(rows := np.flatnonzero(self.has_unstated(cells))):
            worst[rows] = (self.possible_stops(cells.take(rows, axis=1)) * self.risks).max(axis=1)
        return worst
