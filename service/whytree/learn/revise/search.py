"""The split search, on the rows of one node of a finished model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.learn.distill.candidates import MOST_DEPTH
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import Criterion, SquaredError, make_criterion
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.flatten import flatten
from whytree.learn.orders import as_learned
from whytree.learn.problem import Fit
from whytree.learn.refine.thresholds import with_thresholds
from whytree.learn.revise.outline import Outline
from whytree.learn.settings import SIGNS
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.nodes import MAX_DEPTH, Node
from whytree.model.round_numbers import roundest
from whytree.model.types import Floats, Ints
from whytree.parallel import map_threads

# Under `auto`. A question must gain this many times what one fixed question gains on noise.
_LEAST_EVIDENCE = 6.0
_LEVEL_PRICE = 1.0
_OLD_TREES_SHARE = 0.75
_QUANTILES = np.array([0, 0.005, 0.01, *np.linspace(0, 1, 41)[1:-1], 0.99, 0.995, 1])


def criterion_of(model: ModelDocument, table: LabelledTable) -> Criterion:
    name = model.training.settings.criterion
    return make_criterion(name, len(model.labels), table.weights is not None)


def signs_of(model: ModelDocument, features: Sequence[Feature], only_settled: bool = False) -> Ints:
    """As the engine takes directions. Risk rises along an order.

    One that was inferred, and that no question uses, is not settled: an edit may turn it.
    """
    signs = {
        name: SIGNS[each.direction]
        for name, each in model.training.directions.items()
        if each.source == "declared" or name in model.asked or not only_settled
    }
    return np.array([1 if each.order else signs.get(each.name, 0) for each in features], np.intp)


class NodeSearch:
    def __init__(self, model: ModelDocument, table: LabelledTable) -> None:
        self.model, self.table, self.settings = model, table, model.training.settings
        self.features = [feature for feature in model.features if table.has(feature)]
        self.is_auto = self.settings.method == "auto"
        usual = max(min(table.rows // 25, 5), min(table.rows // 250, 200)) if self.is_auto else 1
        self.least_rows = self.settings.min_leaf_rows or max(usual, 1)

    def best_question(self, feature: Feature, rows: Ints) -> tuple[Node, ...]:
        """A tree of three nodes, or of one if the feature does not part the rows."""
        signs = signs_of(self.model, [feature], only_settled=True)
        limits = Limits(1, None, self.least_rows, signs, thorough=self.least_rows > 1)
        grown = self._grow([feature], [rows], limits)
        return self._flattened(*grown, [feature])[0] if grown else ()

    def subtrees(self, row_sets: list[Ints], depth: int, leaves: int) -> list[tuple[Node, ...]]:
        """One for each set of rows, with at most `leaves` in all. Empty if a set has no rows."""
        deepest = self.settings.max_depth or (MOST_DEPTH if self.is_auto else MAX_DEPTH)
        limits = Limits(
            min(max(deepest, depth + 1), MAX_DEPTH) - depth,
            leaves,
            self.least_rows,
            signs_of(self.model, self.features),
            thorough=self.least_rows > 1,
            level_price=_LEVEL_PRICE * self.is_auto,
        )
        if (grown := self._grow(self.features, row_sets, limits, self._taught)) is None:
            return []
        trees, data = grown
        # Best first over all the trees: a split waits for the weakest on the way to it.
        strength = np.where(trees.is_split, trees.gain, -np.inf)
        if self.is_auto:
            noise = trees.impurity * trees.weight / trees.rows
            strength[trees.gain < _LEAST_EVIDENCE * noise] = -np.inf
        for nodes in trees.generations:
            strength[nodes] = np.minimum(strength[nodes], strength[trees.parent[nodes]])
        is_kept = np.zeros(len(trees), bool)
        is_kept[np.argsort(-strength, kind="stable")[: leaves - len(row_sets)]] = True
        return self._flattened(trees.cut(is_kept & (strength > -np.inf)), data, self.features)

    @cached_property
    def _taught(self) -> Floats | None:
        """Outcomes drawn towards the old tree's risks, which hold what its teacher knew."""
        model, table = self.model, self.table
        if not (self.is_auto and model.policy):
            return None
        stops = Outline.of(model.nodes).walk(model, table)[1]
        risks = np.array([node.value[1] for node in model.nodes])[stops]
        return np.asarray(_OLD_TREES_SHARE * risks + (1 - _OLD_TREES_SHARE) * table.target)

    def _grow(
        self,
        features: list[Feature],
        row_sets: list[Ints],
        limits: Limits,
        taught: Floats | None = None,
    ) -> tuple[NodeArrays, Binned] | None:
        """Rows with a value that training never saw take no part."""
        table, pairs = self.table, list(zip(features, self.table.columns(features), strict=True))
        is_usable = np.logical_and.reduce([each.can_judge(column) for each, column in pairs])
        row_sets = [rows[is_usable[rows]] for rows in row_sets]
        if not all(map(len, row_sets)):
            return None
        rows = np.concatenate(row_sets)

        def prepared(pair: tuple[Feature, Column]) -> Column:
            feature, column = pair[0], pair[1].take(rows)
            if self._rounds(feature) and column.amounts is not None:
                column = Column(_on_round_steps(column.amounts), column.levels)
            return as_learned(feature, column)

        data = Binned(map_threads(prepared, pairs, len(rows) * len(pairs)))
        tree = np.repeat(np.arange(len(row_sets)), list(map(len, row_sets)))
        weights = None if table.weights is None else table.weights[rows]
        target, criterion = table.target, criterion_of(self.model, table)
        if taught is not None:
            target, criterion = taught, SquaredError(weights is not None)
        trees = grow(data, criterion, Sample.whole(target[rows], weights).moved(tree), limits)
        # A round step is its own threshold, so those are left where they are.
        is_step = np.array(list(map(self._rounds, features)))[trees.feature]
        placed = with_thresholds(trees, features, self.settings.thresholds)
        placed.threshold[is_step] = trees.threshold[is_step]
        return placed, data

    def _rounds(self, feature: Feature) -> bool:
        is_plain_number = feature.type == "number" and not feature.bands
        return self.is_auto and self.settings.thresholds == "round" and is_plain_number

    def _flattened(
        self, trees: NodeArrays, data: Binned, features: list[Feature]
    ) -> list[tuple[Node, ...]]:
        each_alone = (trees.only(root) for root in range(np.count_nonzero(trees.parent < 0)))
        fits = (Fit(tree, tree.value, np.zeros(0, np.intp), tree) for tree in each_alone)
        return [flatten(fit, data, features, bool(self.model.labels)) for fit in fits]


def _on_round_steps(amounts: Floats) -> Floats:
    """Each amount falls to a round number, of which there is one between each two quantiles.

    So 41,234 may become 40,000, and the search can offer no threshold but such a one.
    """
    ordered = np.sort(amounts[amounts == amounts])
    if not len(ordered):
        return amounts
    quantiles = np.unique(ordered[(_QUANTILES * (len(ordered) - 1)).astype(np.intp)]).tolist()
    steps = np.array([quantiles[0], *map(roundest, quantiles[:-1], quantiles[1:], strict=True)])
    return np.where(amounts == amounts, steps[steps.searchsorted(amounts, "right") - 1], np.nan)
