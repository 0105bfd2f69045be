"""Whytree in your own process. The service calls the same functions, so both give the same ids.

model = whytree.fit("loans.csv", "defaulted", max_leaves=8)
model.decide({"income": 28000, "housing": "rent"}).decision
"""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from whytree.answers import Answer, Check, ExportFormat, ModelSummary
from whytree.applicants import Applicant, plain_values
from whytree.data.files import Source
from whytree.data.files.containers import unpacked
from whytree.data.frames import as_polars, is_pandas
from whytree.data.options import ApplicantOptions, OutcomeOptions, checked
from whytree.errors import InvalidInput, unreadable_file
from whytree.evaluate.checks import checks_of
from whytree.evaluate.policy_view.view import policy_view
from whytree.evaluate.report import report_of
from whytree.evaluate.summary import summarise
from whytree.export import export
from whytree.export.svg import MOST_LEAVES
from whytree.forks import fork_safe
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions
from whytree.learn.revise.candidates import candidates_at
from whytree.learn.revise.options import Revision
from whytree.learn.revise.revision import revise
from whytree.model.document import ModelDocument
from whytree.model.json_form import dump_model, load_model
from whytree.model.routing import Values
from whytree.model.types import Floats
from whytree.score.answer_tables import answer_frame
from whytree.score.scored_file import ScoredFile
from whytree.score.scorer import Scorer
from whytree.study.comparison import compare_on_table
from whytree.study.document.page import Provenance, document_of
from whytree.study.evaluation import evaluate
from whytree.study.group_rates import group_rates
from whytree.study.options import (
    ComparisonOptions,
    DocumentOptions,
    EvaluationOptions,
    GroupOptions,
)

Table = Any  # a path, the bytes of a file, or a pandas or polars frame
File = str | os.PathLike[str]


class Model:
    """A tree or a scorecard. It never changes, and any number of threads may use it."""

    def __init__(
        self, document: ModelDocument, name: str | None = None, is_loaded: bool = False
    ) -> None:
        self._document, self._scorer = document, Scorer(document)
        self._provenance = Provenance(name, imported=is_loaded)

    @property
    def id(self) -> str:
        return self._document.id

    @cached_property
    def summary(self) -> ModelSummary:
        """Its rules, inputs, metrics and warnings, as the service gives them."""
        return summarise(self._scorer.decider).model_copy(update={"name": self._provenance.name})

    def decide(self, applicant: Applicant) -> Answer:
        """The decision, its path, its reasons and its recourse. Nothing is recorded."""
        features = plain_values(applicant)
        (scored,) = self._scorer.score([features])
        if isinstance(scored, InvalidInput):
            raise scored
        return Answer(**scored.answer({"model": self.id}, features))

    @fork_safe
    def decide_all(self, table: Table, **options: object) -> Any:
        """One row for each applicant. A pandas frame gives one with its index; all else polars."""
        file = ScoredFile(self._scorer, _source(table), checked(ApplicantOptions, options))
        return answer_frame(file, like=table if is_pandas(table) else None)

    @fork_safe
    def estimates(self, table: Table) -> Floats:
        """(rows, labels or 1): the model's shares or amount, before any policy.

        Where a question cannot judge a value, they are those of all the rows that it was asked of.
        """
        file = ScoredFile(self._scorer, _source(table), ApplicantOptions())
        if file.applicants.errors:
            row, error = min(file.applicants.errors.items())
            raise InvalidInput(error.code, f"Row {row + 1}: {error.detail}")
        decider = self._scorer.decider
        pieces = Values.pieces(file.applicants.columns, file.applicants.count)
        return np.concatenate([decider.estimates(decider.router.cells(each)) for each in pieces])

    def report(self) -> dict[str, Any]:
        return _plain(report_of(self._scorer.decider))

    def checks(self) -> list[Check]:
        """What to look at before a release, the gravest first."""
        return checks_of(self._scorer.decider)

    def export(self, format: ExportFormat = "json") -> str:
        return export(self._scorer.decider, format).decode()

    def policy(self) -> dict[str, Any]:
        """The decision alone: short rules with their rows, and the smallest tree found."""
        return _plain(policy_view(self._scorer.decider.router))

    @fork_safe
    def evaluate(self, table: Table, **options: object) -> dict[str, Any]:
        """On a table with known outcomes, exactly as it decides."""
        settled = checked(EvaluationOptions, options)
        return _plain(evaluate(self._scorer.decider, _source(table), settled))

    @fork_safe
    def compare(self, other: Model, table: Table, **options: object) -> dict[str, Any]:
        """Who gets another decision from `other`, and how they turned out."""
        settled = checked(ComparisonOptions, options)
        return _plain(compare_on_table(self._scorer, other._scorer, _source(table), settled))

    @fork_safe
    def group_rates(self, table: Table, group: str, **options: object) -> dict[str, Any]:
        settled = checked(GroupOptions, {"group": group, **options})
        return _plain(group_rates(self._scorer, _source(table), settled))

    @fork_safe
    def candidates(self, node: int, dataset: Table, **options: object) -> dict[str, Any]:
        """Each feature's best question at a node."""
        settled = checked(OutcomeOptions, options)
        return _plain(candidates_at(self._document, node, _source(dataset), settled))

    @fork_safe
    def revise(
        self, *, dataset: Table = None, name: str | None = None, **revision: object
    ) -> Model:
        """A new model with another policy or wording; or, with a `dataset`, an edited one."""
        settled, own = checked(Revision, revision), self._provenance
        revised = revise(self._document, settled, None if dataset is None else _source(dataset))
        return Model(revised, name or own.name, own.imported and not settled.edits)

    @fork_safe
    def document(self, dataset: Table = None, **options: object) -> str:
        """One printable HTML page. Its figures are of `dataset`, or else of its own rows."""
        settled, data = (
            checked(DocumentOptions, options),
            None if dataset is None else _source(dataset),
        )
        return document_of(self._scorer.decider, self._provenance, settled, data)

    def save(self, path: File) -> None:
        Path(path).write_bytes(dump_model(self._document))

    def __reduce__(self) -> tuple[object, tuple[bytes, str | None, bool]]:
        """A pickle carries the JSON, so it outlives a release as a saved model does."""
        own = self._provenance
        return _unpickled, (dump_model(self._document), own.name, own.imported)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        model = self._document
        size = f"{len(model.leaves)} leaves"
        if model.scale:
            size = f"a scorecard of {len(model.asked)} features"
        shape = f"{model.task} on {model.target!r}, {size}"
        return f"<whytree.Model {self.id}: {shape}>"

    def _repr_svg_(self) -> str | None:
        return self.export("svg") if len(self._document.leaves) <= MOST_LEAVES else None


@fork_safe
def fit(
    table: Table,
    target: str,
    *,
    test_file: Table = None,
    name: str | None = None,
    **options: object,
) -> Model:
    """`options` are those of docs/training.md. The table is not changed."""
    settled = checked(TrainingOptions, {"target": target, **options})
    test_table = None if test_file is None else _source(test_file)
    return Model(train(_source(table), settled, test_table), name)


def load(file: File | bytes) -> Model:
    """A model that was saved or exported. All of it is checked, and so is its id."""
    return Model(load_model(_read(file)), is_loaded=True)


def _unpickled(document: bytes, name: str | None, is_loaded: bool) -> Model:
    return Model(load_model(document), name, is_loaded)


def _plain(answer: BaseModel) -> dict[str, Any]:
    return answer.model_dump(mode="json", by_alias=True)


def _source(table: Table) -> Source:
    if isinstance(table, str | bytes | os.PathLike):
        return unpacked(_read(table))
    return as_polars(table)


def _read(file: File | bytes) -> bytes:
    try:
        return file if isinstance(file, bytes) else Path(file).expanduser().read_bytes()
    except OSError as error:
        raise unreadable_file(error) from None
