import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from whytree.learn.binning import Binned
from whytree.learn.criteria import Gini
from whytree.learn.growing import Limits, grow
from whytree.learn.monotone import made_monotone
from whytree.learn.samples import Sample
from whytree.learn.trimming import Trimmer
from whytree.tree.features import Column

DIRECTIONS = np.array([1, -1, 0])
ROWS = np.arange(1500)


def overgrown(seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(3, len(ROWS))).round(1)
    adverse = (random.logistic(size=len(ROWS)) < table[0] - table[1] * table[2]).astype(int)
    data = Binned([Column(values, None) for values in table])
    tree = grow(data, Gini(2, False), Sample.whole(adverse), Limits(8, 40, 10))
    return data, adverse, tree, Trimmer(tree, data, DIRECTIONS)


def risks_of_the_cut_tree(tree, choice, data):
    cut = tree.cut(choice)
    return made_monotone(cut.value, cut, data, DIRECTIONS)[cut.leaves(data, ROWS), 1]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("leaves", [1, 2, 9, 25])
def test_a_choice_is_judged_as_the_cut_tree_would_be(seed, leaves):
    data, adverse, tree, trimmer = overgrown(seed)
    choice = trimmer.strongest(leaves)
    expected, holders = risks_of_the_cut_tree(tree, choice, data), trimmer.holders(choice)
    given = trimmer.in_order(tree.value[:, 1], holders)[holders[tree.leaves(data, ROWS)]]
    assert given == pytest.approx(expected)
    pairs = adverse.sum() * (1 - adverse).sum()
    separation = trimmer.separation(choice, tree.value[:, 1], tree.weight)
    assert 0.5 + separation / (2 * pairs) == pytest.approx(roc_auc_score(adverse, given))


def test_exchanges_keep_the_size_and_raise_the_auc():
    gains = []
    for seed in range(5):
        data, adverse, tree, trimmer = overgrown(seed)
        before = trimmer.strongest(12)
        after = trimmer.exchanged(before, tree.value[:, 1], tree.weight)
        assert tree.cut(after).is_split.sum() == after.sum() == 11
        low, high = (
            roc_auc_score(adverse, risks_of_the_cut_tree(tree, each, data))
            for each in (before, after)
        )
        gains.append(high - low)
    assert min(gains) >= 0 and max(gains) > 0.001
