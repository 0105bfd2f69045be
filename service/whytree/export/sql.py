"""A model as one SELECT that runs unchanged on SQLite and PostgreSQL."""

import math
import string

from whytree.export.conditions import (
    Condition,
    as_number,
    branches,
    fires,
    lets_approve,
    safeguards,
    spellings,
)
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import BLANK

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# PostgreSQL widens a `real` of 43.1 to 43.099998, but writes it as 43.1, so there a number is read
# from its text. SQLite has only doubles, and writes them with too few digits.
_REAL_IS_DOUBLE = "CAST(0.1 AS REAL) = CAST(0.1 AS DOUBLE PRECISION)"


def model_as_sql(model: ModelDocument) -> str:
    """One flat CASE, because engines limit how deep one can be nested."""
    place = {feature.name: index for index, feature in enumerate(model.inputs)}

    def test(condition: Condition) -> str:
        return _test(condition, place[condition.feature.name])

    rules = model.knock_outs
    cases = [([test(fires(model, rule))], "'declined'") for rule in rules if rule.declines]
    judged = [test(each) for rule in rules for each in lets_approve(model, rule)]
    if model.guarded_codes:
        needs = [f"({' OR '.join(map(test, any_of)) or '1 = 0'})" for any_of in safeguards(model)]
        cases.append((needs + judged, "'approved'"))
    waiting: list[tuple[int, list[str]]] = [(0, [])]
    while waiting:
        node, tests = waiting.pop()
        if model.nodes[node].question:
            waiting += [
                (child, [*tests, test(side)]) for side, child in branches(model, node)[::-1]
            ]
            continue
        outcome = model.outcome(node)
        if outcome == "approved":
            if model.guarded_codes:
                continue
            tests += judged
        is_label = isinstance(outcome, str)
        cases.append(
            (tests, _text(str(outcome)) if is_label else f"CAST({outcome!r} AS DOUBLE PRECISION)")
        )
    whens = "".join(
        f"    WHEN {' AND '.join(tests) or '1 = 1'} THEN {result}\n" for tests, result in cases
    )
    values = ",\n".join(
        f"    {part}"
        for name, at in place.items()
        for part in _readings(model.feature_by_name[name], at)
    )
    otherwise, name = ("'referred'", "decision") if model.policy else ("NULL", "prediction")
    source = f"  FROM (SELECT\n{values}\n  ) AS inputs\n" if values else ""
    return (
        f"-- Whytree model {model.id}\nSELECT applicants.*, (\n  SELECT CASE\n{whens}"
        f"    ELSE {otherwise}\n  END\n{source}) AS {name}\nFROM applicants\n"
    )


def _readings(feature: Feature, place: int) -> list[str]:
    """The column as `text_N`, and as `number_N`, which is NULL for all but a number or a band."""
    column = 'applicants."' + feature.name.replace('"', '""') + '"'
    text = f"LOWER(TRIM(COALESCE(CAST({column} AS TEXT), '')))"
    if not feature.is_numeric:
        return [f"{text} AS text_{place}"]
    bands = "".join(
        f"WHEN {text} = {_text(band.text.lower())} THEN {_number(band.value)} "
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


def _test(condition: Condition, place: int) -> str:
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
        parts.append(f"text_{place} IN ({', '.join(map(_text, sorted(texts)))})")
    return parts[0] if len(parts) == 1 else f"({' OR '.join(parts) or '1 = 0'})"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _number(number: float) -> str:
    return repr(number)
