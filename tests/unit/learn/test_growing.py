import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.oracles import best_split, random_column, random_target
from whytree.learn.engine import growing, splitting
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import Entropy, Gini, make_criterion
from whytree.learn.engine.growing import Limits, grow
from whytree.learn.engine.samples import Sample
from whytree.learn.refine.pruning import pruned, pruning_alphas
from whytree.model.features import Column

TASKS = [("gini", 2), ("entropy", 2), ("gini", 4), ("entropy", 3), ("squared_error", 0)]
seeds = st.integers(0, 2**32)


def fit(columns, name, labels, target, weights=None, **limits):
    criterion = make_criterion(name, labels, weights is not None)
    return grow(Binned(columns), criterion, Sample.whole(target, weights), Limits(**limits))


def rows_by_node(tree, columns):
    leaf = tree.leaves(Binned(columns), np.arange(len(columns[0])))
    return tree.totals(np.arange(len(tree))[:, None] == leaf).astype(bool)


def total_impurity(tree):
    return (tree.weight * tree.impurity)[~tree.is_split].sum() / tree.weight[0]


def sklearn_fit(matrix, name, target, weights=None, **options):
    kind = DecisionTreeRegressor if name == "squared_error" else DecisionTreeClassifier
    return kind(criterion=name, random_state=0, **options).fit(matrix, target, weights)


def sklearn_impurity(fitted):
    tree = fitted.tree_
    weights = tree.weighted_n_node_samples
    return (weights * tree.impurity)[tree.children_left < 0].sum() / weights[0]


def numeric_problem(seed, rows, labels):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, 5))
    matrix[:, 1] = np.round(matrix[:, 1] * 2)
    matrix[:, 2] = np.maximum(np.round(matrix[:, 2] * 300), 0)
    # scikit-learn works in float32, and takes values within 1e-7 as equal.
    matrix = np.round(matrix * 2**16) / 2**16
    columns = [Column(values.copy(), None) for values in matrix.T]
    return matrix, columns, random_target(random, columns, labels), random.uniform(0.1, 3, rows)


@pytest.mark.parametrize(("name", "labels"), TASKS)
@settings(max_examples=40)
@given(seed=seeds, weighted=st.booleans(), min_leaf_rows=st.sampled_from([1, 1, 4]))
def test_every_node_has_the_brute_force_split(name, labels, seed, weighted, min_leaf_rows):
    random = np.random.default_rng(seed)
    rows = random.integers(5, 90)
    # Past three levels the search is exact only where one ordering holds the best subset.
    most_levels = 4 if labels <= 2 and min_leaf_rows == 1 else 3
    columns = [random_column(random, rows, most_levels) for _ in range(3)]
    target = random_target(random, columns, labels)
    weights = random.uniform(0.1, 3, rows) if weighted else None
    limits = {"max_depth": 3, "min_leaf_rows": min_leaf_rows, "thorough": min_leaf_rows > 1}
    tree = fit(columns, name, labels, target, weights, **limits)
    for node, here in enumerate(rows_by_node(tree, columns)):
        assert here.sum() == tree.rows[node] >= min_leaf_rows
        if tree.depth[node] == 3 or len(set(target[here])) == 1:
            assert not tree.is_split[node]
            continue
        part = [column.take(here) for column in columns]
        part_weights = weights[here] if weighted else np.ones(here.sum())
        best = best_split(part, name, target[here], part_weights, min_leaf_rows)
        assert tree.is_split[node] == (best is not None)
        if best:
            mass, left = tree.weight * tree.impurity, tree.left[node]
            assert mass[node] - mass[left] - mass[left + 1] == pytest.approx(best[0], abs=1e-9)
            assert tree.gain[node] == pytest.approx(best[0], abs=1e-9)
            assert tree.feature[node] == best[1]
            if best[0] > 1e-9 and tree.threshold[node] < np.inf:
                amounts = part[best[1]].amounts
                assert tree.low[node] == best[2]
                assert tree.threshold[node] == amounts[amounts > best[2]].min()


@pytest.mark.parametrize(("name", "labels"), TASKS)
@pytest.mark.parametrize("weighted", [False, True])
def test_each_split_of_a_large_table_matches_scikit_learn(name, labels, weighted, monkeypatch):
    monkeypatch.setattr(growing, "PIECE_ROWS", 9000)
    monkeypatch.setattr(splitting, "_SCAN_CELLS", 500)
    matrix, columns, target, weights = numeric_problem(labels, 40_000, labels)
    weights = weights if weighted else None
    tree = fit(columns, name, labels, target, weights, max_depth=6)
    for node, here in enumerate(rows_by_node(tree, columns)):
        if tree.is_split[node]:
            part_weights = weights[here] if weighted else None
            stump = sklearn_fit(matrix[here], name, target[here], part_weights, max_depth=1)
            expected = (stump.tree_.impurity[0] - sklearn_impurity(stump)) * tree.weight[node]
            assert tree.gain[node] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("name", "labels"), TASKS)
@settings(max_examples=8)
@given(seed=seeds, max_leaves=st.integers(2, 14))
def test_best_first_growth_matches_scikit_learn(name, labels, seed, max_leaves):
    matrix, columns, target, weights = numeric_problem(seed, 600, labels)
    ours = fit(columns, name, labels, target, weights, max_leaves=max_leaves, min_leaf_rows=9)
    theirs = sklearn_fit(
        matrix, name, target, weights, max_leaf_nodes=max_leaves, min_samples_leaf=9
    )
    assert (~ours.is_split).sum() == theirs.get_n_leaves()
    assert total_impurity(ours) == pytest.approx(sklearn_impurity(theirs))


@pytest.mark.parametrize(("name", "labels"), TASKS)
@settings(max_examples=8)
@given(seed=seeds)
def test_pruning_matches_scikit_learn(name, labels, seed):
    matrix, columns, target, weights = numeric_problem(seed, 500, labels)
    limits = {"max_depth": 4, "min_samples_leaf": 12}
    tree = fit(columns, name, labels, target, weights, max_depth=4, min_leaf_rows=12)
    theirs = sklearn_fit(matrix, name, target, weights, **limits)
    path = theirs.cost_complexity_pruning_path(matrix, target, weights)
    # With weights, scikit-learn may split a pure node on a rounding error, at an alpha of 1e-15.
    alphas = [alpha for alpha in path.ccp_alphas if not 0 < alpha < 1e-13]
    assert np.unique(pruning_alphas(tree)) == pytest.approx(alphas, abs=1e-10)
    for alpha, impurity in zip(path.ccp_alphas, path.impurities, strict=True):
        assert total_impurity(pruned(tree, alpha * (1 + 1e-9))) == pytest.approx(impurity)


def test_a_depth_too_big_for_memory_gives_the_same_tree_in_parts(monkeypatch):
    _, columns, target, _ = numeric_problem(1, 3000, 3)
    whole = fit(columns, "gini", 3, target)
    monkeypatch.setattr(growing, "_FRONTIER_CELLS", 2000)
    parts = fit(columns, "gini", 3, target)
    assert total_impurity(whole) == 0
    assert sorted(parts.threshold[parts.is_split]) == sorted(whole.threshold[whole.is_split])


def test_trees_grown_together_equal_trees_grown_alone():
    _, columns, target, _ = numeric_problem(2, 2000, 2)
    row_sets = [np.arange(0, 2000, 2), np.arange(700, 2000), np.arange(3)]
    sample = Sample.for_trees(row_sets, target, None)
    together = grow(Binned(columns), Gini(2, False), sample, Limits(max_leaves=12))
    for tree, rows in enumerate(row_sets):
        alone = fit(
            [column.take(rows) for column in columns], "gini", 2, target[rows], max_leaves=12
        )
        assert together.only(tree).rows.tolist() == alone.rows.tolist()


def test_an_outlier_costs_other_nodes_no_precision():
    x = np.arange(200.0)
    target = np.where(x < 150, 1e-3, 2e-3)
    target[[0, 199]] = 1e15
    tree = fit([Column(x, None)], "squared_error", 0, target)
    assert sorted(tree.threshold[tree.is_split]) == [1, 150, 199]
    assert sorted(tree.value[~tree.is_split, 0]) == [1e-3, 2e-3, 1e15, 1e15]


def test_published_impurities_of_an_80_20_node():
    shares = np.array([0.8, 0.2])
    assert Gini(2, False).impurity(shares) == pytest.approx(0.32)
    assert Entropy(2, False).impurity(shares) == pytest.approx(0.72, abs=0.005)
