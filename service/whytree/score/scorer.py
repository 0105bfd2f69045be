"""A model made ready to answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whytree.data.applicant_json import ApplicantReader
from whytree.data.names import listed
from whytree.decide import decider_of
from whytree.decide.offers import Changes
from whytree.decide.ranges import Ranges
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.errors import InvalidInput
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK, UNSEEN
from whytree.model.routing import Values
from whytree.score.explanations import Explainer, Explanation, Json, answer_body
from whytree.score.scorecard_answers import ScorecardExplainer
from whytree.score.tree_answers import TreeExplainer

_MOST_QUICK_NODES = 2048


@dataclass(slots=True)
class Scored:
    explanation: Explanation
    recourse: Sequence[Changes]
    warnings: list[str]

    def answer(self, head: Json, inputs: Mapping[str, object]) -> Json:
        return answer_body(head, self.explanation.body, inputs, self.recourse, self.warnings)


class Scorer:
    def __init__(self, model: ModelDocument) -> None:
        self.model, self.decider = model, decider_of(model)
        self.is_quick = False  # it is prepared, and so small that no applicant takes long
        self.names = [feature.name for feature in model.inputs]
        self.reader = ApplicantReader(model.inputs)
        self.record_reader = ApplicantReader(model.inputs, are_stored=True)
        self.explainer: Explainer = (
            ScorecardExplainer(self.decider)
            if isinstance(self.decider, ScorecardDecider)
            else TreeExplainer(self.decider)
        )
        self._ranges = Ranges(model.inputs)
        self._known = frozenset({*model.training.columns, *self.names})
        trained = {feature.name: feature for feature in model.features}
        expects_blanks = [name not in trained or trained[name].blanks for name in self.names]
        self._strange = np.where(expects_blanks, UNSEEN, BLANK)[:, None]

    def prepare(self) -> None:
        self.decider.prepare()
        if isinstance(self.explainer, ScorecardExplainer):
            _ = self.explainer.stored
        self.is_quick = len(self.model.nodes) <= _MOST_QUICK_NODES

    def warnings(self, values: Values) -> dict[int, list[str]]:
        """By applicant, for those who have any."""
        found: dict[int, list[str]] = {}
        far = self._ranges.far_outside(values)
        flagged = far | (values.levels == UNSEEN) | (values.levels == self._strange)
        if not np.count_nonzero(flagged):
            return found
        for place in np.flatnonzero(flagged.any(axis=1)).tolist():
            name, rows = self.names[place], np.flatnonzero(flagged[place])
            texts = {
                BLANK: f"{name} is missing, and training saw no blank there.",
                UNSEEN: f"{name} has a value that training never saw.",
            }
            otherwise = self._ranges.warning(place)
            for row, level in zip(rows.tolist(), values.levels[place, rows].tolist(), strict=True):
                found.setdefault(row, []).append(texts.get(level, otherwise))
        return found

    def score(
        self, applicants: Sequence[Mapping[str, object]], are_stored: bool = False
    ) -> list[Scored | InvalidInput]:
        values, errors = (self.record_reader if are_stored else self.reader).read(applicants)
        outcomes = self.decider.decide(values, with_recourse=True)
        warnings = self.warnings(values)
        results: list[Scored | InvalidInput] = []
        for row, key in enumerate(self.explainer.keys(values, outcomes).tolist()):
            explanation, own = self.explainer.explanation(tuple(key)), warnings.get(row, [])
            if not self._known.issuperset(applicants[row]):
                unknown = sorted(applicants[row].keys() - self._known)
                own.append(
                    "These keys were no column of the training file, and were ignored: "
                    f"{listed(unknown)}."
                )
            if explanation.decision == "declined" and not explanation.reasons:
                own.append(
                    "No stated values would be approved, so none of the applicant's is a reason."
                )
            error = errors.get(row) or explanation.error
            results.append(error or Scored(explanation, outcomes.recourse.get(row, ()), own))
        return results
