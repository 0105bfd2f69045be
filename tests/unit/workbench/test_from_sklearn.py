import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import whytree
from whytree.sklearn import from_sklearn


def book(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        random.normal(size=(600, 3)) * [1, 1e-3, 1e7], columns=["debt", "rate", "income"]
    )
    score = table["debt"] - table["income"] / 1e7 + 500 * table["rate"] + random.normal(size=600)
    is_blank = random.random(600) < 0.2
    table.loc[is_blank, "debt"] = np.nan
    return table, score + 3 * is_blank


def around_thresholds(tree, table):
    """Every row, with one value on or beside a threshold in 32 or in 64 bits, or blank."""
    parts = [table]
    for place, threshold in zip(tree.tree_.feature, tree.tree_.threshold, strict=True):
        if place >= 0 and np.isfinite(threshold):
            single = np.float32(threshold)
            singles = [float(np.nextafter(single, np.float32(way))) for way in (-np.inf, np.inf)]
            points = [
                threshold,
                float(single),
                *singles,
                *((each + float(single)) / 2 for each in singles),
            ]
            values = [
                np.nan,
                *points,
                *np.nextafter(points, np.inf),
                *np.nextafter(points, -np.inf),
            ]
            parts.append(table.assign(**{table.columns[place]: np.resize(values, len(table))}))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("tree", "labels"),
    [
        (DecisionTreeClassifier(max_depth=5), lambda score: np.where(score > 1, "bad", "good")),
        (
            DecisionTreeClassifier(max_leaf_nodes=20, class_weight="balanced"),
            lambda s: np.digitize(s, [0, 2]),
        ),
        (DecisionTreeRegressor(max_leaf_nodes=20), lambda score: score),
    ],
)
def test_it_gives_the_same_leaves(tree, labels, seed):
    table, score = book(seed)
    model = from_sklearn(tree.set_params(random_state=0).fit(table, labels(score)))
    rows = around_thresholds(tree, table)
    pairs = set(zip(tree.apply(rows), model.decide_all(rows)["leaf"], strict=True))
    assert len(pairs) == len(dict(pairs)) == model.summary.leaves == tree.get_n_leaves()
    expected = tree.predict(rows)[:, None]
    if model.summary.labels:
        order = [list(map(str, tree.classes_)).index(each) for each in model.summary.labels]
        expected = tree.predict_proba(rows)[:, order]
    assert (model.estimates(rows) == expected).all()


def test_it_has_reasons_and_can_be_edited():
    table, score = book(0)
    repaid = (score < 1).astype(int).rename("repaid")
    model = from_sklearn(DecisionTreeClassifier(max_depth=3).fit(table, repaid), table, repaid)
    assert (model.summary.adverse, model.summary.metrics.validation) == ("0", None)
    applicant = {"debt": 2, "rate": 0, "income": -2e7}
    answer = model.decide(applicant)
    assert answer.decision == "declined" and answer.principal_reasons
    assert model.decide(applicant | answer.recourse[0].changes).decision == "approved"
    assert all(len(str(value)) < 12 for value in answer.recourse[0].changes.values())
    edited = model.revise(dataset=table.assign(repaid=repaid), edits=[{"node": 1, "prune": True}])
    assert edited.summary.leaves < model.summary.leaves and "scikit-learn" in model.document()


def test_what_cannot_be_converted_is_named():
    table, score = book(0)
    tree = DecisionTreeClassifier(max_depth=3).fit(table.rename(columns={"debt": "age"}), score > 1)
    for estimator, options, words in (
        (DecisionTreeClassifier(), {}, "fitted"),
        (RandomForestClassifier(2).fit(table, score > 1), {}, "ensemble"),
        (tree, {}, "protected attribute"),
        (tree, {"feature_names": ["a"]}, "3 names"),
        (tree, {"cutoff": 0.3}, "`adverse`"),
    ):
        with pytest.raises(whytree.InvalidInput, match=words):
            from_sklearn(estimator, **options)
    assert from_sklearn(tree, adverse=True, allow=["age"]).summary.task == "decision"
