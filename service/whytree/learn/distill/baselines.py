"""Models that never decide, but show what a readable tree costs."""

import numpy as np

from whytree.learn.distill.transfer import TransferSet
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.model.types import Floats

_FOREST_TREES = 20
_ROWS_A_TREE = 6000


def baseline_predictions(transfer: TransferSet) -> dict[str, Floats]:
    """For the unseen rows, by the baseline's name."""
    plain = transfer.plain_tree
    predictions = {
        "cart": plain.value[plain.leaves(transfer.problem.data, transfer.unseen)],
        "forest": _random_forest(transfer),
    }
    if transfer.teachers is not None:
        predictions["boosting"] = transfer.teachers[-1, transfer.labelled :]
    return predictions


def _random_forest(transfer: TransferSet) -> Floats:
    size, data = min(transfer.real, _ROWS_A_TREE), transfer.data
    bags = np.sort(np.random.default_rng(0).integers(transfer.real, size=(_FOREST_TREES, size)))
    limits = Limits(
        10, min_leaf_rows=max(size // 100, 1), level_price=1, feature_share=data.features**-0.5
    )
    trees = grow(
        data,
        transfer.problem.criterion,
        Sample.for_trees(list(bags), transfer.target, transfer.weights),
        limits,
    )
    unseen = np.arange(transfer.labelled, data.rows)
    total = np.zeros((len(unseen), trees.value.shape[1]))
    for tree in range(_FOREST_TREES):
        total += trees.value[trees.leaves(data, unseen, tree)]
    return total / _FOREST_TREES
