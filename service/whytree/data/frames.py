"""A typed frame, such as a Parquet file's, as the table that its rows would give as CSV."""

from typing import Any

import numpy as np
import polars as pl

from whytree.data.names import column_names, listed
from whytree.data.options import FileOptions
from whytree.data.table import Table, Wanted, are_finite, check_size
from whytree.errors import InvalidInput
from whytree.parallel import map_threads

_PANDAS_INDEX = "__index_level_"


def is_pandas(table: object) -> bool:
    """Without importing pandas, which is no dependency."""
    return hasattr(table, "iloc") and hasattr(table, "columns")


def as_polars(table: Any) -> pl.DataFrame:
    """A pandas frame's index is left behind. `pl.from_pandas` would need pyarrow."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if not is_pandas(table):
        raise InvalidInput(
            "invalid_table",
            f"A table is a path, or a pandas or polars frame. This is a {type(table).__name__}.",
        )
    names = column_names([str(name) for name in table.columns], "The frame")
    columns = map_threads(_from_pandas, [column for _, column in table.items()], table.size)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy())
    if column.dtype.kind == "m":
        return pl.Series(column.to_numpy().astype("timedelta64[us]"))
    try:
        places, distinct = column.factorize()  # -1 for a blank
    except TypeError:  # lists and their like, which are skipped
        return pl.Series([[]] * len(column))
    if distinct.dtype.kind in "iuf":
        values = pl.Series(np.asarray(distinct))
    else:  # as `to_csv` writes them
        values = pl.Series(distinct.astype(str).tolist(), dtype=pl.String)
    return values.extend_constant(None, 1).gather(places)


def table_of_frame(frame: pl.DataFrame, options: FileOptions, wanted: Wanted) -> Table:
    check_size(frame.height, frame.width)
    skipped = [series.name for series in frame if not _holds_cells(series)]
    frame = pl.DataFrame([series for series in frame if _holds_cells(series)])
    names = column_names(frame.columns, "The file")
    texts = wanted.text_columns(names)
    named = [series.alias(name) for series, name in zip(frame, names, strict=True)]
    cells = frame.height * frame.width
    columns = map_threads(lambda series: _as_cells(series, series.name in texts), named, cells)
    notes = [f"Columns of lists, bytes or row numbers were skipped: {listed(skipped)}."]
    return Table(
        pl.DataFrame(columns),
        names,
        line_of_record=lambda record: record + 1,
        decimal=options.decimal,
        notes=notes if skipped else [],
    )


def _holds_cells(series: pl.Series) -> bool:
    is_plain = not series.dtype.is_nested() and series.dtype not in (pl.Binary, pl.Object)
    return is_plain and not series.name.startswith(_PANDAS_INDEX)


def _as_cells(series: pl.Series, as_text: bool) -> pl.Series:
    if series.dtype == pl.Duration:
        series = series.dt.total_seconds(fractional=True) / 86_400  # days
    if series.dtype.is_decimal() or (series.dtype.is_float() and series.dtype != pl.Float64):
        # By way of its digits, so that 0.1 in 32 bits stays 0.1.
        series = series.cast(pl.String).cast(pl.Float64)
    if series.dtype == pl.Float64:
        series = series.fill_nan(None)
    if as_text or not series.dtype.is_numeric() or not are_finite(series.to_frame()):
        text = series.cast(pl.String)
        return text.str.strip_suffix(".0") if series.dtype == pl.Float64 else text
    return series if series.dtype == pl.Int64 else series.cast(pl.Float64)
