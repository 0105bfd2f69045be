"""A file of applicants, answered as CSV."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from whytree.score.answer_tables import column_names, csv_rows
from whytree.score.scored_file import ScoredFile
from whytree.server.services.batch_records import Recorder
from whytree.server.services.catalog import Catalog
from whytree.server.services.deciding import key_reused
from whytree.server.services.options import BatchOptions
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
        recorder = Recorder(batches, self.task, self.caller, self.options.model, earlier_ids)
        out.write(",".join(column_names(file, record)).encode() + b"\n")
        for piece in file.pieces():
            self.progress("scoring", piece.start / file.applicants.count)
            ids = recorder.record(file, piece) if record else None
            csv_rows(file, piece, ids).write_csv(out, include_header=False, quote_style="never")
        return Finished(model_id, recorder.id_prefix, batch_key)

    def _request_hash(self, data: bytes) -> str:
        return hashlib.sha256(
            self.options.fingerprint() + hashlib.sha256(data).digest()
        ).hexdigest()
