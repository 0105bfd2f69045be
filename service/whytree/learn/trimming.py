"""Which splits of an overgrown tree to keep. A *choice* marks the nodes that stay split."""

import numpy as np

from whytree.learn.binning import Binned
from whytree.learn.forest import Forest
from whytree.learn.monotone import ordered_pairs, pooled
from whytree.learn.pruning import pruning_alphas
from whytree.tree.types import Bools, Floats, Ints

_MOST_EXCHANGES = 6
_ADDED_AT_ONCE = 3


class Trimmer:
    """Tries choices on one tree without building each smaller tree."""

    def __init__(self, tree: Forest, data: Binned, directions: Ints) -> None:
        self.tree = tree
        alphas = pruning_alphas(tree)
        # A parent is never weaker than its child, and comes first in a tie.
        self._by_strength = np.argsort(-alphas, kind="stable")[: np.count_nonzero(alphas)]
        # Each node's ancestors from the root down, and then itself.
        self._ways = np.zeros((len(tree), len(tree.generations) + 1), np.intp)
        for depth, nodes in enumerate(tree.generations, 1):
            self._ways[nodes] = self._ways[tree.parent[nodes]]
            self._ways[nodes, depth:] = nodes[:, None]
        self._nodes = np.arange(len(tree))
        self._pairs = np.array(ordered_pairs(tree, data, directions))

    def strongest(self, leaves: int) -> Bools:
        """The splits that cost-complexity pruning keeps longest."""
        choice = np.zeros(len(self.tree), bool)
        choice[self._by_strength[: leaves - 1]] = True
        return choice

    def holders(self, choice: Bools) -> Ints:
        """For each leaf of the whole tree, the node that holds its rows under this choice."""
        return np.asarray(self._ways[self._nodes, choice[self._ways].argmin(axis=1)])

    def in_order(self, risks: Floats, holders: Ints) -> Floats:
        """Risks by node, pooled so that the directions hold."""
        # Two nodes touch exactly when some leaves below them do.
        lower, upper = holders[self._pairs]
        return pooled(risks, self.tree.weight, lower[lower != upper], upper[lower != upper])

    def separation(self, choice: Bools, risks: Floats, weight: Floats) -> float:
        """It rises with the AUC, if `risks` are the truth and the tree gives them pooled."""
        holders = self.holders(choice)
        leaves = np.flatnonzero((holders == self._nodes) & ~choice)
        given, weight = self.in_order(risks, holders)[leaves], weight[leaves]
        return float((weight * risks[leaves]) @ np.sign(given[:, None] - given) @ weight)

    def exchanged(self, choice: Bools, risks: Floats, weight: Floats) -> Bools:
        """Trades splits for others while the separation rises.

        Pruning is blind both to the ranking of leaves and to the splits that pooling undoes.
        """
        tree, size = self.tree, choice.sum()

        def flipped(choice: Bools, among: Bools, count: int) -> Bools:
            nodes = np.flatnonzero(among)
            tried = [self.separation(choice ^ (self._nodes == n), risks, weight) for n in nodes]
            return choice ^ np.isin(self._nodes, nodes[np.argsort(tried)[::-1][:count]])

        best = self.separation(choice, risks, weight)
        for _ in range(_MOST_EXCHANGES):
            trial = choice
            for _ in range(2):  # a weak split may lead to a strong one
                trial = flipped(trial, tree.is_split & ~trial & trial[tree.parent], _ADDED_AT_ONCE)
            while trial.sum() > size:
                trial = flipped(trial, trial & ~trial[tree.left] & ~trial[tree.left + 1], 1)
            if (reached := self.separation(trial, risks, weight)) <= best * (1 + 1e-6):
                break
            choice, best = trial, reached
        return choice
