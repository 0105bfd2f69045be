"""Models that never decide, but show what a readable tree costs."""

import numpy as np

from whytree.learn.distill.teaching import Lesson
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.model.types import Floats

_FOREST_TREES = 40
_ROWS_A_TREE = 6000


def rival_predictions(lesson: Lesson) -> dict[str, Floats]:
    """For the lesson's unseen rows, by the rival's name."""
    plain = lesson.plain_tree
    predictions = {
        "cart": plain.value[plain.leaves(lesson.problem.data, lesson.unseen)],
        "forest": _random_forest(lesson),
    }
    if lesson.teachers is not None:
        predictions["boosting"] = lesson.teachers[-1, lesson.taught :]
    return predictions


def _random_forest(lesson: Lesson) -> Floats:
    size, data = min(lesson.real, _ROWS_A_TREE), lesson.data
    bags = np.sort(np.random.default_rng(0).integers(lesson.real, size=(_FOREST_TREES, size)))
    limits = Limits(
        10, min_leaf_rows=max(size // 100, 1), level_price=1, feature_share=data.features**-0.5
    )
    forest = grow(
        data,
        lesson.problem.criterion,
        Sample.for_trees(list(bags), lesson.target, lesson.weights),
        limits,
    )
    unseen = np.arange(lesson.taught, data.rows)
    total = np.zeros((len(unseen), forest.value.shape[1]))
    for tree in range(_FOREST_TREES):
        total += forest.value[forest.leaves(data, unseen, tree)]
    return total / _FOREST_TREES
