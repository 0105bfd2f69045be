"""The records of a batch."""

from collections.abc import Mapping

import numpy as np
import orjson
import polars as pl

from whytree.data.applicant_file import required_column
from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT, BLANK
from whytree.score.scored_file import Piece, ScoredFile
from whytree.server.services.records import new_record
from whytree.server.storage.batches import Batches
from whytree.server.storage.decisions import DecisionRow
from whytree.server.storage.ids import batch_ids


class Recorder:
    """Writes a file's rows to an open batch, where nobody sees them yet.

    `name` is the model's, as it was asked for. `earlier_ids` has, by row, those that were recorded
    when the same file was first sent.
    """

    def __init__(
        self,
        batches: Batches,
        task: str,
        caller: str,
        name: str,
        earlier_ids: Mapping[int, str],
    ) -> None:
        self.batches, self.task, self.caller, self.name = batches, task, caller, name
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
        new_ids = batch_ids(self.id_prefix, [rows[at] for at in new])
        for at, id_ in zip(new, new_ids, strict=True):
            ids[at] = id_
        part = slice(rows.start, rows.stop)
        references = (
            [None] * len(rows) if file.references is None else file.references[part].to_list()
        )
        inputs = _inputs_json(file, part)
        distinct = piece.explanations
        explanations = [distinct[each] for each in piece.which.tolist()]

        def record_of(at: int) -> DecisionRow:
            warnings = piece.warnings.get(at, ())
            return new_record(
                self.name, self.caller, references[at], explanations[at], inputs[at], (), warnings
            )

        bodies = dict(each.stored for each in distinct if not each.error)
        self.batches.write(self.id_prefix, new_ids, map(record_of, new), bodies)
        return ids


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
