"""The estimators, under scikit-learn's own checks and in its tools."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import whytree
from tests.live import LOANS
from whytree.sklearn import WhytreeClassifier, WhytreeRegressor, expected_failed_checks

FRAME = pd.read_csv(io.BytesIO(LOANS))
INPUTS, DEFAULTED = FRAME.drop(columns="defaulted"), FRAME["defaulted"]
ESTIMATORS = [
    kind(method=method)
    for kind in (WhytreeClassifier, WhytreeRegressor)
    for method in ("auto", "cart")
]


@parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=expected_failed_checks, xfail_strict=True
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [WhytreeClassifier, WhytreeRegressor])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind(method="cart"))


def test_a_frame_gives_the_model_of_fit_with_its_guards():
    frame = FRAME.assign(sex=np.resize(["male", "female"], 2000))
    options = {"adverse": "yes", "max_leaves": 8, "folds": 0}
    with pytest.warns(match="left out '(sex|application_id)'"):
        estimator = WhytreeClassifier(**options).fit(frame.drop(columns="defaulted"), DEFAULTED)
    assert estimator.model_ == whytree.fit(frame, "defaulted", **options)
    assert {each.name for each in estimator.model_.summary.excluded} == {"application_id", "sex"}
    copy = pickle.loads(pickle.dumps(estimator))
    risks = copy.predict_proba(frame.drop(columns="defaulted"))[:, 1]
    assert risks.tolist() == estimator.model_.decide_all(frame)["risk"].tolist()


@pytest.mark.parametrize(
    "classes", [(False, True), (1.0, 2.0), ("a", "A"), ("", "NA"), ("yes", "1")]
)
def test_any_two_classes_come_back_as_they_went_in(classes):
    table, labels = np.arange(20.0)[:, None], np.repeat(classes, 10)
    for adverse in (None, classes[0]):
        estimator = WhytreeClassifier(method="cart", adverse=adverse).fit(table, labels)
        assert estimator.predict(table).tolist() == labels.tolist()


@pytest.mark.filterwarnings("ignore:Whytree left out")
def test_cross_validation_pipelines_and_searches():
    estimator = WhytreeClassifier(max_leaves=8)
    assert (
        cross_val_score(estimator, INPUTS, DEFAULTED, cv=3, scoring="roc_auc", n_jobs=2).min()
        > 0.72
    )
    pipeline = make_pipeline(SimpleImputer(), WhytreeClassifier(method="cart"))
    search = GridSearchCV(pipeline, {"whytreeclassifier__max_depth": [3, 30]}, scoring="roc_auc")
    search.fit(INPUTS.select_dtypes("number"), DEFAULTED)
    assert search.best_params_ == {"whytreeclassifier__max_depth": 3}


def test_a_value_that_training_never_saw_still_gets_a_probability():
    table = pd.DataFrame({"housing": ["own"] * 6 + ["rent"] * 2})
    estimator = WhytreeClassifier(method="cart").fit(table, [0] * 6 + [1] * 2)
    new = pd.DataFrame({"housing": ["boat", None, "rent"]})
    assert estimator.predict_proba(new)[:, 1].tolist() == [0.25, 0.25, 1]
