"""Fitting a model, and judging the whole method on rows that it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.decide.segments import Segments
from whytree.evaluate.folds import stratified_folds
from whytree.evaluate.metrics import Tally, amount_scores, metrics_of
from whytree.learn.assembly import AnyFit, ModelBuilder
from whytree.learn.cart import fit_cart
from whytree.learn.distill.auto import fit_auto
from whytree.learn.distill.baselines import baseline_predictions
from whytree.learn.distill.transfer import TransferSet, transfer_set
from whytree.learn.problem import Fit, Problem, Progress
from whytree.learn.scorecard.fit import CardFit, fit_scorecard
from whytree.model.training import Baseline, Scores
from whytree.model.types import Floats, Ints

# The other metrics depend on a cut-off, which a baseline does not have.
_METRICS_OF_BASELINES = ("auc", "ks", "log_loss", "brier", "mse", "r2")


@dataclass(frozen=True)
class Fold:
    fit: AnyFit  # on all the other rows
    rows: Ints
    stop: Ints  # that each of `rows` reaches
    baselines: dict[str, Floats]  # their predictions for `rows`


def cross_validate(builder: ModelBuilder, progress: Progress) -> tuple[AnyFit, list[Fold]]:
    """The fit on every row, and the folds, each of which repeats the method without its rows."""
    problem = builder.problem
    count, everything = problem.settings.folds, np.arange(problem.data.rows)
    fold_of_row = stratified_folds(problem.target, count) if count else everything
    held_out = [np.flatnonzero(fold_of_row == each) for each in range(count)]
    learned_from = [np.flatnonzero(fold_of_row != each) for each in range(count)]

    def fold(fit: AnyFit, rows: Ints, baselines: dict[str, Floats]) -> Fold:
        return Fold(fit, rows, fit.stops(problem, rows), baselines)

    def distill(transfer: TransferSet) -> Fit:
        return fit_auto(transfer, lambda fit: builder.share_of_long_declines(fit, transfer.rows))

    def scorecard(rows: Ints) -> CardFit:
        return fit_scorecard(problem, rows, lambda fit: builder.share_of_long_declines(fit, rows))

    def distilled_fold(turn: int) -> Fold:
        """A decision model's fold has both forms: its own, and the other as a baseline."""
        progress("validating", 0.1 + 0.85 * (turn + 1) / (count + 1))
        rows, transfer = held_out[turn], transfer_set(problem, learned_from[turn], held_out[turn])
        fits: dict[str, AnyFit] = {"tree": distill(transfer)}
        if problem.is_decision:
            fits["scorecard"] = scorecard(learned_from[turn])
        own = fits.pop(_form(problem))
        other = {form: fit.estimate[fit.stops(problem, rows)] for form, fit in fits.items()}
        return fold(own, rows, other | baseline_predictions(transfer))

    progress("fitting", 0.1)
    whole: AnyFit
    if problem.settings.method == "cart":
        whole, *fits = fit_cart(problem, [everything, *learned_from], progress)
        return whole, [fold(fit, rows, {}) for fit, rows in zip(fits, held_out, strict=True)]
    if problem.settings.method == "scorecard":
        whole = scorecard(everything)
    else:
        whole = distill(transfer_set(problem, everything, everything[:0]))
    return whole, [distilled_fold(turn) for turn in range(count)]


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
        return _amount_scores(problem, folds, [each.fit.estimate[each.stop] for each in folds])
    tallies, has_own_cutoff = [], builder.chosen_cutoff is None
    for fold in folds:
        worst = None
        if builder.refers_unstated:
            worst = builder.worst_risks(builder.draft(fold.fit), fold.rows)
        tally = _tally(problem, fold.fit.estimate, fold.stop, fold.rows, worst)
        tallies.append(_decided(builder, tally, fold.fit, has_own_cutoff))
    return Tally.joined(tallies).scores(problem.data.rows)


def baselines(problem: Problem, folds: Sequence[Fold], validation: Scores) -> tuple[Baseline, ...]:
    """The model's own figures, then those of the other kinds of model, if there were any."""
    if not folds[0].baselines:
        return ()
    rows = np.concatenate([each.rows for each in folds])
    figures = {_form(problem): metrics_of(validation, problem.labels)}
    for name in folds[0].baselines:
        by_fold = [each.baselines[name] for each in folds]
        if problem.labels:
            figures[name] = _tally(
                problem, np.concatenate(by_fold), np.arange(len(rows)), rows
            ).metrics()
        else:
            figures[name] = metrics_of(_amount_scores(problem, folds, by_fold), 0)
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


def _amount_scores(problem: Problem, folds: Sequence[Fold], by_fold: list[Floats]) -> Scores:
    rows = np.concatenate([each.rows for each in folds])
    return amount_scores(
        np.concatenate(by_fold)[:, 0], problem.target[rows], problem.weights_of(rows)
    )
