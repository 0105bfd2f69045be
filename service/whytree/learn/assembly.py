"""From a grown tree to a model, and what that model makes of its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whytree.data.results import TrainingData
from whytree.decide.decider import Decider
from whytree.decide.reasons import KINDS, NO_REASON
from whytree.decide.safe_boxes import TooTangled
from whytree.learn.cutoff import default_cutoff
from whytree.learn.flatten import flatten
from whytree.learn.options import TrainingOptions
from whytree.learn.orders import as_read
from whytree.learn.problem import Fit, Problem
from whytree.learn.revisions import checked_policy, checked_wording
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK
from whytree.model.policy import MOST_REASONS, Policy
from whytree.model.routing import PIECE_ROWS, Values
from whytree.model.training import DecisionCounts, Scores, Training
from whytree.model.types import Floats, Ints

_ROWS_TO_JUDGE_REASONS = 5000


@dataclass(frozen=True)
class ModelBuilder:
    problem: Problem
    training: TrainingData  # its rows are in `problem`
    options: TrainingOptions

    @property
    def refers_unstated(self) -> bool:
        return self.problem.is_decision and self.problem.settings.method == "auto"

    def cutoff(self, fit: Fit) -> float:
        if self.options.cutoff is not None:
            return self.options.cutoff
        tree, leaves = fit.tree, ~fit.tree.is_split
        return default_cutoff(fit.estimate[leaves, 1], tree.weight[leaves], tree.value[0, 1])

    def policy(self, fit: Fit, refer_from: float | None) -> Policy | None:
        if not self.problem.is_decision:
            return None
        features = {feature.name: feature for feature in self.problem.features}
        columns = self.training.column_options
        return checked_policy(
            cutoff=self.cutoff(fit),
            cutoff_is_default=self.options.cutoff is None,
            refer_from=refer_from,
            wording=checked_wording({n: columns[n] for n in columns if n in features}, features),
            refers_unstated=self.refers_unstated,
        )

    def draft(self, fit: Fit, refer_from: float | None = None) -> ModelDocument:
        """Enough of a model to decide with. It has no figures yet, and is not checked."""
        problem, training = self.problem, self.training
        return ModelDocument.model_construct(
            format_version=1,
            task=training.task,
            target=training.target.name,
            labels=training.labels,
            features=tuple(problem.features),
            nodes=flatten(fit, problem.data, problem.features, bool(training.labels)),
            policy=self.policy(fit, refer_from),
            training=Training(
                settings=problem.settings, columns=(), train=Scores(rows=0, weight=0)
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
        decider = Decider(model)
        if decider.worst_cases is None:
            return None
        pieces = self._pieces(decider.model, rows)
        return np.concatenate([decider.walk(values)[1] for values in pieces])

    def share_of_long_declines(self, fit: Fit, rows: Ints) -> float:
        if not self.problem.is_decision:
            return 0.0
        try:
            counts = self.decision_counts(self.draft(fit), rows[:_ROWS_TO_JUDGE_REASONS])
        except TooTangled:
            return np.inf
        return counts.long_declines / max(counts.declined, 1)

    def decision_counts(self, model: ModelDocument, rows: Ints) -> DecisionCounts:
        decider = Decider(model)
        router = decider.router
        declined = long_declines = 0
        by_cell = np.zeros(len(router.cell_feature), np.intp)
        for values in self._pieces(model, rows):
            outcomes = decider.decide(values)
            lengths = decider.reasons_of_declines(outcomes)
            declined += len(lengths)
            long_declines += int(np.count_nonzero(lengths > MOST_REASONS))
            named = outcomes.reasons[outcomes.ending >= decider.endings.first_referral]
            by_cell += np.bincount(named[named != NO_REASON] // KINDS, minlength=len(by_cell))
        blanks, special_values = {}, {}
        for name in model.guarded_codes:
            place = router.place[name]
            (blanks[name],) = by_cell[router.level_cells_of(place, [BLANK])].tolist()
            special_values[name] = int(by_cell[router.cell_feature == place].sum()) - blanks[name]
        return DecisionCounts(
            rows=len(rows),
            declined=declined,
            long_declines=long_declines,
            referred_for_blanks=blanks,
            referred_for_special_values=special_values,
        )
