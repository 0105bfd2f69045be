"""Recognising dates, putting them in order, and telling the period that they span."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whytree.answers import Period
from whytree.data.columns.amounts import stripped
from whytree.data.columns.cells import Cells
from whytree.data.names import shown
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.spelling import BLANK_IN_NUMBERS, text_key, tidy
from whytree.model.types import Floats

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})|(?:19|20)\d\d[-/](?:0\d|1[012])"
    r"|\d\d?/(?:19|20)\d\d|(?:19|20)\d\d[- ]?q[1-4]|q[1-4][- /]?(?:19|20)\d\d"
    r"|\d{4}[年년] ?\d\d?[月월](?: ?\d\d?[日일])?"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,10}\.? (?:de )?(?:19|20)\d\d"
    rf"|(?:[a-z]+day, )?(?:\d\d?[-. ]*)?{_MONTH}[- ]?(?:\d\d?,? )?(?:\d\d|\d{{4}})|\d\d?-{_MONTH}"
)
DATE_PATTERN = rf"(?i)^(?:(?:{_DAY})(?:[t,: ]+{_TIME})?|{_TIME})$"

_DAY_FORMATS = [
    *(mark.join(order) for mark in "/-." for year in ("%Y", "%y")
      for order in (("%d", "%m", year), ("%m", "%d", year))),
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y-%m", "%Y/%m", "%m/%Y"),
    *(form.replace("%b", month).replace("%Y", year)
      for form in ("%b-%Y", "%b %Y", "%d-%b-%Y", "%d %b %Y", "%d%b%Y", "%b %d, %Y", "%b %d %Y")
      for month in ("%b", "%B") for year in ("%Y", "%y")),
]  # fmt: skip
_FORMATS = [
    day + time
    for day in _DAY_FORMATS
    for time in ("", " %H:%M", " %H:%M:%S", ":%H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]
_DIGIT_FORMATS = {
    6: ["%Y%m", "%m%Y", "%y%m%d", "%d%m%y", "%m%d%y"],
    8: ["%Y%m%d", "%d%m%Y", "%m%d%Y"],
}
_SECONDS_AT_1950, _SECONDS_AT_2100 = -631_152_000, 4_102_444_800
_LONGEST_PERIOD_DAYS = 50 * 365  # any longer, and years of two digits fell in the wrong century


def looks_like_dates(cells: Cells) -> bool:
    if not cells.is_text:
        return False
    spread = cells.entries.gather_every(len(cells.entries) // 5000 + 1)
    if not stripped(spread).str.contains(DATE_PATTERN).any():
        return False
    dated = cells.counts @ cells.bare.str.contains(DATE_PATTERN).to_numpy()
    return bool(
        dated
        and dated >= 0.7 * (cells.counts @ (cells.bare.str.len_bytes() > 4).to_numpy())
        and dated * 50 >= cells.counts @ (cells.bare != "").to_numpy()
    )


def times(cells: Cells, table: Table, date_format: str | None) -> Floats:
    """For each row, a number that rises with its date."""
    texts = [tidy(text) for text in cells.entries]

    def refusal(entry: int, fault: str) -> InvalidInput:
        row = cells.first_row(np.arange(len(texts)) == entry)
        return InvalidInput(
            "unreadable_date",
            f"Column {shown(cells.name)} has {shown(texts[entry])} on line {table.line(row)}, "
            f"{fault}. Give every row a date, and set `date_format`, such as %d/%m/%Y, or write "
            "them as 2026-03-31.",
        )

    for entry, text in enumerate(texts):
        if text_key(text) in BLANK_IN_NUMBERS:
            raise refusal(entry, "which is blank")
    texts, forms = _possible_forms(texts, date_format, _FORMATS)
    if not forms:
        return cells.by_row(np.array(texts, float))
    readings = _readings(texts, forms) or [np.full(len(texts), np.nan)]
    whole = [reading for reading in readings if not np.isnan(reading).any()]
    if not whole:
        best = min(readings, key=lambda reading: np.isnan(reading).sum())
        raise refusal(int(np.isnan(best).argmax()), "which is no date like the others")
    for other in whole[1:]:
        if (whole[0].argsort(kind="stable") != other.argsort(kind="stable")).any():
            raise refusal(int((other != whole[0]).argmax()), "where day and month could be swapped")
    return cells.by_row(whole[0])


def days(cells: Cells, date_format: str | None = None) -> NDArray[np.datetime64] | None:
    """Each row's day, or NaT for a blank. None unless they can be read in just one way."""
    entries = cells.bare if cells.is_text else cells.entries.cast(pl.String).fill_null("")
    if date_format is None:
        entries = entries.str.replace(rf"(?i)[t,: ]+{_TIME}$", "")
    distinct = entries.unique()
    if len(distinct) > _LONGEST_PERIOD_DAYS:
        return None
    dated = [text for text in distinct if text_key(text) not in BLANK_IN_NUMBERS]
    texts, forms = _possible_forms(list(map(tidy, dated)), date_format, _DAY_FORMATS)
    whole = [each for each in _readings(texts, forms) if not np.isnan(each).any()]
    if not whole or any((other != whole[0]).any() for other in whole):
        return None
    found = whole[0].astype(np.int64).astype("datetime64[s]").astype("datetime64[D]")
    place = entries.cast(pl.Enum(dated), strict=False).to_physical().cast(pl.Int64).fill_null(-1)
    return cells.by_row(np.append(found, np.datetime64("NaT", "D"))[place.to_numpy()])


def period_of(cells: Cells, date_format: str | None = None) -> Period | None:
    if (found := days(cells, date_format)) is None:
        return None
    distinct = np.unique(found[~np.isnat(found)])
    if (distinct[-1] - distinct[0]).astype(int) > _LONGEST_PERIOD_DAYS:
        return None
    months = distinct.astype("datetime64[M]")
    first, last = (months if (months == distinct).all() else distinct)[[0, -1]]
    return Period(column=cells.name, first=str(first), last=str(last))


def _possible_forms(
    texts: list[str], date_format: str | None, usual: list[str]
) -> tuple[list[str], Sequence[str | None]]:
    """With the texts as those forms need them. None stands for ISO 8601."""
    if date_format:
        return texts, [date_format]
    if texts and all(re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) for text in texts):
        return _numbers_as_dates(texts)
    return texts, [None, *usual] if texts else []


def _readings(texts: list[str], forms: Sequence[str | None]) -> list[Floats]:
    """The texts as seconds, in each form that fits the first."""
    return [
        np.array([_seconds(text, form) for text in texts])
        for form in forms
        if not np.isnan(_seconds(texts[0], form))
    ]


def _numbers_as_dates(texts: list[str]) -> tuple[list[str], list[str]]:
    """The formats that read most, as in 12.2025 or 31122025. With none, the numbers just rise."""
    longest = max(map(len, texts))
    if any("." in text for text in texts):
        forms = ["%m.%Y", "%Y.%m"]
    else:
        forms = _DIGIT_FORMATS.get(longest + (longest == 7), [])
        texts = [text.zfill(longest + longest % 2) for text in texts] if forms else texts
    sample = sorted(set(texts))[:: len(texts) // 200 + 1]

    def reads_most(form: str) -> bool:
        seconds = np.array([_seconds(text, form) for text in sample])
        return bool(np.mean((seconds > _SECONDS_AT_1950) & (seconds < _SECONDS_AT_2100)) > 0.7)

    return texts, list(filter(reads_most, forms))


def _seconds(text: str, form: str | None) -> float:
    try:
        moment = datetime.fromisoformat(text) if form is None else datetime.strptime(text, form)
    except ValueError, re.error:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
