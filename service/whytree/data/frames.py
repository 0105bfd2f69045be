"""A typed frame, such as a Parquet file's, as the table that its rows would give as CSV."""

import polars as pl

from whytree.data.names import column_names, listed
from whytree.data.options import FileOptions
from whytree.data.table import Table, Wanted, are_finite, check_size

_PANDAS_INDEX = "__index_level_"


def table_of_frame(frame: pl.DataFrame, options: FileOptions, wanted: Wanted) -> Table:
    check_size(frame.height, frame.width)
    skipped = [series.name for series in frame if not _holds_cells(series)]
    frame = pl.DataFrame([series for series in frame if _holds_cells(series)])
    names = column_names(frame.columns, "The file")
    texts = wanted.text_columns(names)
    columns = [
        _as_cells(series, name in texts).alias(name)
        for series, name in zip(frame, names, strict=True)
    ]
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
