"""Numbers as people write them: `1.299,50`, `$1,200`, `(35)`, `13.7%`, `36 months`."""

import re
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from whytree.model.features import MAX_AMOUNT
from whytree.model.types import Bools, Floats

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

_SPACES = " \u00a0\u202f\u2009"
_ISO_4217 = """
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN
    BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS
    GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW
    KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN
    NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK
    SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES
    VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
"""
_SIGNS = "[$¢£¤¥֏৳฿៛\u20a0-\u20c0\ufdfc\uff04\uffe0\uffe1\uffe5\uffe6円元원]"
_LOCAL = r"kr\.?|zł|kč|ft|lei|rs\.?|rp\.?|rmb?|ksh|tl|s/\.?|fr\.|\u0440\u0443\u0431\.?|грн\.?|лв\.?"
# Capitals only for the rarer codes, as many are also words.
_CURRENCY = (
    rf"(?i:(?:US|R|C|A|CA|AU|NZ|HK|S|NT|MX|RD)\$|USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|SEK|NOK|DKK|PLN)"
    rf"|{'|'.join(_ISO_4217.split())}|{_SIGNS}|(?i:{_LOCAL})|\bR"
)
_PERIOD = r"(?:day|week|month|year|yr|mo|mth)s?"
UNIT = f"(?:{_CURRENCY}|%|(?i:{_PERIOD}))"
_SAME_UNIT = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹", "jpy": "¥"} | {
    "ngn": "₦", "rub": "₽", "krw": "₩", "try": "₺", "php": "₱", "vnd": "₫",
    "yr": "year", "mo": "month", "mth": "month",
}  # fmt: skip
_MINUS = "-\u2212\u2013"
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# One mark with three digits after it: thousands to some, decimals to others.
AMBIGUOUS = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
DASH = "[-\u2013\u2014]"
# What an accounting format shows for 0.
CURRENCY_DASH = rf"^(?:(?:{_CURRENCY})\s*{DASH}|{DASH}\s*(?:{_CURRENCY}))$"
GROUPED = r"[0-9],[0-9]{3}|[0-9]{3}[.,][0-9]{2}(?:[^0-9]|$)"  # as only money is written
# With a currency, or with groups of thousands or cents.
FORMATTED = rf"{_CURRENCY}|[0-9][.,{_SPACES}'][0-9]{{3}}\)?$|[0-9]{{3}}[.,][0-9]{{2}}\)?$"
_FORMATTED_NUMBER = r"[0-9]{1,3}(?:[., ][0-9]{3})+(?:[.,][0-9]{2})?|[0-9]+[.,][0-9]{2}"
# An amount beside letters that are no known unit, as in `5000.00 CR` or `Tk 5,000`.
WRAPPED = (
    rf"^[^0-9<>≤≥]{{0,8}}(?:{_FORMATTED_NUMBER})(?: ?[^0-9 +]{{1,12}})?$"
    r"|^-?[0-9]{3,}(?: [^0-9 +]{1,12}| ?[CD]R)$"
)
# As a currency, R1 and RM12 would be amounts. With no cell written as money, they are codes.
LIKE_A_CODE = r"^[A-Za-z]{1,3}[0-9]{1,3}$|^[A-Za-z]{1,3}0[0-9]+$"


@cache
def amount_pattern(mark: Mark) -> str:
    """A whole cell that is a number with this decimal mark. Python and polars both read it."""
    group = f"[{',' if mark == '.' else '.'}{_SPACES}'\u2019]"
    lakhs = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|{lakhs})"
    number = f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    gap, sign = f"[{_SPACES}]*", f"[{_MINUS}+]"
    before, after = f"(?:(?:{_CURRENCY}){gap})?", f"(?:{gap}{UNIT})?"
    forms = [
        f"(?:{sign}{gap})?{before}{number}{after}",
        f"{before}{sign}{number}{after}",
        f"{before}{number}[{_MINUS}]{after}",
        rf"{before}\({before}{number}{after}\){after}",
    ]
    return f"^(?:{'|'.join(forms)})$"


def stripped(texts: pl.Series) -> pl.Series:
    """Without what spreadsheets wrap a cell in, as in `="007"`, and marks that do not show."""
    return texts.str.strip_chars(f"{_SPACES}\t\n'\"=\u201c\u201d\u200b\u200e\u200f\ufeff")


def is_number(text: str) -> bool:
    """With either decimal mark."""
    if not any(map(str.isdigit, text)) or re.match(LIKE_A_CODE, text):
        return False
    return any(re.match(amount_pattern(m), text) for m in MARKS)


def readable(texts: pl.Series, mark: Mark) -> Bools:
    return texts.str.contains(amount_pattern(mark)).fill_null(False).to_numpy()


def unit_key(unit: str) -> str:
    unit = unit.casefold().removesuffix(".")
    unit = unit.removesuffix("s") if re.fullmatch(_PERIOD, unit) else unit
    return _SAME_UNIT.get(unit, unit)


def parse(texts: pl.Series, mark: Mark, fits: Bools) -> tuple[Floats, dict[str, Bools]]:
    """The amounts, NaN where a cell is none; and for each unit, the cells that carry it.

    `fits` is `readable(texts, mark)`. Plain decimals such as `5.1` are read under either mark.
    """
    amounts = np.full(len(texts), np.nan)
    written = np.flatnonzero(fits)
    if len(written) < len(fits):
        others = np.flatnonzero(~fits)
        amounts[others] = texts.gather(others).cast(pl.Float64, strict=False).to_numpy()
    units: dict[str, Bools] = {}
    if len(written):
        part = texts if len(written) == len(texts) else texts.gather(written)
        for unit, rows in _units_in(part):
            units.setdefault(unit_key(unit), np.zeros(len(texts), bool))[fits] |= rows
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
        amounts[fits] = values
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
