"""A scorecard as tables by cell. Each tree asks about one feature, so a cell settles its walk."""

import numpy as np

from whytree.model.routing import Router
from whytree.model.types import Floats, Ints

NO_NODE = -1


class Points:
    """`node` and `earned` are by cell. A feature that only a rule reads has no node, and earns 0.

    `assured` is the same as `earned`, but that an unstated value gets its tree's fewest points.
    """

    def __init__(self, router: Router) -> None:
        model, count = router.model, len(router.cell_feature)
        self.router, self.scores = router, model.stops.scores
        roots = [tree.start for tree in model.trees if len(tree) > 1]
        self.places = router.asked[roots]  # by tree
        self.node = np.full(count, NO_NODE)
        for root, place in zip(roots, self.places.tolist(), strict=True):
            own = np.flatnonzero(router.cell_feature == place)
            self.node[own] = router.walk(np.tile(own, (len(router.features), 1)), root)
        has_node = self.node != NO_NODE
        self.is_unjudged = has_node & ~router.is_leaf[self.node]
        self._by_node = np.array([node.points or 0 for node in model.nodes])
        self.earned = self._by_node[self.node] * has_node
        self.assured = self.earned.copy()
        for tree, place in zip(model.trees, self.places.tolist(), strict=False):
            fewest = self._by_node[tree][router.is_leaf[tree]].min()
            self.assured[router.unstated_cells & (router.cell_feature == place)] = fewest
        # A scorecard of no questions is one leaf, which everyone reaches.
        self.for_everyone = 0 if roots else int(self._by_node[0])
        self._sinks = np.where(self.is_unjudged, 1 << 30, self.earned)

    def stops(self, cells: Ints) -> Ints:
        """An unjudged value adds more than any score, so that it ends at the last stop."""
        above_lowest = self._sinks.take(cells).sum(axis=0) + (self.for_everyone - self.scores.start)
        return np.asarray(np.minimum(above_lowest, len(self.scores)))

    def assured_scores(self, cells: Ints) -> Ints:
        """The lowest that each applicant could get by stating their unstated values."""
        return np.asarray(self.assured.take(cells).sum(axis=0) + self.for_everyone)

    def nodes(self, cells: Ints) -> Ints:
        """(trees that ask a question, applicants)"""
        return np.asarray(self.node.take(cells[self.places]))

    def expected_scores(self, cells: Ints) -> Floats:
        """A value that a question cannot judge gets the mean points of that question's rows."""
        nodes, mean = self.router.model.nodes, self._by_node.astype(float)
        for index in np.flatnonzero(~self.router.is_leaf)[::-1].tolist():
            sides = [self.router.yes[index], self.router.no[index]]
            mean[index] = np.average(mean[sides], weights=[nodes[each].weight for each in sides])
        return np.asarray(mean[self.nodes(cells)].sum(axis=0) + self.for_everyone)
