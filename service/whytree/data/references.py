"""The column by which a lender knows each applicant."""

import polars as pl

from whytree.answers import LeftOut
from whytree.data.applicant_file import column_named
from whytree.data.guards import objections
from whytree.data.guards.naming import Name
from whytree.data.guards.vocabulary import common
from whytree.data.names import find_name, listed
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.training import Training

REFERENCE = "reference"


def reference_names(training: Training, given: str | None) -> list[str]:
    """The columns that may hold it. A record keeps its reference, so none that names a person."""
    if given:
        return [given]
    return [REFERENCE, *(each.name for each in training.excluded if _holds_references(each))]


def _holds_references(column: LeftOut) -> bool:
    """One that was left out by hand may be any id, such as a branch's, so its name must tell."""
    name = Name(column.name)
    if name.has("personal") or name.words[:1] in (["column"], ["unnamed"]):
        return False
    is_named_as_id = name.is_id or name.last in common("numbering")
    all_differ = column.why in (objections.TEXT, objections.TOO_MANY)
    return column.why == objections.IDS or (
        is_named_as_id and (all_differ or name.has("application"))
    )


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
