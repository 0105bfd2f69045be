"""Columns and conditions in SQL that means the same on SQLite and PostgreSQL."""

import math
import string

from whytree.export.conditions import Condition, as_number, spellings
from whytree.model.features import Feature
from whytree.model.levels import BLANK

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# PostgreSQL widens a `real` of 43.1 to 43.099998, but writes it as 43.1, so there a number is read
# from its text. SQLite has only doubles, and writes them with too few digits.
_REAL_IS_DOUBLE = "CAST(0.1 AS REAL) = CAST(0.1 AS DOUBLE PRECISION)"


def readings(feature: Feature, place: int) -> list[str]:
    """The column as `text_N`, and as `number_N`, which is NULL for all but a number or a band."""
    column = 'applicants."' + feature.name.replace('"', '""') + '"'
    text = f"LOWER(TRIM(COALESCE(CAST({column} AS TEXT), '')))"
    if not feature.is_numeric:
        return [f"{text} AS text_{place}"]
    bands = "".join(
        f"WHEN {text} = {quoted(band.text.lower())} THEN {_number(band.value)} "
        for band in feature.bands
    )
    # SQLite would cast any text to some number, so the text must have the shape of one. The two
    # engines share no pattern syntax, so it is taken apart from the left.
    unsigned = f"SUBSTR({text}, CASE WHEN SUBSTR({text}, 1, 1) IN ('+', '-') THEN 2 ELSE 1 END)"
    exponent = f"LTRIM({unsigned}, '0123456789.')"
    shape = [
        f"RTRIM({exponent}, '0123456789') IN ('', 'e', 'e+', 'e-')",
        f"{exponent} NOT IN ('e', 'e+', 'e-')",
        f"{text} NOT LIKE '%.%.%'",
        f"SUBSTR(LTRIM({unsigned}, '.'), 1, 1) NOT IN ('', 'e')",
    ]
    amount = (
        f"CASE WHEN {_REAL_IS_DOUBLE} THEN CAST({column} AS DOUBLE PRECISION) "
        f"ELSE CAST({text} AS DOUBLE PRECISION) END"
    )
    number = f"CASE {bands}WHEN {' AND '.join(shape)} THEN {amount} END"
    return [f"{text} AS text_{place}", f"{number} AS number_{place}"]


def sql_test(condition: Condition, place: int) -> str:
    feature, number, parts = condition.feature, f"number_{place}", []
    codes = {code: as_number(level) for level, code in feature.codes.items() if feature.is_numeric}
    specials = [_number(each) for each in map(as_number, feature.special) if each is not None]
    not_special = f" AND {number} NOT IN ({', '.join(specials)})" if specials else ""
    if condition.below is not None:
        parts.append(f"{number} < {_number(condition.below)}{not_special}")
    if condition.at_least == -math.inf:
        parts.append(f"{number} IS NOT NULL{not_special}")
    elif condition.at_least is not None:
        parts.append(f"{number} >= {_number(condition.at_least)}{not_special}")
    if amounts := [
        _number(each) for code in condition.codes if (each := codes.get(code)) is not None
    ]:
        parts.append(f"{number} IN ({', '.join(amounts)})")
    # A code is also looked for as text, since 1 may be written as true.
    if words := tuple(code for code in condition.codes if feature.coded or codes.get(code) is None):
        texts = set(spellings(feature, words))
        # SQLite lowers ASCII letters only, so other letters are listed in their usual cases.
        for level in (feature.level(code) for code in words if code != BLANK):
            texts |= {
                form.translate(_ASCII_LOWER) for form in (level, level.upper(), level.title())
            }
        parts.append(f"text_{place} IN ({', '.join(map(quoted, sorted(texts)))})")
    return parts[0] if len(parts) == 1 else f"({' OR '.join(parts) or '1 = 0'})"


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _number(number: float) -> str:
    return repr(number)
