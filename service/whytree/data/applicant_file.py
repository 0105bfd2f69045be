"""A file of applicants, converted as the model's training file was."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whytree.data.columns.amounts import Mark
from whytree.data.columns.cells import Cells
from whytree.data.columns.conversion import INVALID, MAX_TEXT, Converter
from whytree.data.files import Source, read_table
from whytree.data.names import shown, suggestion
from whytree.data.options import FileOptions
from whytree.data.results import Applicants
from whytree.data.table import Table, Wanted
from whytree.errors import InvalidInput
from whytree.model.features import Column, Feature
from whytree.model.levels import UNSEEN
from whytree.model.spelling import text_key
from whytree.parallel import map_threads

_USUAL_MARK = {",": ".", ";": ","}


def read_applicant_table(
    data: Source, options: FileOptions, features: Sequence[Feature], texts: Sequence[str] = ()
) -> Table:
    """`texts` are other columns that are wanted as they were written."""
    as_text = [*texts, *(feature.name for feature in features if feature.type == "category")]
    commas = [each.name for each in features if each.decimal == "," and options.decimal is None]
    names = [*texts, *(feature.name for feature in features)]
    known = [level for feature in features for level in feature.levels if level.startswith("#")]
    return read_table(
        data, options, Wanted(names, as_text, commas, every_row=True, known_texts=known)
    )


def column_named(table: Table, name: str) -> pl.Series | None:
    found = [each for each in table.frame.columns if text_key(each) == text_key(name)]
    return table.frame[found[0]] if found else None


def required_column(table: Table, name: str) -> pl.Series:
    series = column_named(table, name)
    if series is None:
        hint = suggestion(name, table.names)
        raise InvalidInput("missing_column", f"The file needs a column {shown(name)}.{hint}")
    return series


def convert_columns(table: Table, features: Sequence[Feature]) -> Applicants:
    size = len(table.frame) * len(features)
    series = [required_column(table, feature.name) for feature in features]
    pairs = list(zip(features, map_threads(Cells, series, size), strict=True))
    numbers = [cells for feature, cells in pairs if feature.type == "number"]
    proven = set[Mark]().union(*map_threads(lambda cells: cells.marks, numbers, size))

    def convert(pair: tuple[Feature, Cells]) -> Column:
        feature, cells = pair
        mark, doubtful = _mark(
            table, feature, cells.marks if feature.type == "number" else set(), proven
        )
        if feature.type == "number" and mark == "." and not (table.decimal or proven):
            doubtful |= cells.mixes_thousands_and_units
        converter = Converter(feature)
        column = converter.convert(cells, mark, doubtful)
        if feature.type == "category" and cells.is_text and column.levels is not None:
            too_long = (cells.entries.str.len_chars() > converter.longest_text).to_numpy()
            if too_long.any():
                column.levels[cells.by_row(too_long)] = INVALID
        return column

    columns = map_threads(convert, pairs, size)
    errors: dict[int, InvalidInput] = {}
    for feature, column in reversed(list(zip(features, columns, strict=True))):
        if column.levels is not None:
            invalid = np.flatnonzero(column.levels == INVALID)
            column.levels[invalid] = UNSEEN
            advice = " If a mark may be for decimals or for thousands, set `decimal`."
            errors |= dict.fromkeys(invalid.tolist(), invalid_value(feature, advice))
    return Applicants(len(table.frame), columns, errors | table.faults)


def _mark(table: Table, feature: Feature, own: set[Mark], proven: set[Mark]) -> tuple[Mark, bool]:
    """The column's decimal mark, and whether cells like `1.299` are still in doubt.

    The file's cells, its separator and the training file are three witnesses; two must agree.
    """
    if table.decimal:
        return table.decimal, False
    usual, marks = _USUAL_MARK.get(table.separator or ""), own or proven
    if len(marks) == 1:
        (mark,) = marks
        return mark, mark not in (usual, feature.decimal)
    return feature.decimal, usual not in (None, feature.decimal)


def invalid_value(feature: Feature, advice: str = "") -> InvalidInput:
    if feature.type == "category":
        return InvalidInput(
            "invalid_value",
            f"{shown(feature.name)} must be text of up to {MAX_TEXT:,} characters, a number, true, "
            "false or null.",
            f"features.{feature.name}",
        )
    unit = f" (its unit is {feature.unit})" if feature.unit else ""
    others = (
        ", a blank or one of its special values"
        if feature.special or feature.bands
        else " or a blank"
    )
    return InvalidInput(
        "invalid_value",
        f"{shown(feature.name)} must be a finite number{unit}{others}.{advice}",
        f"features.{feature.name}",
    )
