"""The answers for a whole file: as CSV for the service, and as a frame for the library."""

from typing import Any

import numpy as np
import polars as pl

from whytree.export.spreadsheet import csv_cells
from whytree.model.features import number_text
from whytree.model.types import Ints
from whytree.score.scored_file import Piece, ScoredFile

# Few rows differ in these, so a column is its distinct cells and each row's place among them.
Coded = tuple[pl.Series, Ints]


def column_names(file: ScoredFile, with_ids: bool) -> list[str]:
    references = ["reference"] if file.references is not None else []
    return ["row", *references, *["id"] * with_ids, *file.result_types, "warnings", "error"]


def _results(piece: Piece) -> tuple[pl.DataFrame, Ints]:
    """With a last, empty row for the rows that have an error; and each row's place."""
    which = piece.which.copy()
    which[list(piece.errors)] = len(piece.results)
    return piece.results.vstack(piece.results.clear(1)), which


def _remarks(file: ScoredFile, piece: Piece) -> dict[str, Coded]:
    warnings = {row: " ".join(texts) for row, texts in piece.warnings.items()}
    if piece.start == 0 and file.notes:  # a table has no other place for them
        warnings[0] = " ".join([*piece.warnings.get(0, []), *file.notes])
    errors = {row: error.detail for row, error in piece.errors.items()}
    remarks: dict[str, Coded] = {}
    for name, texts in (("warnings", warnings), ("error", errors)):
        place = np.zeros(len(piece.which), np.intp)
        place[list(texts)] = np.arange(1, len(texts) + 1)
        remarks[name] = pl.Series([None, *texts.values()], dtype=pl.String), place
    return remarks


def csv_rows(file: ScoredFile, piece: Piece, ids: list[str | None] | None) -> pl.DataFrame:
    """Columns of ready CSV text. Where results repeat, one holds all their cells."""
    count = len(piece.which)
    columns = [pl.int_range(piece.start + 1, piece.start + count + 1, eager=True)]
    if file.references is not None:
        columns.append(csv_cells(file.references.slice(piece.start, count)))
    if ids is not None:
        columns.append(pl.Series(ids, dtype=pl.String))
    results, which = _results(piece)
    cells = pl.DataFrame([_csv_column(column) for column in results])
    if len(cells) < count / 2:
        cells = cells.select(pl.concat_str(pl.all(), separator=","))
    columns += [column.gather(which) for column in cells]
    columns += [csv_cells(texts).gather(place) for texts, place in _remarks(file, piece).values()]
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def _csv_column(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float64:
        numbers = column.unique().drop_nulls()
        texts = pl.Series(list(map(number_text, numbers)), dtype=pl.String)
        column = column.replace_strict(numbers, texts, default=None, return_dtype=pl.String)
    return csv_cells(column)


def answer_frame(file: ScoredFile, like: Any = None) -> Any:
    """A polars frame, or a pandas frame with the index of the one that it is `like`."""
    types = {**file.result_types, "warnings": pl.String(), "error": pl.String()}
    cells = {name: pl.Series([], dtype=kind) for name, kind in types.items()}
    places: dict[str, list[Ints]] = {name: [np.zeros(0, np.intp)] for name in cells}
    for piece in file.pieces():
        results, which = _results(piece)
        coded = {column.name: (column, which) for column in results} | _remarks(file, piece)
        for name, (distinct, place) in coded.items():
            places[name].append(place + len(cells[name]))
            cells[name].append(distinct)
    columns: dict[str, Any] = {"row": np.arange(1, file.applicants.count + 1)}
    if file.references is not None:
        columns["reference"] = file.references if like is None else file.references.to_numpy()
    for name, series in cells.items():
        place = np.concatenate(places[name])
        columns[name] = (
            series.gather(place) if like is None else _in_pandas(series, like).take(place)
        )
    return (
        pl.DataFrame(columns) if like is None else type(like)(columns, index=like.index, copy=False)
    )


def _in_pandas(distinct: pl.Series, like: Any) -> Any:
    """pandas looks at each cell to choose a type, so it gets only the distinct ones."""
    column = type(like)({"cells": distinct.to_numpy()})["cells"]
    return (column.astype("Int64") if distinct.dtype == pl.Int64 else column).array
