"""Why a column should stay out of the tree."""

import numpy as np

from whytree.data.guards.naming import Name
from whytree.data.guards.protected import protected_attribute
from whytree.data.guards.vocabulary import common
from whytree.model.features import Column, Feature
from whytree.model.types import Floats

DATE = "It holds dates, and every new applicant's date lies past them."
TEXT = "Its texts nearly all differ, like ids or free text."
IDS = "It holds row numbers or ids."
TOO_MANY = "It has over 1,000 different texts, like free text or ids."
SIDE_NOTES = "It has no name and is nearly empty, like notes at the side."
LEAK = "It all but reproduces the target, so it was probably recorded after the outcome."
ONE_LABEL = "It is filled for one label only, so it was probably recorded after the outcome."
AFTERWARDS = "It is named as something that happens after an application is decided."

_YEARS = (1950, 2100)
_MONTHS = (190_001, 210_012)
_DAY_COUNTS = (3000, 60_000)  # from 1900 in spreadsheets, 1960 in SAS and Stata, and 1970 in R
_RECENT_SPREADSHEET_DAYS = (36_526, 49_310)  # 2000 to 2034
_SECONDS_AND_FINER = [(5e8 * scale, 5e9 * scale) for scale in (1, 1e3, 1e6, 1e9)]


def named_as_code(name: str) -> bool:
    """Whether the name alone shows that numbers under it are labels, to be kept as written."""
    return Name(name).is_postcode or Name(name).is_id


def too_many_objection(name: str) -> str:
    return IDS if Name(name).has("id") else TOO_MANY


def protected_objection(name: str, feature: Feature | None = None) -> str | None:
    attribute = protected_attribute(name, feature)
    return f"It looks like a protected attribute ({attribute})." if attribute else None


def hindsight_objection(name: str) -> str | None:
    named = Name(name)
    return AFTERWARDS if named.has("outcome") and not named.has("earlier") else None


def objection(feature: Feature, column: Column, unnamed: bool, alone: bool) -> str | None:
    """What the column's own values say against it. `alone`: no other column is on offer."""
    kinds = (
        len(feature.level_codes)
        + (feature.minimum is not None)
        + (feature.minimum != feature.maximum)
    )
    if kinds == 1:
        return "It is empty." if feature.blanks else "It is constant: every row has the same value."
    name = Name(feature.name)
    if column.amounts is None:
        assert column.levels is not None
        filled, distinct = np.count_nonzero(column.levels), len(feature.levels)
        all_differ = distinct == filled >= (2 if name.is_id else 10)
        if all_differ or (distinct > 20 and 2 * distinct > filled):
            return IDS if name.has("id") else TEXT
        return None
    if feature.minimum is None or feature.maximum is None:
        return None
    low, high = feature.minimum, feature.maximum
    if _are_dates(name, column.amounts, low, high, feature.whole):
        return DATE
    if feature.whole and _are_ids(name, column.amounts, low, high, unnamed, alone):
        return IDS
    return None


def _are_ids(
    name: Name, amounts: Floats, low: float, high: float, unnamed: bool, alone: bool
) -> bool:
    rows = len(amounts)
    # A few numbers in a row can be chance. Blank targets may have taken some rows away.
    in_a_row = rows <= high - low + 1 <= 1.05 * rows and rows >= (30 if low in (0, 1) else 200)
    if unnamed or name.last in common("numbering") or name.words[:1] == ["unnamed"]:
        least_distinct = 0.9
    elif name.has("amount"):
        return False
    elif name.has("id"):
        least_distinct = 0.5  # a customer may have several loans
    elif name.has("numbering") and low >= rows:  # a count would start near 0
        least_distinct = 0.9
    elif in_a_row and not alone:
        least_distinct = 1
    else:
        return False
    return len(np.unique(amounts)) >= least_distinct * rows


def _are_dates(name: Name, amounts: Floats, low: float, high: float, whole: bool) -> bool:
    """Dates written as 20260331, as a year or month, as a count of days, or as Unix time."""

    def within(span: tuple[float, float]) -> bool:
        return span[0] <= low and high <= span[1]

    if whole and within((19000101, 21001231)):
        month, day = np.divmod(amounts[~np.isnan(amounts)] % 10000, 100)
        if ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return True
    if whole and within((1_011_950, 31_122_100)) and not name.is_amount:  # 31122025, or 12312025
        rest, year = np.divmod(amounts[~np.isnan(amounts)], 10000)
        first, second = np.divmod(rest, 100)
        is_day = (np.minimum(first, second) <= 12) & (second >= 1) & (second <= 31)
        if (is_day & (year >= _YEARS[0]) & (year <= _YEARS[1])).all() and (year != 2000).any():
            return True
    if name.has("amount") and name.head != "time":
        return False
    if within(_YEARS):  # but not the year in which a car or a house was built
        is_plain_year = name.has("year") and len(name.words) == 1
        return whole and (is_plain_year or name.has("date") or name.has("event"))
    if name.has("date") or name.has("event"):
        fits = any(map(within, (_DAY_COUNTS, _MONTHS, *_SECONDS_AND_FINER)))
        if name.has("date") or not fits:
            return fits
        # `approved` may as well be an amount. Those are round, or spread widely.
        return high < 2 * low and _are_not_round(amounts)
    return (
        whole
        and within(_RECENT_SPREADSHEET_DAYS)
        and not name.has("numbering")
        and len(np.unique(amounts)) >= 20
        and _are_not_round(amounts)
    )


def _are_not_round(amounts: Floats) -> bool:
    known = amounts[~np.isnan(amounts)]
    return bool(np.mean(known % 50 == 0) < 0.9)
