"""A file of applicants, answered as CSV."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import polars as pl

from whytree.export.spreadsheet import csv_cells, csv_lines
from whytree.model.features import number_text
from whytree.score.scored_file import Piece, ScoredFile
from whytree.score.scorer import Explanation, Scorer
from whytree.server.services.batch_records import Recorder
from whytree.server.services.catalog import Catalog
from whytree.server.services.deciding import key_reused
from whytree.server.services.options import BatchOptions
from whytree.server.services.records import reason_cells
from whytree.server.storage.batches import BatchKey, Finished
from whytree.server.storage.models import retired_model


@dataclass(frozen=True)
class Batch:
    catalog: Catalog
    options: BatchOptions
    caller: str
    task: str
    progress: Callable[[str, float], None]

    def run(self, data: bytes, out: BinaryIO, key: str | None, model_id: str) -> Finished:
        """Writes the CSV. Its records are seen only when the result has been committed."""
        batches, record = self.catalog.store.batches, self.options.record
        batch_key = None
        earlier_ids: dict[int, str] = {}
        if record and key:
            earlier = batches.with_key(self.caller, key)
            batch_key = BatchKey(key, self._request_hash(data), len(earlier))
            for batch in earlier:
                if batch.request_hash != batch_key.request_hash:
                    raise key_reused()
                earlier_ids |= batches.ids_by_row(batch.id_prefix)
                model_id = batch.model
        if record and not earlier_ids and self.catalog.resolve(model_id)[1]:
            raise retired_model(model_id)
        self.progress("reading", 0.0)
        file = ScoredFile(self.catalog.load(model_id), data, self.options)
        alias = None if self.options.model == model_id else self.options.model
        recorder = Recorder(batches, self.task, self.caller, alias, earlier_ids)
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
            self.progress("scoring", piece.start / file.applicants.count)
            ids = recorder.record(file, piece) if record else None
            lines = _csv(file, piece, ids, len(results))
            lines.write_csv(out, include_header=False, quote_style="never")
        return Finished(model_id, recorder.id_prefix, batch_key)

    def _request_hash(self, data: bytes) -> str:
        return hashlib.sha256(
            self.options.fingerprint() + hashlib.sha256(data).digest()
        ).hexdigest()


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
