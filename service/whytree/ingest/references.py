"""The column by which a lender knows each applicant."""

import polars as pl

from whytree.errors import InvalidInput
from whytree.ingest import guards
from whytree.ingest.applicant_file import column_named
from whytree.ingest.names import find_name, listed
from whytree.ingest.naming import Name
from whytree.ingest.table import Table
from whytree.ingest.vocabulary import common
from whytree.tree.training import Training

REFERENCE = "reference"


def reference_names(training: Training, given: str | None) -> list[str]:
    """The columns that may hold it. A record keeps its reference, so none that names a person."""
    if given:
        return [given]
    left_out = [(Name(each.name), each) for each in training.excluded]
    ids = [
        each.name
        for name, each in left_out
        if (each.why == guards.IDS or name.is_id or name.last in common("numbering"))
        and (each.why in (guards.IDS, guards.TEXT, guards.TOO_MANY) or name.is_id)
        and not name.has("personal")
        and not each.name.casefold().startswith(("column ", "unnamed"))
    ]
    return [REFERENCE, *ids]


def read_references(table: Table, training: Training, given: str | None) -> pl.Series | None:
    if given:
        present = [find_name(given, table.names, "reference_column")]
    else:
        names = reference_names(training, None)
        present = [name for name in names if column_named(table, name) is not None]
    if len(present) > 1 and present[0] != REFERENCE:
        own = [name for name in present if Name(name).has("application")]
        if len(own) != 1:
            table.notes.append(
                f"No reference was kept, as it could be any of {listed(present)}. Set "
                "`reference_column`."
            )
        present = own if len(own) == 1 else []
    series = column_named(table, present[0]) if present else None
    return None if series is None else series.str.strip_chars().replace("", None)


def no_reference_column() -> InvalidInput:
    return InvalidInput(
        "missing_column", "The file needs a column 'reference', or another in `reference_column`."
    )
