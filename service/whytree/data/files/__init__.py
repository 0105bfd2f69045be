"""From bytes or a frame to a table. A file is known by its content, never by its name."""

import io

import polars as pl

from whytree.data.files.containers import kind_of, readable
from whytree.data.files.decoding import as_utf8
from whytree.data.files.delimited import read_delimited
from whytree.data.frames import table_of_frame
from whytree.data.options import FileOptions
from whytree.data.table import Table, Wanted
from whytree.errors import InvalidInput

# As in #DIV/0!, #¡VALOR! and #NAME?, in any language; and a cell too narrow to show its value.
_SPREADSHEET_ERROR = r"^\s*(#[^\s#]{2,12}[!?]|#N/A|#N/D|#NV|#{3,})\s*$"
Source = bytes | pl.DataFrame


def read_table(data: Source, options: FileOptions, wanted: Wanted) -> Table:
    """An archive must have been through `containers.unpacked`."""
    kind = kind_of(data) if isinstance(data, bytes) else "frame"
    if options.sheet is not None and kind != "xlsx":
        raise InvalidInput("conflicting_options", "`sheet` needs a workbook, and this is none.")
    if isinstance(data, pl.DataFrame):
        table = table_of_frame(data, options, wanted)
    elif kind == "parquet":
        with readable("Parquet"):
            table = table_of_frame(pl.read_parquet(io.BytesIO(data)), options, wanted)
    elif kind == "xlsx":
        from whytree.data.files.workbook import read_workbook  # openpyxl is slow to import

        table = read_workbook(data, options, wanted)
    else:
        text, notes = as_utf8(data, options.encoding)
        table = read_delimited(text, options, wanted)
        table.notes[:0] = notes
    if kind != "text" or b"#" in data:
        _blank_spreadsheet_errors(table, wanted)
    return table


def _blank_spreadsheet_errors(table: Table, wanted: Wanted) -> None:
    errors = 0
    suspects = table.frame.select(pl.col(pl.String).str.contains("#", literal=True).any())
    for series in (table.frame[each.name] for each in suspects if each.item()):
        is_error = series.str.contains(_SPREADSHEET_ERROR).fill_null(False)
        if is_error.any() and (is_error := is_error & ~series.is_in(wanted.known_texts)).any():
            errors += int(is_error.sum())
            table.frame = table.frame.with_columns(series.set(is_error, ""))
    if errors:
        table.notes.append(
            f"{errors:,} cell(s) with a spreadsheet's error, such as #DIV/0!, were read as blank."
        )
