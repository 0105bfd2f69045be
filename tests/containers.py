"""The same rows in each kind of file."""

import gzip
import io
import zipfile

import polars as pl
import xlsxwriter


def zipped(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


def workbook(formats=None, hidden=(), **sheets):
    """`formats` has a number format for some columns, by position."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"strings_to_numbers": False}) as book:
        styles = {at: book.add_format({"num_format": code}) for at, code in (formats or {}).items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    sheet.write(row, column, cell, styles.get(column))
            if name in hidden:
                sheet.hide()
    return out.getvalue()


def typed(data):
    return pl.read_csv(data, infer_schema_length=None)


CONTAINERS = {
    "gzip": gzip.compress,
    "zip": lambda data: zipped(**{"out/loans.csv": data, "__MACOSX/out/._loans.csv": b"\0"}),
    "parquet": lambda data: parquet(typed(data)),
    "parquet of text": lambda data: parquet(pl.read_csv(data, infer_schema=False)),
    "xlsx": lambda data: workbook(Loans=[typed(data).columns, *typed(data).rows()]),
    "zipped xlsx": lambda data: zipped(book=CONTAINERS["xlsx"](data)),
}
