"""CSV cells that a spreadsheet shows as text and never runs."""

import polars as pl

_FORMULA = r"^\s*[=+\-@].|^[\t\r]"
_NUMBER = r"^-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$"


def csv_cells(texts: pl.Series) -> pl.Series:
    """Quoted where CSV needs it, and with an apostrophe before what could be a formula."""
    cell = pl.col("cell")
    is_formula = cell.str.contains(f"(?s){_FORMULA}") & ~cell.str.contains(_NUMBER)
    inert = pl.when(is_formula).then("'" + cell).otherwise(cell)
    # Semicolons and tabs are quoted too, for spreadsheets that split on them.
    needs_quotes = cell.str.contains('[,;"\t\n\r]')
    quoted = pl.when(needs_quotes).then('"' + cell.str.replace_all('"', '""', literal=True) + '"')
    frame = pl.DataFrame({"cell": texts.cast(pl.String).fill_null("")})
    return (
        frame.select(inert.alias("cell"))
        .select(quoted.otherwise(cell).alias(texts.name))
        .to_series()
    )


def csv_lines(columns: dict[str, list[str | None]]) -> pl.Series:
    """Each row as one line, without its line end."""
    cells = [csv_cells(pl.Series(name, texts, pl.String)) for name, texts in columns.items()]
    return pl.DataFrame(cells).select(pl.concat_str(pl.all(), separator=",")).to_series()
