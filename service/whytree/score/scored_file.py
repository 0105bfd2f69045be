"""A file of applicants, scored a piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from whytree.data.applicant_file import convert_columns, read_applicant_table
from whytree.data.files import Source
from whytree.data.names import listed
from whytree.data.options import ApplicantOptions
from whytree.data.references import read_references, reference_names
from whytree.data.results import Applicants
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.routing import PIECE_ROWS, Values
from whytree.model.types import Ints
from whytree.parallel import THREADS, map_threads
from whytree.score.explanations import Explainer, Explanation
from whytree.score.scorer import Scorer

_MAX_REFERENCE = 1000


@dataclass(frozen=True)
class Piece:
    """Scored rows. Row `start + i` is explained by `keys[which[i]]`."""

    start: int
    explainer: Explainer
    keys: Ints
    results: pl.DataFrame  # by key
    which: Ints
    warnings: dict[int, list[str]]
    errors: dict[int, InvalidInput]

    @property
    def explanations(self) -> list[Explanation]:
        return [self.explainer.explanation(tuple(key)) for key in self.keys.tolist()]


class ScoredFile:
    def __init__(
        self, scorer: Scorer, data: Source, options: ApplicantOptions, texts: tuple[str, ...] = ()
    ) -> None:
        self.scorer = scorer
        model, given = scorer.model, options.reference_column
        texts = (*reference_names(model.training, given), *texts)
        self.table: Table = read_applicant_table(data, options, model.inputs, texts)
        self.applicants: Applicants = convert_columns(self.table, model.inputs)
        self.references = read_references(self.table, model.training, given)
        if self.references is not None:
            unfit = InvalidInput(
                "invalid_value", f"`reference` is over {_MAX_REFERENCE:,} bytes, or holds a NUL."
            )
            text = self.references.str
            rows = (
                (text.len_bytes() > _MAX_REFERENCE) | text.contains("\0", literal=True)
            ).arg_true()
            self.applicants.errors.update(dict.fromkeys(rows, unfit))
        self._error_rows = np.array(sorted(self.applicants.errors), np.intp)

    @property
    def notes(self) -> list[str]:
        """What reading skipped or guessed."""
        if not self.table.notes:
            return []
        skipped = f" Skipped: {listed(self.table.skipped, 5)}." if self.table.skipped else ""
        return [f"In this file: {' '.join(self.table.notes)}{skipped}"]

    @property
    def result_types(self) -> pl.Schema:
        return self._piece(self.applicants.count).results.schema

    def pieces(self) -> Iterator[Piece]:
        starts = range(0, self.applicants.count, PIECE_ROWS)
        for first in range(0, len(starts), THREADS):
            yield from map_threads(self._piece, starts[first : first + THREADS])

    def _piece(self, start: int) -> Piece:
        scorer, stop = self.scorer, min(start + PIECE_ROWS, self.applicants.count)
        values = Values.of(
            [column.take(slice(start, stop)) for column in self.applicants.columns], stop - start
        )
        explainer, outcomes = scorer.explainer, scorer.decider.decide(values)
        keys, which = explainer.distinct(explainer.keys(values, outcomes))
        errors = {}
        if not scorer.model.policy:  # a decision model refers those whom another task refuses
            for row in np.flatnonzero(~scorer.model.stops.is_scored[outcomes.stop]).tolist():
                if error := explainer.explanation(tuple(keys[which[row]].tolist())).error:
                    errors[row] = error
        unreadable = self._error_rows[slice(*self._error_rows.searchsorted([start, stop]))]
        errors |= {row - start: self.applicants.errors[row] for row in unreadable.tolist()}
        warnings = {
            row: texts for row, texts in scorer.warnings(values).items() if row not in errors
        }
        return Piece(start, explainer, keys, explainer.results(keys), which, warnings, errors)
