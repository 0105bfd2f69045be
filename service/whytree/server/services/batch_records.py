"""The records of a batch."""

from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np
import orjson
import polars as pl

from whytree.data.applicant_file import (
    required_column,
)
from whytree.model.features import AMOUNT, BLANK, Column, Feature
from whytree.score.scored_file import Piece, ScoredFile
from whytree.server.storage.batches import Batches
from whytree.server.storage.ids import batch_ids


class Recorder:
    """Writes a file's rows to an open batch, where nobody sees them yet.

    `earlier_ids` has those that were recorded when the same file was first sent, by row.
    """

    def __init__(
        self,
        batches: Batches,
        task: str,
        caller: str,
        alias: str | None,
        earlier_ids: Mapping[int, str],
    ) -> None:
        self.batches, self.task, self.caller, self.alias = batches, task, caller, alias
        self.earlier_ids = earlier_ids
        self.id_prefix: str | None = None  # until there is a row to write

    def record(self, file: ScoredFile, piece: Piece) -> list[str | None]:
        """The id of each row, or None for one with an error."""
        rows = range(piece.start, piece.start + len(piece.which))
        ids = [self.earlier_ids.get(row) for row in rows]
        new = [at for at, id_ in enumerate(ids) if id_ is None and at not in piece.errors]
        if not new:
            return ids
        model = file.scorer.model.id
        self.id_prefix = self.id_prefix or self.batches.open(self.task, self.caller, model)
        for at, id_ in zip(new, batch_ids(self.id_prefix, [rows[at] for at in new]), strict=True):
            ids[at] = id_
        records = list(self._rows(file, piece, ids))
        bodies = dict(each.stored for each in piece.explanations if not each.error)
        self.batches.write(self.id_prefix, [records[at] for at in new], bodies)
        return ids

    def _rows(
        self, file: ScoredFile, piece: Piece, ids: list[str | None]
    ) -> Iterator[tuple[object, ...]]:
        """An id and the fields of a `DecisionRow`."""
        part = slice(piece.start, piece.start + len(ids))
        warnings: list[str | None] = [None] * len(ids)
        for row, texts in piece.warnings.items():
            warnings[row] = orjson.dumps(texts).decode()
        shared = np.array([(each.decision, each.stored[0]) for each in piece.explanations], object)
        decisions, explanations = shared[piece.which].T.tolist()
        references = repeat(None) if file.references is None else file.references[part].to_list()
        no_recourse = no_key = no_hash = repeat(None)
        return zip(
            ids,
            repeat(file.scorer.model.id),
            repeat(self.alias),
            repeat(self.caller),
            references,
            decisions,
            explanations,
            _inputs_json(file, part),
            no_recourse,
            warnings,
            no_key,
            no_hash,
            strict=False,
        )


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
