"""The way in: from a table and options to a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from whytree.answers import DataFacts
from whytree.data.files import Source
from whytree.data.results import LabelledRows, TrainingData
from whytree.data.training_file import read_test_file, read_training_file
from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.folds import content_order, fingerprint, latest_share, stratified_share
from whytree.evaluate.held_out import held_out_scores
from whytree.learn.assembly import AnyFit, ModelBuilder
from whytree.learn.curves import size_curves
from whytree.learn.cutoff import cutoff_for, goal_of, known_cutoff
from whytree.learn.distill.directions import CLEAR, own_trend
from whytree.learn.drift_bins import frozen_bins
from whytree.learn.engine.binning import Binned
from whytree.learn.engine.criteria import make_criterion
from whytree.learn.options import TrainingOptions
from whytree.learn.orders import as_learned
from whytree.learn.problem import Fit, Problem, Progress
from whytree.learn.settings import (
    SIGNS,
    check_options,
    declared_directions,
    presumed_directions,
    scale_of,
    settle,
)
from whytree.learn.side_by_side import one_blas_thread
from whytree.learn.validation import (
    Fold,
    agreement,
    baselines,
    cross_validate,
    train_scores,
    validation_scores,
)
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.nodes import MAX_DEPTH
from whytree.model.scale import Scale
from whytree.model.training import Bins, FeatureDirection, Settings, Training
from whytree.parallel import map_threads


@one_blas_thread()
def train(
    table: Source,
    options: TrainingOptions,
    test_table: Source | None = None,
    progress: Progress = lambda *_: None,
) -> ModelDocument:
    check_options(options, test_table is not None)
    progress("reading", 0.0)
    training, held_out = read_training_file(table, options), None
    del table  # here and below, each form of a large table goes when the next exists
    data = _data_facts(training)
    if options.holdout:
        training, held_out = _hold_out(training, options.holdout)
    settings = settle(options, training)
    if test_table is not None:
        held_out = read_test_file(test_table, options, training, training.features)
    if _depends_on_row_order(training, settings):
        training = replace(training, rows=_in_content_order(training.rows))
    problem = _problem(training, settings, scale_of(options))
    training = replace(training, rows=replace(training.rows, columns=[]))

    goal = goal_of(options, options.cutoff)
    cutoff = known_cutoff(goal, problem.scale) if goal else options.cutoff
    builder = ModelBuilder(problem, training, options, cutoff)
    fit, folds = cross_validate(builder, progress)
    progress("reporting", 0.95)
    draft = builder.draft(fit, options.refer_from)
    segments = builder.segments(draft) if problem.is_decision else None
    if goal and cutoff is None:
        builder = replace(builder, chosen_cutoff=cutoff_for(goal, segments))
        draft = builder.draft(fit, options.refer_from)
    if not draft.guarded_codes:
        segments = None  # the counts by stop say as much
    figures, warnings = _figures(builder, fit, folds, draft, segments), list(training.rows.warnings)
    if segments:
        rows = {"rows": problem.data.rows}
        figures["decided"] = segments.stored(data.model_copy(update=rows))
    is_cut_short = isinstance(fit, Fit) and fit.tree.impurity[fit.tree.depth == MAX_DEPTH].any()
    if is_cut_short and not settings.max_depth:
        warnings.append(f"Growth stopped at the depth limit of {MAX_DEPTH}.")
    if held_out is not None:
        figures["test"] = test = held_out_scores(draft, _in_content_order(held_out))
        warnings += held_out.warnings
        if unscored := test.unscored_rows:
            warnings.append(f"{unscored:,} test row(s) met an unseen value, and were not scored.")
    groups = training.label_groups
    facts = Training(
        settings=settings,
        columns=training.column_names,
        label_groups=None if groups is None or groups.is_plain else groups,
        excluded=training.excluded,
        allowed=training.allowed,
        directions=_directions(problem, fit, declared_directions(training)),
        warnings=tuple(warnings),
        data=data,
        bins=_drift_bins(problem, draft),
        by_score=draft.training.by_score,
        **figures,
    )
    return draft.with_fields(training=facts)


def _data_facts(training: TrainingData) -> DataFacts:
    rows = training.rows
    mark = fingerprint(rows.columns, rows.target, rows.weights)
    return DataFacts(rows=len(rows.target), fingerprint=mark, period=training.period)


def _depends_on_row_order(training: TrainingData, settings: Settings) -> bool:
    """Whole counts add up the same in any order. Anything else needs the rows in a fixed one."""
    counts_only = bool(training.labels) and training.rows.weights is None
    return not counts_only or bool(settings.folds) or settings.method != "cart"


def _problem(training: TrainingData, settings: Settings, scale: Scale) -> Problem:
    rows, labels = training.rows, len(training.labels)
    return Problem(
        data=Binned(list(map(as_learned, training.features, rows.columns, strict=True))),
        features=training.features,
        target=rows.target,
        weights=rows.weights,
        labels=labels,
        is_decision=training.task == "decision",
        criterion=make_criterion(settings.criterion, labels, rows.weights is not None),
        settings=settings,
        directions=presumed_directions(training, settings) | declared_directions(training),
        scale=scale,
    )


def _figures(
    builder: ModelBuilder,
    fit: AnyFit,
    folds: list[Fold],
    draft: ModelDocument,
    segments: Segments | None,
) -> dict[str, Any]:
    """The fields of `Training` that say how good the model is."""
    problem = builder.problem
    figures: dict[str, Any] = {"train": train_scores(builder, fit, segments)}
    if isinstance(fit, Fit):
        unpruned = [(each.fit.unpruned, each.rows) for each in folds if isinstance(each.fit, Fit)]
        figures["by_depth"], figures["by_alpha"] = size_curves(problem, fit.unpruned, unpruned)
    if builder.refers_unstated:
        figures["decision_counts"] = builder.decision_counts(draft, np.arange(problem.data.rows))
    if folds:
        figures["validation"] = validation_scores(builder, folds)
        figures["rivals"] = baselines(problem, folds)
        figures["agreement"] = agreement(builder, fit, folds)
    return figures


def _drift_bins(problem: Problem, model: ModelDocument) -> dict[str, Bins]:
    features = problem.features
    asked = [place for place, feature in enumerate(features) if feature.name in model.asked]
    cells = len(asked) * problem.data.rows
    bins = map_threads(lambda at: frozen_bins(problem.data, at, features[at]), asked, cells)
    return {features[place].name: each for place, each in zip(asked, bins, strict=True)}


def _directions(
    problem: Problem, fit: AnyFit, declared: dict[int, int]
) -> dict[str, FeatureDirection]:
    """Except under `cart`, each amount has one: its own trend, if no question needed it."""
    by_sign = {sign: direction for direction, sign in SIGNS.items()}
    infers = problem.is_decision and problem.settings.method != "cart"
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


def _in_content_order(rows: LabelledRows) -> LabelledRows:
    """It uses `rows` up: each column goes as soon as it has been copied."""
    order, columns = content_order(rows.columns, rows.target, rows.weights), rows.columns

    def reorder(place: int) -> None:
        columns[place] = columns[place].take(order)

    map_threads(reorder, range(len(columns)), len(order) * len(columns))
    return replace(replace(rows, columns=[]).take(order), columns=columns)


def _hold_out(training: TrainingData, share: float) -> tuple[TrainingData, LabelledRows]:
    """The rest, whose features know nothing of the held-out rows, and those rows."""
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
    rows, held_out = rows.take(order[~held]), replace(rows.take(order[held]), warnings=[])
    if training.labels and rows.target.min() == rows.target.max():
        raise InvalidInput(
            "one_label", "The rows left after `holdout` have only one label. Hold out fewer."
        )
    seen = list(map(Feature.as_seen_in, training.features, rows.columns, strict=True))
    rows, held_out = (
        replace(
            part,
            columns=list(map(Column.recoded, part.columns, training.features, seen, strict=True)),
        )
        for part in (rows, held_out)
    )
    return replace(training, features=seen, rows=rows), held_out
