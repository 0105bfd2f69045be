"""The answers for a whole file: as CSV for the service, and as a frame for the library."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from whytree.export.spreadsheet import csv_cells, csv_lines
from whytree.model.features import number_text
from whytree.model.types import Ints
from whytree.score.scored_file import Piece, ScoredFile
from whytree.score.scorer import Explanation

Cell = str | float | None
# Few rows differ in these, so a column is its distinct cells and each row's place among them.
Coded = tuple[list[Any], Ints]


def column_names(file: ScoredFile, with_ids: bool) -> list[str]:
    references = ["reference"] if file.references is not None else []
    return ["row", *references, *["id"] * with_ids, *_results(file, []), "warnings", "error"]


def reason_cells(reasons: Sequence[tuple[str, str | None]]) -> dict[str, str | None]:
    """Texts and codes in matching order."""
    codes = [code or "" for _, code in reasons]
    return {
        "principal_reasons": " | ".join(text for text, _ in reasons) or None,
        "reason_codes": " | ".join(codes) if any(codes) else None,
    }


def _results(file: ScoredFile, explanations: list[Explanation]) -> dict[str, list[Cell]]:
    """One cell for each explanation, and a last, empty one for the rows with an error."""
    outcomes = [each.ending.outcome for each in explanations]
    path = {
        "leaf": [each.ending.leaf for each in explanations],
        "reason": [each.ending.line for each in explanations],
    }
    columns: dict[str, Any] = {"prediction": outcomes, **path}
    if file.scorer.model.policy:
        columns = {"decision": outcomes, "risk": [each.risk for each in explanations], **path}
        reasons = [reason_cells([(r.text, r.code) for r in each.reasons]) for each in explanations]
        columns |= {name: [each[name] for each in reasons] for name in reason_cells([])}
    return {name: [*cells, None] for name, cells in columns.items()}


def _result_of_each_row(piece: Piece) -> Ints:
    which = piece.which.copy()
    which[list(piece.errors)] = len(piece.explanations)
    return which


def _remarks(file: ScoredFile, piece: Piece) -> dict[str, Coded]:
    warnings = {row: " ".join(texts) for row, texts in piece.warnings.items()}
    if piece.start == 0 and file.notes:  # a table has no other place for them
        warnings[0] = " ".join([*piece.warnings.get(0, []), *file.notes])
    errors = {row: error.detail for row, error in piece.errors.items()}
    remarks: dict[str, Coded] = {}
    for name, texts in (("warnings", warnings), ("error", errors)):
        place = np.zeros(len(piece.which), np.intp)
        place[list(texts)] = np.arange(1, len(texts) + 1)
        remarks[name] = [None, *texts.values()], place
    return remarks


def csv_rows(file: ScoredFile, piece: Piece, ids: list[str | None] | None) -> pl.DataFrame:
    """Columns of ready CSV text; one of them holds all the cells of the result."""
    count = len(piece.which)
    columns = [pl.int_range(piece.start + 1, piece.start + count + 1, eager=True)]
    if file.references is not None:
        columns.append(csv_cells(file.references.slice(piece.start, count)))
    if ids is not None:
        columns.append(pl.Series(ids, dtype=pl.String))
    results = {
        name: [
            each if each is None or isinstance(each, str) else number_text(each) for each in cells
        ]
        for name, cells in _results(file, piece.explanations).items()
    }
    columns.append(csv_lines(results).gather(_result_of_each_row(piece)))
    for texts, place in _remarks(file, piece).values():
        columns.append(csv_cells(pl.Series(texts, dtype=pl.String)).gather(place))
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def answer_frame(file: ScoredFile, like: Any = None) -> Any:
    """A polars frame, or a pandas frame with the index of the one that it is `like`."""
    types = {"risk": pl.Float64, "leaf": pl.Int64}
    if not file.scorer.model.labels:
        types["prediction"] = pl.Float64
    cells: dict[str, list[Cell]] = {name: [] for name in (*_results(file, []), "warnings", "error")}
    places: dict[str, list[Ints]] = {name: [np.zeros(0, np.intp)] for name in cells}
    for piece in file.pieces():
        which = _result_of_each_row(piece)
        results = {name: (each, which) for name, each in _results(file, piece.explanations).items()}
        for name, (distinct, place) in (results | _remarks(file, piece)).items():
            places[name].append(place + len(cells[name]))
            cells[name] += distinct
    columns: dict[str, Any] = {"row": np.arange(1, file.applicants.count + 1)}
    if file.references is not None:
        columns["reference"] = file.references if like is None else file.references.to_numpy()
    for name, distinct in cells.items():
        series = pl.Series(distinct, dtype=types.get(name, pl.String))
        place = np.concatenate(places[name])
        columns[name] = series.gather(place) if like is None else series.to_numpy().take(place)
    if like is None:
        return pl.DataFrame(columns)
    return type(like)(columns, index=like.index).astype({"leaf": "Int64"})
