"""Datasets, and the library's work on a stored model. Nothing here is recorded as a decision."""

from dataclasses import replace
from datetime import UTC, datetime

from pydantic import Field

from whytree.answers import Check, Dataset, ModelSummary
from whytree.data.files import read_table
from whytree.data.files.containers import unpacked
from whytree.data.options import FileOptions
from whytree.data.table import Wanted
from whytree.decide import decider_of
from whytree.errors import InvalidInput
from whytree.evaluate.checks import checks_of
from whytree.evaluate.report import Report, report_of
from whytree.evaluate.summary import summarise
from whytree.learn.revise.revision import revise
from whytree.server.services.catalog import Catalog, tagged
from whytree.server.services.options import DatasetRequest, DocumentRequest, RevisionRequest
from whytree.server.storage.ids import random_id
from whytree.server.storage.models import Tag
from whytree.study.document.page import Provenance, document_of
from whytree.study.options import DocumentOptions


class Preview(ModelSummary):
    """A revision that was not stored."""

    report: Report
    checks: list[Check] = Field(description="The gravest first.")


def keep_dataset(
    catalog: Catalog, upload: bytes, options: DatasetRequest, caller: str, most_bytes: int
) -> Dataset:
    """It is read once, so that what cannot be read is refused now."""
    table = read_table(unpacked(upload, most_bytes), options, Wanted())
    if not len(table.frame):
        raise InvalidInput("no_rows", "The file has a header but no rows.", "file")
    dataset = Dataset(
        id=random_id(),
        name=options.name,
        created_at=datetime.now(UTC),
        created_by=caller,
        bytes=len(upload),
        rows=len(table.frame),
        columns=table.names,
        reading=options.model_dump(include=set(FileOptions.model_fields), exclude_none=True),
    )
    catalog.store.datasets.add(dataset, upload)
    return dataset


def revise_model(
    catalog: Catalog, request: RevisionRequest, data: bytes | None, author: str
) -> ModelSummary:
    old = catalog.find(request.model).model
    model, inherited = revise(old, request, data), catalog.tag(old.id)
    # Edits count the tree anew, so nothing is left of a file's claims.
    tag = Tag(request.name or inherited.name, inherited.imported and not request.edits)
    if not request.preview:
        return catalog.keep(model, author, request.name, tag)
    decider = decider_of(model)
    report = report_of(decider).model_copy(update={"imported": tag.imported})
    return Preview(
        **dict(tagged(summarise(decider), tag)), report=report, checks=checks_of(decider)
    )


def model_document(catalog: Catalog, request: DocumentRequest, data: bytes | None) -> str:
    decider, store = catalog.find(request.model).decider, catalog.store
    listed = store.models.listed(decider.model.id)
    provenance = Provenance(
        name=listed.name,
        imported=listed.imported,
        stored_at=listed.created_at,
        authors=sorted(store.models.authors(listed.id)),
        retired_at=listed.retired_at,
        releases=store.aliases.moves_of(listed.id),
    )
    if request.dataset:
        name = store.datasets.get(request.dataset).name
        provenance = replace(provenance, dataset=f"the dataset {name or request.dataset}")
    options = DocumentOptions(**request.model_dump(exclude={"model", "dataset"}))
    return document_of(decider, provenance, options, data)
