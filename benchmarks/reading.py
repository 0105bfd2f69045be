"""From CSV bytes to typed and guarded columns, beside `pandas.read_csv`."""

import io

import pandas as pd
import polars as pl

from benchmarks.data import mixed_table
from benchmarks.timing import against, median_seconds, print_header, print_row
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file


def messy(table):
    """Four columns become currency with thousands marks, and two become percentages."""
    money = [
        pl.Series(name, [f"${amount:,.2f}" for amount in table[name]])
        for name in ("x00", "x01", "x10", "x11")
    ]
    return table.with_columns(*money, pl.col("x07", "x17").cast(pl.String) + "%")


def compare(title, data):
    seconds = median_seconds(
        {
            "ours": lambda: read_training_file(data, ReadingOptions(target="y", adverse="1")),
            "pandas": lambda: pd.read_csv(io.BytesIO(data)),
        }
    )
    print_row(title, f"{seconds['ours']:.3g} s", against(seconds, "pandas"))


def main():
    print_header("Reading 1,000,000 by 20", "Whytree", "pandas, on the same file")
    table = mixed_table(1_000_000, seed=1)
    compare("clean", table.write_csv().encode())
    compare("currency and percent signs", messy(table).write_csv().encode())
