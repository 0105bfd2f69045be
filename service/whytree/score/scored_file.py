"""A file of applicants, scored a piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whytree.data.applicant_file import convert_columns, read_applicant_table
from whytree.data.files import Source
from whytree.data.names import listed
from whytree.data.options import ApplicantOptions
from whytree.data.references import read_references, reference_names
from whytree.data.results import Applicants
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.arrays import distinct_rows
from whytree.model.routing import PIECE_ROWS, Values
from whytree.model.types import Bools, Ints
from whytree.parallel import THREADS, map_threads
from whytree.score.scorer import Explanation, Scorer

_MAX_REFERENCE = 1000


@dataclass(frozen=True)
class Piece:
    """Scored rows. Row `start + i` has the explanation `explanations[which[i]]`."""

    start: int
    explanations: list[Explanation]
    which: Ints
    warnings: dict[int, list[str]]
    errors: dict[int, InvalidInput]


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

    def pieces(self) -> Iterator[Piece]:
        starts = range(0, self.applicants.count, PIECE_ROWS)
        for first in range(0, len(starts), THREADS):
            yield from map_threads(self._piece, starts[first : first + THREADS])

    def _piece(self, start: int) -> Piece:
        scorer, stop = self.scorer, min(start + PIECE_ROWS, self.applicants.count)
        values = Values.of(
            [column.take(slice(start, stop)) for column in self.applicants.columns], stop - start
        )
        keys = scorer.keys(values, scorer.decider.decide(values))
        examples, which = distinct_rows(keys)
        explanations = [scorer.explanation(tuple(key)) for key in keys[examples].tolist()]
        refused: Bools = np.array([each.error is not None for each in explanations])[which]
        errors = {
            row: error
            for row in np.flatnonzero(refused).tolist()
            if (error := explanations[which[row]].error)
        }
        unreadable = self._error_rows[slice(*self._error_rows.searchsorted([start, stop]))]
        errors |= {row - start: self.applicants.errors[row] for row in unreadable.tolist()}
        warnings = {
            row: texts for row, texts in scorer.warnings(values).items() if row not in errors
        }
        return Piece(start, explanations, which, warnings, errors)
