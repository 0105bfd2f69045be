"""Scoring a file of applicants."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import BinaryIO

import numpy as np
import orjson
import polars as pl

from whytree.errors import InvalidInput
from whytree.formats.spreadsheet import csv_cells, csv_lines
from whytree.ingest.applicant_file import (
    convert_columns,
    read_applicant_table,
    required_column,
)
from whytree.ingest.names import listed
from whytree.ingest.references import read_references, reference_names
from whytree.ingest.results import Applicants
from whytree.ingest.table import Table
from whytree.parallel import THREADS, map_threads
from whytree.storage.clock import new_id_prefix, numbered_id
from whytree.storage.models import retired_model
from whytree.tree.features import AMOUNT, BLANK, Column, Feature, number_text
from whytree.tree.routing import Values
from whytree.tree.types import Bools, Ints
from whytree.workflows.catalog import Catalog
from whytree.workflows.deciding import key_reused
from whytree.workflows.options import BatchOptions, ScoringOptions
from whytree.workflows.records import reason_cells
from whytree.workflows.scoring import Explanation, Scorer

_PIECE_ROWS = 1 << 16
_ROWS_A_COMMIT = 4096  # short commits let single decisions in between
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
        self, scorer: Scorer, data: bytes, options: ScoringOptions, texts: tuple[str, ...] = ()
    ) -> None:
        self.scorer = scorer
        model, given = scorer.model, options.reference_column
        texts = (*reference_names(model.training, given), *texts)
        self.table: Table = read_applicant_table(data, options, model.inputs, texts)
        self.applicants: Applicants = convert_columns(self.table, model.inputs)
        self.references = read_references(self.table, model.training, given)
        if self.references is not None:
            too_long = InvalidInput(
                "invalid_value", f"`reference` is over {_MAX_REFERENCE:,} characters."
            )
            rows = (self.references.str.len_bytes() > _MAX_REFERENCE).arg_true()
            self.applicants.errors.update(dict.fromkeys(rows, too_long))
        self._error_rows = np.array(sorted(self.applicants.errors), np.intp)

    @property
    def notes(self) -> list[str]:
        """What reading skipped or guessed."""
        skipped = [f"Skipped: {listed(self.table.skipped, 5)}."] if self.table.skipped else []
        return [f"In this file: {' '.join([*self.table.notes, *skipped])}"] * bool(self.table.notes)

    def pieces(self) -> Iterator[Piece]:
        starts = range(0, self.applicants.count, _PIECE_ROWS)
        for first in range(0, len(starts), THREADS):
            yield from map_threads(self._piece, starts[first : first + THREADS])

    def _piece(self, start: int) -> Piece:
        scorer, stop = self.scorer, min(start + _PIECE_ROWS, self.applicants.count)
        values = Values.of(
            [column.take(slice(start, stop)) for column in self.applicants.columns], stop - start
        )
        keys = scorer.keys(values, scorer.decider.decide(values))
        examples, which = _distinct_rows(keys)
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


class Batch:
    """Record ids are a prefix and the row's number, so a second run of a batch adds no record."""

    def __init__(
        self, catalog: Catalog, options: BatchOptions, caller: str, id_prefix: str | None = None
    ) -> None:
        self.catalog, self.options, self.caller = catalog, options, caller
        self.id_prefix = id_prefix or new_id_prefix()

    def run(
        self,
        data: bytes,
        out: BinaryIO,
        key: str | None,
        model_id: str,
        progress: Callable[[str, float], None],
    ) -> str:
        """Writes the CSV, and gives the id of the model that decided."""
        store, record = self.catalog.store, self.options.record
        if record and key:
            request = hashlib.sha256(
                self.options.fingerprint() + hashlib.sha256(data).digest()
            ).hexdigest()
            first = store.decisions.batch(self.caller, key)
            if first is None:
                # A file that cannot be read must not use the key up.
                ScoredFile(self.catalog.load(model_id), data, self.options)
                self._refuse_retired(model_id)
                first = store.decisions.claim_batch(
                    self.caller, key, request, self.id_prefix, model_id
                )
            if first.request_hash != request:
                raise key_reused()
            self.id_prefix, model_id = first.id_prefix, first.model
        elif record:
            self._refuse_retired(model_id)
        progress("reading", 0.0)
        file = ScoredFile(self.catalog.load(model_id), data, self.options)
        results = _result_cells(file.scorer, [])
        names = [
            "row",
            *["reference"] * (file.references is not None),
            *["id"] * record,
            *results,
            "warnings",
            "error",
        ]
        out.write(",".join(names).encode() + b"\n")
        for piece in file.pieces():
            progress("scoring", piece.start / file.applicants.count)
            ids = self._record(file, piece) if record else None
            _csv(file, piece, ids, len(results)).write_csv(
                out, include_header=False, quote_style="never"
            )
        return model_id

    def _refuse_retired(self, model_id: str) -> None:
        if self.catalog.resolve(model_id)[1]:
            raise retired_model(model_id)

    def _record(self, file: ScoredFile, piece: Piece) -> list[str | None]:
        count, model = len(piece.which), file.scorer.model
        part = slice(piece.start, piece.start + count)
        ids: list[str | None] = [
            numbered_id(self.id_prefix, row) for row in range(part.start, part.stop)
        ]
        warnings: list[str | None] = [None] * count
        for row, texts in piece.warnings.items():
            warnings[row] = orjson.dumps(texts).decode()
        shared = np.array([(each.decision, each.stored[0]) for each in piece.explanations], object)[
            piece.which
        ]
        rows = zip(
            ids,
            repeat(model.id),
            repeat(None if self.options.model == model.id else self.options.model),
            repeat(self.caller),
            repeat(None) if file.references is None else file.references[part].to_list(),
            *shared.T.tolist(),
            _inputs_json(file, part),
            repeat(None),
            warnings,
            repeat(None),
            repeat(None),
            strict=False,
        )
        kept = [row for at, row in enumerate(rows) if at not in piece.errors]
        explanations = dict(each.stored for each in piece.explanations if not each.error)
        for start in range(0, len(kept), _ROWS_A_COMMIT):
            self.catalog.store.decisions.add(
                kept[start : start + _ROWS_A_COMMIT], {} if start else explanations
            )
        for row in piece.errors:
            ids[row] = None
        return ids


def _result_cells(scorer: Scorer, explanations: list[Explanation]) -> dict[str, list[str | None]]:
    def text(value: str | float | None) -> str | None:
        return value if value is None or isinstance(value, str) else number_text(value)

    outcomes = [text(each.ending.outcome) for each in explanations]
    path: dict[str, list[str | None]] = {
        "leaf": [text(each.ending.leaf) for each in explanations],
        "reason": [each.ending.line for each in explanations],
    }
    if scorer.model.policy is None:
        return {"prediction": outcomes, **path}
    reasons = [reason_cells([(r.text, r.code) for r in each.reasons]) for each in explanations]
    by_column = {name: [each[name] for each in reasons] for name in reason_cells([])}
    return {
        "decision": outcomes,
        "risk": [text(each.risk) for each in explanations],
        **path,
        **by_column,
    }


def _csv(
    file: ScoredFile, piece: Piece, ids: list[str | None] | None, result_columns: int
) -> pl.DataFrame:
    """Columns of ready CSV text; one of them holds all the cells of the result."""
    count = len(piece.which)
    columns = [pl.int_range(piece.start + 1, piece.start + count + 1, eager=True)]
    if file.references is not None:
        columns.append(csv_cells(file.references.slice(piece.start, count)))
    if ids is not None:
        columns.append(pl.Series(ids, dtype=pl.String))
    lines = csv_lines(_result_cells(file.scorer, piece.explanations))
    which = piece.which.copy()
    which[list(piece.errors)] = len(lines)
    columns.append(lines.append(pl.Series(["," * (result_columns - 1)])).gather(which))
    warnings = {row: " ".join(texts) for row, texts in piece.warnings.items()}
    if piece.start == 0 and file.notes:  # CSV has no other place for them
        warnings[0] = " ".join([*piece.warnings.get(0, []), *file.notes])
    for texts in (warnings, {row: error.detail for row, error in piece.errors.items()}):
        place = np.zeros(count, np.intp)
        place[list(texts)] = np.arange(1, len(texts) + 1)
        columns.append(csv_cells(pl.Series(["", *texts.values()])).gather(place))
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def _inputs_json(file: ScoredFile, part: slice) -> list[str]:
    pairs = zip(file.scorer.model.inputs, file.applicants.columns, strict=True)
    values = {
        str(place): orjson.dumps(feature.name).decode()
        + ":"
        + _json_values(feature, column.take(part), required_column(file.table, feature.name)[part])
        for place, (feature, column) in enumerate(pairs)
    }
    if not values:
        return ["{}"] * (part.stop - part.start)
    return (
        pl.DataFrame(values)
        .select("{" + pl.concat_str(pl.all(), separator=",") + "}")
        .to_series()
        .to_list()
    )


def _json_values(feature: Feature, column: Column, cells: pl.Series) -> pl.Series:
    """Amounts as numbers, so that they mean the same without their file; the rest as written."""
    levels = np.full(len(cells), AMOUNT) if column.levels is None else column.levels
    as_written = levels != AMOUNT
    values = pl.Series([None] * len(cells), dtype=pl.String)
    if column.amounts is not None:
        values = pl.Series(column.amounts).cast(pl.String).str.strip_suffix(".0")
        if feature.bands and cells.dtype == pl.String:
            as_written |= (
                cells.str.strip_chars()
                .is_in([band.text for band in feature.bands])
                .fill_null(False)
                .to_numpy()
            )
    if len(rows := np.flatnonzero(as_written)):
        written = cells.gather(rows)
        distinct = written.unique()
        encoded = [orjson.dumps(cell).decode() for cell in distinct]
        values.scatter(rows, written.replace_strict(distinct, encoded, return_dtype=pl.String))
        values.scatter(np.flatnonzero(levels == BLANK), "null")
    return values


def _distinct_rows(keys: Ints) -> tuple[Ints, Ints]:
    """One example of each distinct row, and each row's place among the examples."""
    packed, size = np.zeros(len(keys), np.int64), 1
    for column in keys.T:
        span = int(column.max()) + 2
        if size * span >= 1 << 62:
            packed, size = np.unique(packed, return_inverse=True)[1], len(keys)
        packed, size = packed * span + (column + 1), size * span
    distinct, which = np.unique(packed, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[which] = np.arange(len(keys))
    return examples, which
