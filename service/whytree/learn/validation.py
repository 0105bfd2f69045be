"""Fitting a model, and judging the whole method on rows that it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whytree.decide.segments import Segments
from whytree.evaluate.folds import stratified_folds
from whytree.evaluate.metrics import Tally, amount_scores, metrics_of
from whytree.learn.assembly import AnyFit, ModelBuilder
from whytree.learn.cart import fit_cart
from whytree.learn.distill.auto import fit_auto
from whytree.learn.distill.baselines import baseline_predictions
from whytree.learn.distill.transfer import fair_sample, transfer_set
from whytree.learn.problem import Fit, Problem, Progress
from whytree.learn.scorecard.fit import fit_scorecard
from whytree.learn.side_by_side import side_by_side
from whytree.model.training import Baseline, Scores
from whytree.model.types import Floats, Ints

# The other metrics depend on a cut-off, which a baseline does not have.
_METRICS_OF_BASELINES = ("auc", "ks", "log_loss", "brier", "mse", "r2")
_MOST_JUDGED_ROWS = 100_000


@dataclass(frozen=True)
class Fold:
    fit: AnyFit  # on all the other rows
    rows: Ints
    stop: Ints  # that each of `rows` reaches
    baselines: dict[str, Floats]  # their predictions for the first of `rows`


def cross_validate(builder: ModelBuilder, progress: Progress) -> tuple[AnyFit, list[Fold]]:
    """The fit on every row, and the folds, each of which repeats the method without its rows."""
    problem = builder.problem
    count, everything = problem.settings.folds, np.arange(problem.data.rows)
    fold_of_row = stratified_folds(problem.target, count) if count else everything
    held_out = [np.flatnonzero(fold_of_row == each) for each in range(count)]
    progress("fitting", 0.1)
    if problem.settings.method == "cart":
        learned_from = [np.flatnonzero(fold_of_row != each) for each in range(count)]
        whole, *fits = fit_cart(problem, [everything, *learned_from], progress)
        pairs = zip(fits, held_out, strict=True)
        return whole, [Fold(fit, rows, fit.stops(problem, rows), {}) for fit, rows in pairs]

    # A decision model's folds have both forms: its own, and the other as a baseline.
    own, forms = _form(problem), ["tree", "scorecard"] if problem.is_decision else ["tree"]
    turns = [(form, at) for form in forms for at in range(-1, count) if at >= 0 or form == own]
    tasks = [
        partial(_fold, builder, form, held_out[at] if at >= 0 else everything[:0])
        for form, at in turns
    ]
    done = {}
    cells = problem.data.rows * problem.data.features
    for turn, fold in zip(turns, side_by_side(tasks, cells), strict=True):
        done[turn] = fold
        progress("validating", 0.1 + 0.85 * len(done) / len(turns))
    folds = [_with_baselines({form: done[form, at] for form in forms}, own) for at in range(count)]
    return done[own, -1].fit, folds


def _fold(builder: ModelBuilder, form: str, held_out: Ints) -> Fold:
    problem = builder.problem
    rows: Ints = np.delete(np.arange(problem.data.rows), held_out)
    judged = _judged(problem, held_out)
    if form != _form(problem):  # it is a baseline, and learns from as many rows as the others
        rows, held_out = fair_sample(problem, rows), judged
    share_of_long_declines = partial(builder.share_of_long_declines, rows=rows)
    fit: AnyFit
    if form == "scorecard":
        fit, baselines = fit_scorecard(problem, rows, share_of_long_declines), {}
    else:
        transfer = transfer_set(problem, rows, judged)
        fit = fit_auto(transfer, share_of_long_declines)
        baselines = baseline_predictions(transfer) if len(held_out) else {}
    stop = fit.stops(problem, held_out) if len(held_out) else held_out
    return Fold(fit, held_out, stop, baselines)


def _judged(problem: Problem, held_out: Ints) -> Ints:
    """Those on which the baselines are set beside the model."""
    return held_out[: _MOST_JUDGED_ROWS // max(problem.settings.folds, 1)]


def _with_baselines(by_form: dict[str, Fold], own: str) -> Fold:
    others = {form: each.fit.estimate[each.stop] for form, each in by_form.items() if form != own}
    return replace(by_form[own], baselines=others | by_form["tree"].baselines)


def _form(problem: Problem) -> str:
    return "scorecard" if problem.settings.method == "scorecard" else "tree"


def train_scores(builder: ModelBuilder, fit: AnyFit, segments: Segments | None) -> Scores:
    problem, rows = builder.problem, builder.problem.data.rows
    if not problem.labels:
        assert isinstance(fit, Fit)
        tree = fit.tree
        error = tree.weight * (tree.impurity + (tree.value - fit.estimate)[:, 0] ** 2)
        spread = tree.weight[0] * tree.impurity[0]
        return Scores(
            rows=rows,
            weight=tree.weight[0],
            squared_error=error[~tree.is_split].sum(),
            squared_spread=spread,
        )
    stops, counts = fit.reached
    tally = Tally.of_counts(fit.estimate[stops], counts)
    if segments:  # the counts by stop do not show who is referred
        tally = Tally.of_segments(segments)
    return _decided(builder, tally, fit).scores(rows)


def validation_scores(builder: ModelBuilder, folds: Sequence[Fold]) -> Scores:
    problem = builder.problem
    if not problem.labels:
        given = np.concatenate([each.fit.estimate[each.stop] for each in folds])
        return _amount_scores(problem, given, np.concatenate([each.rows for each in folds]))
    tallies, has_own_cutoff = [], builder.chosen_cutoff is None
    for fold in folds:
        worst = None
        if builder.refers_unstated:
            worst = builder.worst_risks(builder.draft(fold.fit), fold.rows)
        tally = _tally(problem, fold.fit.estimate, fold.stop, fold.rows, worst)
        tallies.append(_decided(builder, tally, fold.fit, has_own_cutoff))
    return Tally.joined(tallies).scores(problem.data.rows)


def baselines(problem: Problem, folds: Sequence[Fold]) -> tuple[Baseline, ...]:
    """The model's own figures, then those of the other kinds of model, if there were any."""
    if not folds[0].baselines:
        return ()
    rows = np.concatenate([_judged(problem, each.rows) for each in folds])
    by_name = {_form(problem): [each.fit.estimate[_judged(problem, each.stop)] for each in folds]}
    by_name |= {name: [each.baselines[name] for each in folds] for name in folds[0].baselines}
    figures = {}
    for name, by_fold in by_name.items():
        given = np.concatenate(by_fold)
        if problem.labels:
            figures[name] = _tally(problem, given, np.arange(len(rows)), rows).metrics()
        else:
            figures[name] = metrics_of(_amount_scores(problem, given, rows), 0)
    return tuple(
        Baseline(name=name, metrics={key: own[key] for key in _METRICS_OF_BASELINES if key in own})
        for name, own in figures.items()
    )


def agreement(builder: ModelBuilder, fit: AnyFit, folds: Sequence[Fold]) -> float | None:
    """The share of rows that their fold's model decides as the whole one does."""
    problem = builder.problem
    if not problem.labels:
        return None

    def label_by_stop(of: AnyFit) -> Ints:
        return _decided(builder, Tally.of_counts(of.estimate, of.estimate), of).predicted

    own, same = label_by_stop(fit), 0
    for fold in folds:
        is_same = label_by_stop(fold.fit)[fold.stop] == own[fit.stops(problem, fold.rows)]
        same += int(np.count_nonzero(is_same))
    return same / problem.data.rows


def _tally(
    problem: Problem, shares: Floats, group: Ints, rows: Ints, worst_risks: Floats | None = None
) -> Tally:
    return Tally.by_group(
        shares, group, problem.target[rows], problem.weights_of(rows), worst_risks
    )


def _decided(
    builder: ModelBuilder, tally: Tally, fit: AnyFit, has_own_cutoff: bool = False
) -> Tally:
    return (
        tally.under(builder.cutoff(fit), has_own_cutoff) if builder.problem.is_decision else tally
    )


def _amount_scores(problem: Problem, given: Floats, rows: Ints) -> Scores:
    return amount_scores(given[:, 0], problem.target[rows], problem.weights_of(rows))
