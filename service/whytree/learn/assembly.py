"""From a fit to a model, and what that model makes of its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whytree.data.results import TrainingData
from whytree.decide import decider_of
from whytree.decide.segments import Segments, Walks
from whytree.decide.tree.safe_boxes import TooTangled
from whytree.evaluate.decision_counts import decision_counts
from whytree.learn.cutoff import default_cutoff, goal_of
from whytree.learn.flatten import flatten
from whytree.learn.options import TrainingOptions
from whytree.learn.orders import as_read
from whytree.learn.problem import Fit, Problem
from whytree.learn.revise.policy import checked_policy, checked_wording
from whytree.learn.scorecard.fit import CardFit
from whytree.model.document import ModelDocument
from whytree.model.policy import Policy
from whytree.model.routing import PIECE_ROWS, Values
from whytree.model.training import DecisionCounts, Scores, Training
from whytree.model.types import Floats, Ints

_ROWS_TO_JUDGE_REASONS = 5000
AnyFit = Fit | CardFit


@dataclass(frozen=True)
class ModelBuilder:
    problem: Problem
    training: TrainingData  # its rows are in `problem`
    options: TrainingOptions
    chosen_cutoff: float | None  # None for the default, or until a goal's is known

    @property
    def refers_unstated(self) -> bool:
        return self.problem.is_decision and self.problem.settings.method != "cart"

    def cutoff(self, fit: AnyFit) -> float:
        if self.chosen_cutoff is not None:
            return self.chosen_cutoff
        stops, counts = fit.reached
        adverse_share = counts[:, 1].sum() / counts.sum()
        return default_cutoff(fit.estimate[stops, 1], counts.sum(axis=1), adverse_share)

    def policy(self, fit: AnyFit, refer_from: float | None) -> Policy | None:
        if not self.problem.is_decision:
            return None
        features = {feature.name: feature for feature in self.problem.features}
        columns = self.training.column_options
        return checked_policy(
            cutoff=self.cutoff(fit),
            cutoff_is_default=self.chosen_cutoff is None,
            cutoff_goal=goal_of(self.options, self.options.cutoff),
            refer_from=refer_from,
            wording=checked_wording({n: columns[n] for n in columns if n in features}, features),
            refers_unstated=self.refers_unstated,
        )

    def draft(self, fit: AnyFit, refer_from: float | None = None) -> ModelDocument:
        """Enough of a model to decide with. It has no figures yet, and is not checked."""
        problem, training = self.problem, self.training
        if isinstance(fit, CardFit):
            nodes, scale, by_score = fit.scorecard.nodes, problem.scale, fit.scorecard.by_score
        else:
            nodes = flatten(fit, problem.data, problem.features, bool(training.labels))
            scale, by_score = None, ()
        return ModelDocument.model_construct(
            format_version=2 if scale else 1,
            task=training.task,
            target=training.target.name,
            labels=training.labels,
            features=tuple(problem.features),
            nodes=nodes,
            scale=scale,
            policy=self.policy(fit, refer_from),
            training=Training(
                settings=problem.settings,
                columns=(),
                train=Scores(rows=0, weight=0),
                by_score=by_score,
            ),
        )

    def _pieces(self, model: ModelDocument, rows: Ints) -> Iterator[Values]:
        place = {feature.name: place for place, feature in enumerate(model.features)}
        for start in range(0, len(rows), PIECE_ROWS):
            part = rows[start : start + PIECE_ROWS]
            columns = [
                as_read(feature, self.problem.data.column(place[feature.name], part))
                for feature in model.inputs
            ]
            yield Values.of(columns, len(part))

    def worst_risks(self, model: ModelDocument, rows: Ints) -> Floats | None:
        """None where no approval can be referred for an unstated value."""
        if not model.guarded_codes:
            return None
        return Walks.of(decider_of(model), self._pieces(model, rows)).worst_risk

    def segments(self, model: ModelDocument) -> Segments:
        """Of all the training rows."""
        if not model.guarded_codes:
            return Segments.before_rules(model)
        problem = self.problem
        walks = Walks.of(decider_of(model), self._pieces(model, np.arange(problem.data.rows)))
        return Segments.of_rows(model, walks, problem.target, problem.weights)

    def share_of_long_declines(self, fit: AnyFit, rows: Ints) -> float:
        if not self.problem.is_decision:
            return 0.0
        try:
            counts = self.decision_counts(self.draft(fit), rows[:_ROWS_TO_JUDGE_REASONS])
        except TooTangled:
            return np.inf
        return counts.long_declines / max(counts.declined, 1)

    def decision_counts(self, model: ModelDocument, rows: Ints) -> DecisionCounts:
        return decision_counts(decider_of(model), self._pieces(model, rows))
