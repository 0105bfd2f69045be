"""Stored models. Their JSON is a file beside SQLite, or the same bytes in PostgreSQL."""

import os
import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    func,
    select,
    union_all,
    update,
)

from whytree.answers import ListedModel
from whytree.errors import Conflict, NotFound
from whytree.model.document import ID_PATTERN, ModelDocument
from whytree.server.storage.clock import now, with_times
from whytree.server.storage.database import RELEASES, Database, log, store_unavailable
from whytree.server.storage.ids import FIRST_BATCH
from whytree.server.storage.tables import aliases, batches, decisions, model_authors, models

_FACTS = [column for column in models.c if column.name != "document"]
_NAME: BindParameter[str] = bindparam("name")
_RESOLVE = union_all(
    select(models.c.id.label("name"), models.c.id, models.c.retired_at).where(models.c.id == _NAME),
    select(aliases.c.name, models.c.id, models.c.retired_at)
    .join(models)
    .where(aliases.c.name == _NAME),
)


class Tag(NamedTuple):
    """What the store knows of a model beyond its document."""

    name: str | None = None
    imported: bool = False


class Models:
    def __init__(self, database: Database, folder: Path | None) -> None:
        self.database, self.folder = database, folder

    def add(self, model: ModelDocument, document: bytes, author: str | None, tag: Tag) -> None:
        """Adding a model again mends a damaged copy, and names one that has no name.

        Once it has been made here, it no longer counts as imported.
        """
        row = {
            "id": model.id,
            "created_at": now(),
            "task": model.task,
            "target": model.target,
            "rows": model.nodes[0].rows,
            "leaves": len(model.leaves),
            "revises": model.revises,
            "document": None if self.folder else document,
            **tag._asdict(),
        }
        again = {
            "document": row["document"],
            "name": func.coalesce(models.c.name, tag.name),
            "imported": models.c.imported & tag.imported,
        }
        insert = self.database.insert(models).values(row)
        with self.database.writing(RELEASES) as connection:
            if self.folder:
                write_atomically(self.folder / f"{model.id}.json", document)
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=again))
            # Whoever trained a tree is also an author of its revisions.
            names = self._authors(connection, model.revises) | ({author} if author else set())
            self.database.insert_new(
                connection, model_authors, [(model.id, name) for name in names]
            )

    def document(self, model_id: str) -> bytes:
        """Empty if the model is listed, but its file is gone."""
        if self.folder:
            try:
                return (self.folder / f"{model_id}.json").read_bytes()
            except FileNotFoundError:
                pass
            except OSError as error:
                log.error("A model file could not be read: %s", error)
                raise store_unavailable() from None
        row = self.database.first(select(models.c.document).where(models.c.id == model_id))
        if row is None:
            raise unknown_model(model_id)
        return row.document or b""

    def unlisted_files(self) -> list[str]:
        """The ids of model files that were put in the folder by hand."""
        stems = {path.stem for path in self.folder.glob("*.json")} if self.folder else set()
        with self.database.reading() as connection:
            stems.difference_update(connection.scalars(select(models.c.id)))
        return sorted(stem for stem in stems if re.fullmatch(ID_PATTERN, stem))

    def resolve(self, names: Collection[str]) -> dict[str, tuple[str, bool]]:
        """For each id or alias that exists: the model's id, and whether it is retired."""
        with self.database.reading() as connection:
            found = [row for name in names for row in connection.execute(_RESOLVE, {"name": name})]
        return {name: (model_id, retired_at is not None) for name, model_id, retired_at in found}

    def page(self, limit: int, after: str | None) -> list[ListedModel]:
        """Newest first."""
        query = (
            select(*_FACTS).order_by(models.c.created_at.desc(), models.c.id.desc()).limit(limit)
        )
        with self.database.reading() as connection:
            if after:
                time = facts(connection, after).created_at
                earlier = (models.c.created_at == time) & (models.c.id < after)
                query = query.where((models.c.created_at < time) | earlier)
            names = connection.execute(select(aliases).order_by(aliases.c.name)).all()
            return [
                ListedModel(
                    **with_times(row), aliases=[name for name, id_ in names if id_ == row.id]
                )
                for row in connection.execute(query)
            ]

    def listed(self, model_id: str) -> ListedModel:
        names = select(aliases.c.name).where(aliases.c.model == model_id).order_by(aliases.c.name)
        with self.database.reading() as connection:
            row = facts(connection, model_id)
            return ListedModel(**with_times(row), aliases=list(connection.scalars(names)))

    def rename(self, model_id: str, name: str | None) -> None:
        with self.database.writing() as connection:
            connection.execute(update(models).where(models.c.id == model_id).values(name=name))

    def authors(self, model_id: str) -> set[str]:
        with self.database.reading() as connection:
            return self._authors(connection, model_id)

    def _authors(self, connection: Connection, model_id: str | None) -> set[str]:
        return set(
            connection.scalars(
                select(model_authors.c.name).where(model_authors.c.model == model_id)
            )
        )

    def refuse_if_in_use(self, model_id: str) -> None:
        with self.database.reading() as connection:
            _refuse_if_released(connection, model_id)
            _refuse_if_it_decided(connection, model_id)

    def delete(self, model_id: str) -> None:
        """The rows of its unfinished batches must have been swept."""
        this = models.c.id == model_id
        with self.database.writing(RELEASES) as connection:
            _refuse_if_released(connection, model_id)
            # The row lock holds back a first decision that is being recorded at this moment.
            connection.execute(select(models.c.id).where(this).with_for_update())
            if connection.scalar(select(exists().where(decisions.c.model == model_id))):
                raise _has_decided(model_id)
            connection.execute(delete(models).where(this))
        if self.folder:  # only now, so that no listed model lacks its file
            with self.database.writing(RELEASES) as connection:
                if not connection.scalar(select(exists().where(this))):
                    (self.folder / f"{model_id}.json").unlink(missing_ok=True)

    def set_retired(self, model_id: str, by: str | None) -> None:
        """`by` is None to bring the model back."""
        with self.database.writing(RELEASES) as connection:
            change = update(models).where(models.c.id == model_id)
            if by:
                _refuse_if_released(connection, model_id)
                change = change.where(models.c.retired_at.is_(None))
            connection.execute(change.values(retired_at=now() if by else None, retired_by=by))


def facts(connection: Connection, model_id: str) -> Row[Any]:
    row = connection.execute(select(*_FACTS).where(models.c.id == model_id)).first()
    if row is None:
        raise unknown_model(model_id)
    return row


def unknown_model(name: str) -> NotFound:
    return NotFound(
        "unknown_model", f"No model or alias is named {name!r}. GET /models lists them."
    )


def refuse_unless_in_service(connection: Connection, model_id: str) -> None:
    if facts(connection, model_id).retired_at:
        raise retired_model(model_id)


def retired_model(model_id: str) -> Conflict:
    return Conflict(
        "model_retired",
        f"The model {model_id} is retired. Use another, or DELETE /models/{model_id}/retirement.",
    )


def _refuse_if_released(connection: Connection, model_id: str) -> None:
    if name := connection.scalar(
        select(aliases.c.name).where(aliases.c.model == model_id).limit(1)
    ):
        raise Conflict("model_in_use", f"The alias {name!r} points at the model. Move it first.")


def _refuse_if_it_decided(connection: Connection, model_id: str) -> None:
    singly = exists().where(decisions.c.model == model_id, decisions.c.id < FIRST_BATCH)
    in_a_batch = exists().where(batches.c.model == model_id, batches.c.position.is_not(None))
    if connection.scalar(select(singly | in_a_batch)):
        raise _has_decided(model_id)


def _has_decided(model_id: str) -> Conflict:
    return Conflict(
        "model_in_use",
        "The model has decided, and its records need it. Retire it instead: "
        f"PUT /models/{model_id}/retirement.",
    )


def write_atomically(path: Path, data: bytes) -> None:
    """A crash leaves the old file or the new one, never a part."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
            with (draft := Path(scratch, "draft")).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        log.error("A model file could not be written: %s", error)
        raise store_unavailable() from None
