"""Estimators for scikit-learn's pipelines and model selection. Nothing else imports scikit-learn.

A frame is read as `whytree.fit` reads it: with categories, blanks and guards. An array has no
names to judge by, so each of its columns is a number and all of them are used.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from whytree.data.frames import as_polars, is_pandas
from whytree.data.names import column_names
from whytree.data.outcomes import label_groups
from whytree.errors import InvalidInput
from whytree.learn.conversion import converted
from whytree.library import Model, fit
from whytree.model.spelling import BLANK_IN_TARGET, TRUTH, text_key
from whytree.model.types import Floats, Task

_TARGET, _WEIGHT = "(target)", "(weight)"


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """The parameters are the options of `whytree.fit`. After `fit`, `model_` is the `Model`."""

    def __init__(
        self,
        *,
        method: str = "auto",
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf_rows: int | None = None,
        ccp_alpha: float = 0.0,
        thresholds: str = "round",
        folds: int = 0,
        columns: dict[str, Any] | None = None,
        exclude: list[str] | None = None,
        allow: list[str] | None = None,
    ) -> None:
        self.method, self.thresholds, self.folds = method, thresholds, folds
        self.max_leaves, self.max_depth = max_leaves, max_depth
        self.min_leaf_rows, self.ccp_alpha = min_leaf_rows, ccp_alpha
        self.columns, self.exclude, self.allow = columns, exclude, allow

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, table: Any, reset: bool) -> dict[str, Any]:
        """Its columns by name."""
        is_frame = is_pandas(table) or isinstance(table, pl.DataFrame)
        if is_frame and all(isinstance(name, str) for name in table.columns):
            validate_data(self, table, reset=reset, skip_check_array=True)
            columns = as_polars(table).get_columns()
        else:
            wanted = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}
            columns = list(validate_data(self, table, reset=reset, **wanted).T)
        unnamed = [f"x{place}" for place in range(len(columns))]
        return dict(zip(getattr(self, "feature_names_in_", unnamed), columns, strict=True))

    def _fit(
        self, table: dict[str, Any], name: object, target: Any, weights: Any, **more: object
    ) -> Self:
        options = {key: value for key, value in self.get_params().items() if value is not None}
        if not hasattr(self, "feature_names_in_"):
            own = self.columns or {}
            options["columns"] = {each: {"type": "number"} for each in table} | own
            options["allow"] = [each for each in table if each not in (self.exclude or ())]
        name = name if isinstance(name, str) and name and name not in table else _TARGET
        table = table | {name: target}
        if weights is not None:
            table[_WEIGHT] = column_or_1d(check_array(weights, ensure_2d=False, dtype=float))
            options["weight"] = _WEIGHT
            if not table[_WEIGHT].any():
                raise ValueError("Every sample weight is zero.")
        check_consistent_length(*table.values())
        with _as_value_error():
            self.model_ = fit(pl.DataFrame(table), name, name=None, **options | more)
        for column in self.model_.summary.excluded:
            if column.name not in (_WEIGHT, *(self.exclude or ())):
                warnings.warn(f"Whytree left out {column.name!r}. {column.why}", stacklevel=3)
        shares = {text_key(key): share for key, share in self.model_.summary.importances.items()}
        self.feature_importances_ = np.array(
            [shares.get(text_key(each), 0) for each in table][: self.n_features_in_]
        )
        return self

    def _values(self, table: Any) -> Floats:
        check_is_fitted(self)
        columns = pl.DataFrame(self._table(table, reset=False))
        with _as_value_error():
            return self.model_.estimates(columns)


class WhytreeClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """With `adverse`, `model_` is a decision model. `predict` is the likeliest class either way."""

    def __init__(
        self,
        *,
        adverse: object = None,
        cutoff: float | None = None,
        criterion: str | None = None,
        method: str = "auto",
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf_rows: int | None = None,
        ccp_alpha: float = 0.0,
        thresholds: str = "round",
        folds: int = 0,
        columns: dict[str, Any] | None = None,
        exclude: list[str] | None = None,
        allow: list[str] | None = None,
    ) -> None:
        self.adverse, self.cutoff, self.criterion = adverse, cutoff, criterion
        super().__init__(
            method=method, max_leaves=max_leaves, max_depth=max_depth, min_leaf_rows=min_leaf_rows,
            ccp_alpha=ccp_alpha, thresholds=thresholds, folds=folds, columns=columns,
            exclude=exclude, allow=allow,
        )  # fmt: skip

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, labels = self._table(X, reset=True), _checked_target(y)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        texts = _label_texts(self.classes_)
        task: dict[str, object] = {"task": "classification"}
        if self.adverse is not None:
            if len(texts) != 2 or self.adverse not in self.classes_.tolist():
                raise ValueError(f"adverse must be one of two classes, and y has {self.classes_}.")
            task = {
                "task": "decision",
                "adverse": texts[self.classes_.tolist().index(self.adverse)],
            }
        target = np.array(texts)[positions]
        self._fit(table, getattr(y, "name", None), target, sample_weight, **task)
        keys = [text_key(each) for each in self.model_.summary.labels]
        # A class whose rows all weigh nothing is no label of the model.
        self._is_label = np.equal.outer(keys, list(map(text_key, texts)))
        return self

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self._values(X) @ self._is_label)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class WhytreeRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, amounts = self._table(X, reset=True), _checked_target(y).astype(float)
        return self._fit(table, getattr(y, "name", None), amounts, sample_weight, task="regression")

    def predict(self, X: Any) -> Floats:
        return self._values(X)[:, 0]


def from_sklearn(
    estimator: Any,
    X: Any = None,
    y: Any = None,
    *,
    feature_names: Sequence[str] | None = None,
    target: str | None = None,
    adverse: object = None,
    cutoff: float | None = None,
    allow: Sequence[str] = (),
) -> Model:
    """A fitted tree as a `Model` with the same leaves.

    `X`, its training rows, gives the ranges that warnings, recourse and monitoring need. `y` only
    lends its name as the `target`. Two classes make a decision if one is known to be `adverse`.
    """
    if not isinstance(estimator, BaseDecisionTree) or getattr(estimator, "n_outputs_", 0) != 1:
        raise InvalidInput(
            "invalid_tree",
            "`estimator` must be one fitted scikit-learn tree with one output, and no pipeline or "
            f"ensemble. This is {estimator!r:.80}.",
        )
    count, rows = estimator.n_features_in_, None
    if feature_names is None:
        feature_names = getattr(estimator, "feature_names_in_", getattr(X, "columns", None))
    given = [f"x{place}" for place in range(count)] if feature_names is None else feature_names
    names = column_names(list(map(str, given)), "`feature_names`")
    if len(names) != count:
        raise InvalidInput("invalid_tree", f"`feature_names` must have the tree's {count} names.")
    if X is not None:
        rows = validate_data(estimator, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
    target = target or str(getattr(y, "name", None) or "outcome")
    task, labels = _task_and_labels(estimator, target, adverse, cutoff is not None)
    return Model(converted(estimator, names, rows, (task, target, labels), cutoff, allow))


def _task_and_labels(
    estimator: Any, target: str, adverse: object, has_cutoff: bool
) -> tuple[Task, dict[str, int]]:
    """Each label comes with its place among the estimator's classes."""
    texts = _label_texts(estimator.classes_) if is_classifier(estimator) else []
    must_decide = adverse is not None or has_cutoff
    if len(texts) == 1 or (must_decide and len(texts) != 2):
        raise InvalidInput("invalid_tree", "For a decision, the tree must have two classes.")
    if len(texts) == 2:
        try:
            names = label_groups(target, texts, [] if adverse is None else [str(adverse)], []).names
            return "decision", {name: texts.index(name) for name in names}
        except InvalidInput:
            if must_decide:
                raise
    task: Task = "classification" if texts else "regression"
    return task, {text: place for place, text in enumerate(texts)}


@contextmanager
def _as_value_error() -> Iterator[None]:
    """scikit-learn's tools expect that of bad input, and speak of classes."""
    try:
        yield
    except InvalidInput as error:
        raise ValueError(error.detail.replace("only one label", "only one class")) from error


def _checked_target(y: Any) -> Any:
    if y is None:
        raise ValueError("Whytree requires y to be passed, but the target y is None.")
    return column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)


def _label_texts(classes: Any) -> list[str]:
    """The classes as they print, unless reading would merge two or take one for a blank."""
    texts = [str(each) for each in classes]
    keys = list(map(text_key, texts))
    are_apart = len({TRUTH.get(key, key) for key in keys}) == len(texts)
    if are_apart and BLANK_IN_TARGET.isdisjoint(keys):
        return texts
    return [f"class {place}" for place in range(len(texts))]


def expected_failed_checks(estimator: _Estimator) -> dict[str, str]:
    """The checks that are waived, each with its reason, as `check_estimator` takes them."""
    if estimator.method == "cart":
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": "`auto` chooses its size on folds of "
        "rows, so a row of weight 2 is not the same to it as two rows."
    }
