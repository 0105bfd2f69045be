"""Applicants sent as JSON objects, converted as the model's training file was."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from whytree.data.applicant_file import invalid_value
from whytree.data.columns.amounts import AMBIGUOUS, PLAIN
from whytree.data.columns.cells import Cells
from whytree.data.columns.conversion import INVALID, Converter
from whytree.data.names import shown, suggestion
from whytree.errors import InvalidInput
from whytree.forks import fork_safe
from whytree.model.features import MAX_AMOUNT, Feature, number_text
from whytree.model.levels import AMOUNT, BLANK, UNSEEN
from whytree.model.routing import Values
from whytree.model.spelling import text_key

MAX_INTEGER = 2**63  # a longer one could not be echoed or stored as JSON
_ABSENT = object()
_NO_VALUE = (math.nan, INVALID)


class ApplicantReader:
    """With `are_stored`, no text is refused for its form: a file once gave it a decision."""

    def __init__(self, features: Sequence[Feature], are_stored: bool = False) -> None:
        self.features, self._are_stored = features, are_stored
        self._converters = [Converter(feature) for feature in features]
        self._ordinary = [
            each.feature.type == "number" and not each.special_amounts for each in self._converters
        ]
        self._read_text = lru_cache(maxsize=1024)(self._read_new_text)

    def read(
        self, applicants: Sequence[Mapping[str, object]]
    ) -> tuple[Values, dict[int, InvalidInput]]:
        """An applicant who has an error holds placeholders, and must not be answered."""
        errors: dict[int, InvalidInput] = {}
        amounts: list[list[Any]] = []
        levels = np.full((len(self.features), len(applicants)), AMOUNT, np.int16)
        for place, feature in enumerate(self.features):
            name, ordinary = feature.name, self._ordinary[place]
            amounts.append(values := [applicant.get(name, _ABSENT) for applicant in applicants])
            for row, value in enumerate(values):
                if ordinary and type(value) in (float, int) and -MAX_INTEGER < value < MAX_INTEGER:  # type: ignore[operator]
                    continue
                values[row], level = self._read(place, value)
                if level == INVALID:
                    level = UNSEEN
                    if row not in errors:
                        absent = value is _ABSENT
                        errors[row] = (
                            self._missing(name, applicants[row])
                            if absent
                            else invalid_value(feature)
                        )
                levels[place, row] = level
        return Values(np.array(amounts, float).reshape(levels.shape), levels), errors

    def _read(self, place: int, value: object) -> tuple[float, int]:
        converter = self._converters[place]
        if isinstance(value, str):
            fits = len(value) <= converter.longest_text or self._are_stored
            return self._read_text(place, value) if fits else _NO_VALUE
        if value is None:
            return math.nan, BLANK
        limit = MAX_INTEGER - 1 if isinstance(value, int) else MAX_AMOUNT
        if not isinstance(value, int | float) or not -limit <= value <= limit:
            return _NO_VALUE
        if converter.feature.type == "category":
            return self._read_text(
                place, number_text(value) if isinstance(value, float) else str(value)
            )
        if isinstance(value, bool):
            return _NO_VALUE
        level = converter.special_amounts.get(value, AMOUNT)
        return float(value) if level == AMOUNT else math.nan, level

    def _read_new_text(self, place: int, text: str) -> tuple[float, int]:
        converter = self._converters[place]
        feature = converter.feature
        # A program sends "NaN" when its arithmetic failed, and null when it has no value.
        if (text_key(text) == "nan" or "\0" in text) and not self._are_stored:
            return _NO_VALUE
        if feature.type == "category":
            return math.nan, converter.category(text)
        # The common forms skip polars, which takes a millisecond for one cell.
        bare = text.strip(" ").removesuffix("%") if feature.unit == "%" else text
        if PLAIN.fullmatch(bare) and (feature.decimal == "." or _is_clear(text)):
            return self._read(place, float(bare))
        return _read_formatted(feature, text)

    def _missing(self, name: str, applicant: Mapping[str, object]) -> InvalidInput:
        others = applicant.keys() - {feature.name for feature in self.features}
        hint = suggestion(name, sorted(others)[:200]).replace("nearest", "nearest key sent")
        return InvalidInput(
            "missing_feature",
            f"`features` needs {shown(name)}; send null for a blank.{hint}",
            f"features.{name}",
        )


def _is_clear(text: str) -> bool:
    """Whether a point in it can only be a decimal mark."""
    return bool(PLAIN.fullmatch(text)) and not re.match(AMBIGUOUS, text)


@fork_safe
def _read_formatted(feature: Feature, text: str) -> tuple[float, int]:
    """Such as `$1,200` or `Exempt`, just as a file's cell is read."""
    column = Converter(feature).convert(Cells(pl.Series([text])), feature.decimal)
    assert column.amounts is not None
    return float(column.amounts[0]), AMOUNT if column.levels is None else int(column.levels[0])
