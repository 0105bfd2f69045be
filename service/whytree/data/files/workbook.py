"""A sheet of an xlsx workbook. It goes by way of CSV, since it has the same titles and footers."""

import csv
import io
import re
import warnings
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl

from whytree.data.columns.amounts import Mark
from whytree.data.files.containers import readable
from whytree.data.files.delimited import read_delimited
from whytree.data.names import listed, shown
from whytree.data.options import FileOptions
from whytree.data.table import Table, Wanted, check_size
from whytree.errors import InvalidInput
from whytree.model.features import number_text
from whytree.model.spelling import text_key

_SHEET_ROWS = 1 << 20  # a spreadsheet's own limit
_MOST_CELLS = 50_000_000
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*\]')  # in a number format
_FAULTS = (KeyError, IndexError, TypeError, OverflowError, ParseError)


def read_workbook(data: bytes, options: FileOptions, wanted: Wanted) -> Table:
    # Its warnings are about styles and the like, and can quote a cell.
    with readable("xlsx", *_FAULTS), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        text = _as_csv(_chosen_sheet(workbook.worksheets, options.sheet), options.decimal or ".")
    table = read_delimited(text, options.model_copy(update={"separator": ","}), wanted)
    table.separator = None
    return table


def _chosen_sheet(sheets: list[Any], name: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
    if name is None:
        shown_sheets = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        chosen = [sheet for sheet in shown_sheets if _has_a_value(sheet)] or sheets[:1]
        fault = f"The workbook has {len(chosen)} sheets with data"
    else:
        chosen = [sheet for sheet in sheets if text_key(sheet.title) == text_key(name)]
        fault = f"The workbook has no sheet {shown(name)}"
    if len(chosen) != 1:
        titles = [sheet.title for sheet in chosen or sheets]
        raise InvalidInput("sheet_needed", f"{fault}. Set `sheet` to one of {listed(titles)}.")
    return chosen[0]


def _has_a_value(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=1000, values_only=True)
    return any(value is not None for row in rows for value in row)


def _as_csv(sheet: Any, mark: Mark) -> bytes:
    """Row for line, so that messages name the sheet's own row numbers."""
    lines: list[str] = []
    widths, cells = [], 0
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for row in sheet.iter_rows():
        cells += len(row)
        if cells > _MOST_CELLS or len(lines) >= _SHEET_ROWS:
            raise InvalidInput(
                "too_many_rows", f"The sheet has over {_MOST_CELLS:,} cells. Save it as CSV."
            )
        texts = ["" if cell.value is None else _text(cell, mark) for cell in row]
        while texts and not texts[-1]:
            texts.pop()
        writer.writerow(texts)
        lines.append(out.getvalue()[:-1])
        widths.append(len(texts))
        out.seek(0)
        out.truncate()
    widest = max(widths, default=0)
    check_size(len(lines), widest)
    padded = (
        line + "," * (widest - width) if width else ""
        for line, width in zip(lines, widths, strict=True)
    )
    return "\n".join(padded).encode() + b"\n"


def _text(cell: Any, mark: Mark) -> str:
    """What the cell shows, but with every digit: 0.6 under a percent format is 60%."""
    value = cell.value
    if isinstance(value, str):
        return " ".join(value.splitlines())
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if not isinstance(value, int | float):
        text = value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()
        return str(text).removesuffix(" 00:00:00")
    is_percentage, least_digits = _number_format(cell.number_format)
    text = str(value) if isinstance(value, int) else number_text(value)
    if is_percentage:
        text = f"{Decimal(text).scaleb(2):f}"
    if len(text.partition(".")[2]) == 3 and "e" not in text:
        text += "0"  # so that its mark cannot be taken for one of thousands
    return text.zfill(least_digits).replace(".", mark) + "%" * is_percentage


@lru_cache(maxsize=256)
def _number_format(code: str) -> tuple[bool, int]:
    """Whether it shows a percentage, and the digits to which it pads, as for a postcode."""
    return "%" in _LITERALS.sub("", code), len(code) if set(code) == {"0"} else 0
