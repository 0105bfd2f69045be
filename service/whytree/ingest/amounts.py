"""Numbers as people write them: `1.299,50`, `$1,200`, `(35)`, `13.7%`, `36 months`."""

import re
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from whytree.tree.features import MAX_AMOUNT
from whytree.tree.types import Bools, Floats

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = (
    r"(?:US|R|C|A|CA|AU|NZ)?\$|[€£¥₹₽₩₺₦]|USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|SEK|NOK|DKK|PLN|kr|zł"
)
_PERIOD = r"(?:day|week|month|year|yr|mo|mth)s?"
UNIT = f"(?i:{_CURRENCY}|%|{_PERIOD})"
_SAME_UNIT = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹", "jpy": "¥"} | {
    "yr": "year", "mo": "month", "mth": "month",
}  # fmt: skip
_MINUS = "-\u2212\u2013"
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# One mark with three digits after it: thousands to some, decimals to others.
AMBIGUOUS = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"


@cache
def amount_pattern(mark: Mark) -> str:
    """A whole cell that is a number with this decimal mark. Python and polars both read it."""
    group = f"[{',' if mark == '.' else '.'}{_SPACES}'\u2019]"
    lakhs = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|{lakhs})"
    number = f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    gap, sign = f"[{_SPACES}]*", f"[{_MINUS}+]"
    before, after = f"(?:(?i:{_CURRENCY}){gap})?", f"(?:{gap}{UNIT})?"
    forms = [
        f"(?:{sign}{gap})?{before}{number}{after}",
        f"{before}{sign}{number}{after}",
        f"{before}{number}[{_MINUS}]{after}",
        rf"{before}\({before}{number}{after}\){after}",
    ]
    return f"^(?:{'|'.join(forms)})$"


def stripped(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars(f"{_SPACES}\t\n'\"")


def readable(texts: pl.Series, mark: Mark) -> Bools:
    return texts.str.contains(amount_pattern(mark)).fill_null(False).to_numpy()


def ambiguous(texts: pl.Series) -> Bools:
    return texts.str.contains(AMBIGUOUS).fill_null(False).to_numpy()


def unit_key(unit: str) -> str:
    unit = unit.casefold().removesuffix("s")
    return _SAME_UNIT.get(unit, unit)


def parse(texts: pl.Series, mark: Mark, fits: Bools) -> tuple[Floats, dict[str, Bools]]:
    """The amounts, NaN where a cell is none; and for each unit, the cells that carry it.

    `fits` is `readable(texts, mark)`. Plain decimals such as `5.1` are read under either mark.
    """
    amounts = np.full(len(texts), np.nan)
    written = np.flatnonzero(fits)
    if len(others := np.flatnonzero(~fits)):
        amounts[others] = texts.gather(others).cast(pl.Float64, strict=False).to_numpy()
    units: dict[str, Bools] = {}
    if len(written):
        part = texts if len(written) == len(texts) else texts.gather(written)
        for unit, rows in _units_in(part):
            units.setdefault(unit_key(unit), np.zeros(len(texts), bool))[written[rows]] = True
            part = part.str.replace_all(unit, "", literal=True)
        part = part.str.replace_all("," if mark == "." else ".", "", literal=True)
        if mark == ",":
            part = part.str.replace(",", ".", literal=True)
        values = part.cast(pl.Float64, strict=False).to_numpy(writable=True)
        if len(rest := np.flatnonzero(np.isnan(values))):
            odd = part.gather(rest)
            negative = odd.str.contains(rf"^[^0-9]*[{_MINUS}(]|[{_MINUS}][^0-9]*$").to_numpy()
            digits = odd.str.replace_all(f"^[^0-9.]+|[^0-9.]+$|[{_SPACES}'\u2019]", "")
            values[rest] = digits.cast(pl.Float64, strict=False).to_numpy() * (1 - 2 * negative)
        amounts[written] = values
    amounts[~(np.abs(amounts) <= MAX_AMOUNT)] = np.nan
    return amounts, units


def _units_in(texts: pl.Series) -> list[tuple[str, Bools]]:
    """Each spelling of a unit, longest first, with its cells. A pass for each beats extracting."""
    found: dict[str, Bools] = {}
    unexplained, rest = np.ones(len(texts), bool), texts
    while len(rest):
        example = rest[0]
        if not re.search(UNIT, example):
            example = next(iter(rest.filter(rest.str.contains(UNIT)).head(1)), "")
        if (match := re.search(UNIT, example)) is None:
            break
        found[match[0]] = texts.str.contains(match[0], literal=True).to_numpy()
        unexplained &= ~found[match[0]]
        rest = texts.filter(unexplained)
    return sorted(found.items(), key=lambda item: -len(item[0]))
