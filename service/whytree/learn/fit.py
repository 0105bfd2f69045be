"""From an uploaded file to a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whytree.data.results import LabelledRows, TrainingData
from whytree.data.training_file import read_test_file, read_training_file
from whytree.errors import InvalidInput
from whytree.evaluate.folds import content_order, latest_share, stratified_share
from whytree.learn.assembly import ModelMaker
from whytree.learn.distill.directions import CLEAR, own_trend
from whytree.learn.drift_bins import frozen_bins
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import make_criterion
from whytree.learn.options import TrainingOptions
from whytree.learn.orders import as_learned
from whytree.learn.problem import Fit, Problem
from whytree.learn.settings import (
    SIGNS,
    check_options,
    declared_directions,
    presumed_directions,
    settle,
)
from whytree.learn.validation import Trial, test_scores
from whytree.model.document import Model
from whytree.model.nodes import MAX_DEPTH
from whytree.model.training import FeatureDirection, Training
from whytree.model.types import Ints
from whytree.parallel import map_threads

Progress = Callable[[str, float], None]


def train(
    data: bytes,
    options: TrainingOptions,
    test_data: bytes | None = None,
    progress: Progress = lambda *_: None,
) -> Model:
    check_options(options, test_data is not None)
    progress("reading", 0.0)
    training = read_training_file(data, options)
    del data
    held_out = _hold_out(training, options.holdout) if options.holdout else None
    settings = settle(options, training)
    rows, features = training.rows, training.features
    # Whole counts add up the same in any order. Anything else needs the rows in a fixed one.
    if (
        settings.folds
        or settings.method == "auto"
        or rows.weights is not None
        or not training.labels
    ):
        _sort(rows)
    if test_data is not None:
        held_out = read_test_file(test_data, options, training, features)
    declared = declared_directions(training)
    problem = Problem(
        data=Binned(list(map(as_learned, features, rows.columns))),
        features=features,
        target=rows.target,
        weights=rows.weights,
        labels=len(training.labels),
        is_decision=training.task == "decision",
        criterion=make_criterion(
            settings.criterion, len(training.labels), rows.weights is not None
        ),
        settings=settings,
        directions=presumed_directions(training, settings) | declared,
    )
    rows.columns.clear()  # `problem.data` has its own copy
    maker = ModelMaker(problem, training, options)
    trial = Trial(maker, progress)
    progress("reporting", 0.95)
    fit = trial.fit
    asked = np.unique(fit.tree.feature[fit.tree.is_split]).tolist()
    cells = len(asked) * len(rows.target)
    bins = map_threads(lambda at: frozen_bins(problem.data, at, features[at]), asked, cells)
    cut_short = fit.tree.impurity[fit.tree.depth == MAX_DEPTH].any() and not settings.max_depth
    capped = [f"Growth stopped at the depth limit of {MAX_DEPTH}."] if cut_short else []
    groups = training.label_groups
    facts = Training(
        settings=settings,
        columns=training.column_names,
        label_groups=None if groups is None or groups.is_plain else groups,
        excluded=training.excluded,
        allowed=training.allowed,
        directions=_directions(problem, fit, declared),
        warnings=(*rows.warnings, *capped, *(held_out.warnings if held_out else ())),
        bins={features[place].name: each for place, each in zip(asked, bins, strict=True)},
        **trial.figures(),
    )
    model = maker.model(fit, facts)
    more: dict[str, object] = {}
    if maker.refers_unstated:
        more["decision_counts"] = maker.decision_counts(model, np.arange(problem.data.rows))
    if held_out is not None:
        _sort(held_out)
        test = test_scores(model, held_out)
        unscored = f"{test.unscored_rows:,} test row(s) met an unseen value, and were not scored."
        more |= {"test": test, "warnings": facts.warnings + (unscored,) * bool(test.unscored_rows)}
    return model.with_fields(training=facts.model_copy(update=more)) if more else model


def _directions(
    problem: Problem, fit: Fit, declared: dict[int, int]
) -> dict[str, FeatureDirection]:
    """Under `auto` every amount has one. Where no question needed it, it follows its own trend."""
    by_sign = {sign: direction for direction, sign in SIGNS.items()}
    infers = problem.is_decision and problem.settings.method == "auto"
    directions = {}
    for place, feature in enumerate(problem.features):
        sign = int(fit.directions[place])
        if place in declared and not feature.order:
            directions[feature.name] = FeatureDirection(direction=by_sign[sign], source="declared")
        elif infers and feature.type == "number":
            trend = own_trend(problem.data, place, problem.target)
            directions[feature.name] = FeatureDirection(
                direction=by_sign[sign or (1 if trend > 0 else -1)],
                source="inferred",
                against_trend=sign * trend <= -CLEAR,
            )
    return directions


def _sort(rows: LabelledRows) -> None:
    _keep(rows, content_order(rows.columns, rows.target, rows.weights))


def _keep(rows: LabelledRows, at: Ints) -> None:
    """In place and a column at a time, so the table is never held twice."""

    def keep_column(place: int) -> None:
        rows.columns[place] = rows.columns[place].take(at)

    map_threads(keep_column, range(len(rows.columns)), len(at) * len(rows.columns))
    rows.target = rows.target[at]
    rows.weights = None if rows.weights is None else rows.weights[at]


def _hold_out(training: TrainingData, share: float) -> LabelledRows:
    """Takes the held-out rows out of `training`, whose features then know nothing of them."""
    rows = training.rows
    order = content_order(rows.columns, rows.target, rows.weights)
    if training.times is None:
        held = stratified_share(rows.target[order], share)
    else:
        held = latest_share(training.times[order], share)
    if held.all() or not held.any():
        cause = (
            "the `split_by` column has one date"
            if training.times is not None
            else f"the file has {len(held):,} rows"
        )
        raise InvalidInput(
            "invalid_holdout", f"`holdout={share}` leaves no rows on one side, as {cause}."
        )
    held_out = replace(rows, columns=list(rows.columns), warnings=[])
    _keep(held_out, order[held])
    _keep(rows, order[~held])
    if training.labels and rows.target.min() == rows.target.max():
        raise InvalidInput(
            "one_label", "The rows left after `holdout` have only one label. Hold out fewer."
        )
    for place, feature in enumerate(training.features):
        training.features[place] = seen = feature.as_seen_in(rows.columns[place])
        for part in (rows, held_out):
            part.columns[place] = part.columns[place].recoded(feature, seen)
    return held_out
