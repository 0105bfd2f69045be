"""Tables that are kept on request, as they were uploaded.

Each part is a commit of its own, so that decisions are recorded in between. A dataset exists only
while its row has `facts`: those are written last, and removed first.
"""

from sqlalchemy import ColumnElement, delete, insert, select, update

from whytree.answers import Dataset
from whytree.errors import NotFound
from whytree.server.storage.clock import SECOND, now
from whytree.server.storage.database import Database, store_unavailable
from whytree.server.storage.tables import dataset_parts, datasets

IS_KEPT = datasets.c.facts.is_not(None)
_PART_BYTES = 1 << 20
_LONGEST_SILENCE = 60 * SECOND
_DELETED = 0  # as `seen_at`


class Datasets:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, dataset: Dataset, data: bytes) -> None:
        with self.database.writing() as connection:
            connection.execute(insert(datasets).values(id=dataset.id, seen_at=now()))
        is_alive = (datasets.c.id == dataset.id) & (datasets.c.seen_at != _DELETED)
        starts = range(0, len(data), _PART_BYTES)
        for part, start in enumerate(starts):
            facts = dataset.model_dump_json() if start == starts[-1] else None
            with self.database.writing_in_bulk() as connection:
                beat = update(datasets).where(is_alive).values(seen_at=now(), facts=facts)
                if not connection.execute(beat).rowcount:
                    raise store_unavailable()
                piece = data[start : start + _PART_BYTES]
                connection.execute(insert(dataset_parts).values((dataset.id, part, piece)))

    def all(self) -> list[Dataset]:
        """Newest first."""
        query = select(datasets.c.facts).where(IS_KEPT).order_by(datasets.c.seen_at.desc())
        with self.database.reading() as connection:
            return list(map(Dataset.model_validate_json, connection.scalars(query)))

    def get(self, dataset_id: str) -> Dataset:
        if row := self.database.first(select(datasets).where(datasets.c.id == dataset_id, IS_KEPT)):
            return Dataset.model_validate_json(row.facts)
        raise _unknown_dataset(dataset_id)

    def data(self, dataset_id: str) -> bytes:
        """One query, so that a deletion meanwhile cannot leave a part to pass for the whole."""
        parts = select(dataset_parts.c.data).join(datasets).order_by(dataset_parts.c.part)
        with self.database.reading() as connection:
            data = b"".join(connection.scalars(parts.where(datasets.c.id == dataset_id, IS_KEPT)))
        if not data:
            raise _unknown_dataset(dataset_id)
        return data

    def delete(self, dataset_id: str) -> None:
        """What this leaves undone, as during a backup, `sweep_some` finishes."""
        if not self._give_up((datasets.c.id == dataset_id) & IS_KEPT):
            raise _unknown_dataset(dataset_id)
        while self.sweep_some():
            pass

    def sweep_some(self) -> bool:
        """One step in removing deleted datasets and abandoned uploads. False if that was all."""
        is_stale = ~IS_KEPT & (datasets.c.seen_at < now() - _LONGEST_SILENCE)
        if (stale := self.database.first(select(datasets).where(is_stale))) is None:
            return False
        if stale.seen_at != _DELETED:
            self._give_up(is_stale)
            return True
        numbers = select(dataset_parts.c.dataset, dataset_parts.c.part).join(datasets)
        if part := self.database.first(numbers.where(datasets.c.seen_at == _DELETED)):
            this = (dataset_parts.c.dataset == part.dataset) & (dataset_parts.c.part == part.part)
            with self.database.writing_in_bulk() as connection:
                connection.execute(delete(dataset_parts).where(this))
            return True
        # The row stays as a reminder until the parts have left SQLite's log too.
        if is_forgotten := self.database.forget_overwritten():
            with self.database.writing() as connection:
                connection.execute(delete(datasets).where(datasets.c.id == stale.id))
        return is_forgotten

    def _give_up(self, which: ColumnElement[bool]) -> bool:
        change = update(datasets).where(which).values(facts=None, seen_at=_DELETED)
        with self.database.writing() as connection:
            return bool(connection.execute(change).rowcount)


def _unknown_dataset(dataset_id: str) -> NotFound:
    return NotFound(
        "unknown_dataset",
        f"There is no dataset {dataset_id!r}. GET /datasets lists them.",
        "dataset",
    )
