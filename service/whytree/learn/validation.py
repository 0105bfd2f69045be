"""Fitting a tree, and judging the whole procedure on rows that it did not see."""

from collections.abc import Callable
from typing import Any

import numpy as np

from whytree.data.results import LabelledRows
from whytree.decide.decider import Decider
from whytree.evaluate.folds import stratified_folds
from whytree.evaluate.metrics import Tally, amount_scores, metrics_of
from whytree.learn.assembly import PIECE_ROWS, ModelMaker
from whytree.learn.cart import fit_cart
from whytree.learn.curves import size_curves
from whytree.learn.distill.auto import fit_auto
from whytree.learn.distill.baselines import rival_predictions
from whytree.learn.distill.teaching import Lesson
from whytree.learn.problem import Fit
from whytree.model.document import Model
from whytree.model.routing import Values
from whytree.model.training import Rival, Scores
from whytree.model.types import Floats, Ints


class Trial:
    """`fit` is the tree on every row; each fold repeats the whole method without its own rows."""

    def __init__(self, maker: ModelMaker, progress: Callable[[str, float], None]) -> None:
        self.maker, self.problem = maker, (problem := maker.problem)
        folds, everything = problem.settings.folds, np.arange(problem.data.rows)
        fold = stratified_folds(problem.target, folds) if folds else everything
        self.held_out = [np.flatnonzero(fold == each) for each in range(folds)]
        self.learned_from = [np.flatnonzero(fold != each) for each in range(folds)]
        self._rivals: list[dict[str, Floats]] = []
        progress("fitting", 0.1)
        if problem.settings.method == "cart":
            self.fit, *self.fold_fits = fit_cart(
                problem, [everything, *self.learned_from], progress
            )
        else:
            self.fit, self.fold_fits = self._auto(Lesson(problem, everything, everything[:0])), []
            for turn, rows in enumerate(zip(self.learned_from, self.held_out, strict=True), 1):
                progress("validating", 0.1 + 0.85 * turn / (folds + 1))
                lesson = Lesson(problem, *rows)
                self.fold_fits.append(self._auto(lesson))
                self._rivals.append(rival_predictions(lesson))
                del lesson  # before the next one is built
        pairs = zip(self.fold_fits, self.held_out, strict=True)
        self._leaves = [fit.tree.leaves(problem.data, rows) for fit, rows in pairs]

    def _auto(self, lesson: Lesson) -> Fit:
        return fit_auto(lesson, lambda fit: self.maker.share_of_long_declines(fit, lesson.rows))

    def figures(self) -> dict[str, Any]:
        """The fields of `Training` that say how good the tree is."""
        folds = [
            (fit.unpruned, rows) for fit, rows in zip(self.fold_fits, self.held_out, strict=True)
        ]
        by_depth, by_alpha = size_curves(self.problem, self.fit.unpruned, folds)
        figures = {"train": self._train_scores(), "by_depth": by_depth, "by_alpha": by_alpha}
        if not folds:
            return figures
        validation = self._validation_scores()
        rivals = self._rival_figures(validation) if self._rivals else ()
        return figures | {
            "validation": validation,
            "rivals": rivals,
            "agreement": self._agreement(),
        }

    def _decided(self, tally: Tally, fit: Fit, is_fold: bool = False) -> Tally:
        if not self.problem.is_decision:
            return tally
        return tally.under(self.maker.cutoff(fit), is_fold and self.maker.options.cutoff is None)

    def _predicted(self, fit: Fit) -> Ints:
        """Each node's label."""
        return self._decided(Tally.of_counts(fit.estimate, fit.tree.counts), fit).predicted

    def _tally(self, fit: Fit, leaf: Ints, rows: Ints) -> Tally:
        target, weights = self.problem.target[rows], self.problem.weights_of(rows)
        return Tally.by_group(
            fit.estimate, leaf, target, weights, self.maker.worst_risks(fit, rows)
        )

    def _train_scores(self) -> Scores:
        fit, tree, rows = self.fit, self.fit.tree, self.problem.data.rows
        leaf = ~tree.is_split
        if self.problem.labels:
            tally = Tally.of_counts(fit.estimate[leaf], tree.counts[leaf])
            if self.maker.refers_unstated:  # the leaves' counts do not show who is referred
                everything = np.arange(rows)
                tally = self._tally(fit, tree.leaves(self.problem.data, everything), everything)
            return self._decided(tally, fit).scores(rows)
        error = tree.weight * (tree.impurity + (tree.value - fit.estimate)[:, 0] ** 2)
        spread = tree.weight[0] * tree.impurity[0]
        return Scores(
            rows=rows, weight=tree.weight[0], squared_error=error[leaf].sum(), squared_spread=spread
        )

    def _validation_scores(self) -> Scores:
        problem, folds = (
            self.problem,
            list(zip(self.fold_fits, self._leaves, self.held_out, strict=True)),
        )
        if not problem.labels:
            return self._amount_scores([fit.estimate[leaf] for fit, leaf, _ in folds])
        tallies = [
            self._decided(self._tally(fit, leaf, rows), fit, is_fold=True)
            for fit, leaf, rows in folds
        ]
        return Tally.joined(tallies).scores(problem.data.rows)

    def _amount_scores(self, by_fold: list[Floats]) -> Scores:
        rows = np.concatenate(self.held_out)
        return amount_scores(
            np.concatenate(by_fold)[:, 0], self.problem.target[rows], self.problem.weights_of(rows)
        )

    def _rival_figures(self, validation: Scores) -> tuple[Rival, ...]:
        problem, rows = self.problem, np.concatenate(self.held_out)
        figures = {"tree": metrics_of(validation, problem.labels)}
        for name in self._rivals[0]:
            by_fold = [each[name] for each in self._rivals]
            if problem.labels:
                shares = np.concatenate(by_fold)
                truth = np.arange(len(rows)), problem.target[rows], problem.weights_of(rows)
                figures[name] = Tally.by_group(shares, *truth).metrics()
            else:
                figures[name] = metrics_of(self._amount_scores(by_fold), 0)
        # The rest depend on a cut-off, which the rivals do not have.
        fair = ("auc", "ks", "log_loss", "brier", "mse", "r2")
        return tuple(
            Rival.model_validate(
                {"name": name, "metrics": {key: each[key] for key in fair if key in each}}
            )
            for name, each in figures.items()
        )

    def _agreement(self) -> float | None:
        if not self.problem.labels:
            return None
        own, same = self._predicted(self.fit), 0
        for fit, leaf, rows in zip(self.fold_fits, self._leaves, self.held_out, strict=True):
            same += int(
                np.count_nonzero(
                    self._predicted(fit)[leaf] == own[self.fit.tree.leaves(self.problem.data, rows)]
                )
            )
        return same / self.problem.data.rows


def test_scores(model: Model, rows: LabelledRows) -> Scores:
    """Test rows go through the finished model, just as applicants will."""
    decider, size = Decider(model), len(rows.target)
    by_name = dict(zip((feature.name for feature in model.features), rows.columns, strict=True))
    walks = []
    for start in range(0, size, PIECE_ROWS):
        part = slice(start, min(start + PIECE_ROWS, size))
        columns = [by_name[feature.name].take(part) for feature in model.inputs]
        walks.append(decider.walk(Values.of(columns, part.stop - start)))
    node, worst_risks = map(np.concatenate, zip(*walks, strict=True))
    scored = np.flatnonzero(decider.is_leaf[node])
    node, target, unscored = node[scored], rows.target[scored], size - len(scored)
    weights = np.ones(len(scored)) if rows.weights is None else rows.weights[scored]
    values = np.array([each.value for each in model.nodes])
    if not model.labels:
        return amount_scores(values[node, 0], target, weights, unscored)
    tally = Tally.by_group(values, node, target, weights, worst_risks[scored])
    if model.policy:
        tally = tally.under(model.policy.cutoff)
    return tally.scores(len(scored), unscored)
