"""Why a column should stay out of the tree."""

import re

import numpy as np

from whytree.ingest.names import words_of
from whytree.ingest.protected import is_postcode, protected_by_name, protected_by_values
from whytree.tree.features import Column, Feature

DATE = "It holds dates, and every new applicant's date lies past them."
TEXT = "Its texts nearly all differ, like ids or free text."
IDS = "It holds row numbers or ids."
LEAK = "It all but reproduces the target, so it was probably recorded after the outcome."
_ID_WORDS = {"id", "uuid", "guid", "ssn", "iban", "identifier", "rowid", "pk"}
_NUMBERING_WORDS = {
    "number", "no", "nr", "num", "nbr", "key", "ref", "reference", "index", "idx", "row",
    "seq", "serial", "phone", "unnamed",
}  # fmt: skip
_DATE_WORDS = {
    "date", "dt", "timestamp", "datetime", "opened", "closed", "created", "updated", "submitted",
}  # fmt: skip
_AMOUNT_WORDS = re.compile(
    r"\b(?:amount|amt|income|salary|balance|score|value|debt|price|years?|months?|days|rate|ratio)\b"
)


def named_as_code(name: str) -> bool:
    """Whether numbers under this name label things, so that their order means nothing."""
    return is_postcode(name) or _named_as_id(name)


def _named_as_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words_of(name)[-1:])


def too_many_objection(name: str) -> str:
    return (
        IDS if _named_as_id(name) else "It has over 1,000 different texts, like free text or ids."
    )


def protected_objection(name: str, feature: Feature | None = None) -> str | None:
    attribute = protected_by_name(name) or (feature and protected_by_values(feature))
    return f"It looks like a protected attribute ({attribute})." if attribute else None


def objection(feature: Feature, column: Column, unnamed: bool, alone: bool) -> str | None:
    """What the column's own values say against it. `alone`: no other column is on offer."""
    kinds = (
        len(feature.level_codes)
        + (feature.minimum is not None)
        + (feature.minimum != feature.maximum)
    )
    if kinds == 1:
        return "It is empty." if feature.blanks else "It is constant: every row has the same value."
    if column.amounts is None:
        assert column.levels is not None
        filled, distinct = np.count_nonzero(column.levels), len(feature.levels)
        if distinct == filled >= (2 if _named_as_id(feature.name) else 10) or (
            distinct > 20 and 2 * distinct > filled
        ):
            return IDS if _named_as_id(feature.name) else TEXT
        return None
    if not feature.whole or feature.minimum is None or feature.maximum is None:
        return None
    words, rows = words_of(feature.name), len(column)
    if _is_date_number(feature, column, words):
        return DATE
    numbering = unnamed or (
        bool(words) and (words[-1] in _NUMBERING_WORDS or words[0] == "unnamed")
    )
    # A few numbers in a row can be chance. Blank targets may have taken some rows away.
    in_a_row = (
        rows <= feature.maximum - feature.minimum + 1 <= 1.05 * rows
        and rows >= (30 if feature.minimum in (0, 1) else 200)
        and not alone
        and not _AMOUNT_WORDS.search(" ".join(words))
    )
    if (numbering or in_a_row) and len(np.unique(column.amounts)) >= (
        0.9 if numbering else 1
    ) * rows:
        return IDS
    return None


def _is_date_number(feature: Feature, column: Column, words: list[str]) -> bool:
    """Dates written as 20260331, as a spreadsheet's day count or as Unix time."""
    assert (
        column.amounts is not None and feature.minimum is not None and feature.maximum is not None
    )
    low, high = feature.minimum, feature.maximum
    if low >= 19000101 and high <= 21001231:
        month, day = np.divmod(column.amounts[~np.isnan(column.amounts)] % 10000, 100)
        if ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return True
    spans = ((20_000, 60_000), (190_001, 210_012), (5e8, 5e9), (5e11, 5e12))
    named = not _DATE_WORDS.isdisjoint(words) and "to" not in words
    named = named and not _AMOUNT_WORDS.search(" ".join(words))
    return named and any(start <= low and high <= end for start, end in spans)
