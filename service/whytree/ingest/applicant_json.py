"""Applicants sent as JSON objects, converted as the model's training file was."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from whytree.errors import InvalidInput
from whytree.ingest.amounts import AMBIGUOUS, PLAIN
from whytree.ingest.applicant_file import invalid_value
from whytree.ingest.cells import Cells
from whytree.ingest.conversion import INVALID, Converter
from whytree.ingest.results import Applicants
from whytree.ingest.words import shown, suggestion, text_key
from whytree.tree.features import AMOUNT, BLANK, MAX_AMOUNT, UNSEEN, Column, Feature, number_text

MAX_TEXT = 1000
_NO_VALUE = (math.nan, INVALID)


class ApplicantReader:
    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self._converters = [Converter(feature) for feature in features]
        self._read_text = lru_cache(maxsize=1024)(self._read_new_text)

    def read(self, applicants: Sequence[Mapping[str, object]]) -> Applicants:
        errors: dict[int, InvalidInput] = {}
        amounts = np.empty((len(self.features), len(applicants)))
        levels = np.full(amounts.shape, AMOUNT, np.int16)
        columns = []
        for place, feature in enumerate(self.features):
            name, is_number = feature.name, feature.type == "number"
            values: list[object] = [applicant.get(name, self) for applicant in applicants]
            ordinary = is_number and not self._converters[place].special_amounts
            has_levels = False
            for row, value in enumerate(values):
                if (
                    ordinary
                    and (type(value) is float or type(value) is int)
                    and -MAX_AMOUNT <= value <= MAX_AMOUNT
                ):
                    continue
                values[row], level = self._read(place, value)
                if level == INVALID:
                    level = UNSEEN
                    if row not in errors:
                        errors[row] = (
                            self._missing(name, applicants[row])
                            if value is self
                            else invalid_value(feature)
                        )
                levels[place, row], has_levels = level, True
            if is_number:
                amounts[place] = values
            columns.append(
                Column(amounts[place] if is_number else None, levels[place] if has_levels else None)
            )
        return Applicants(len(applicants), columns, errors)

    def _read(self, place: int, value: object) -> tuple[float, int]:
        converter = self._converters[place]
        if isinstance(value, str):
            return self._read_text(place, value) if len(value) <= MAX_TEXT else _NO_VALUE
        if value is None:
            return math.nan, BLANK
        if not isinstance(value, int | float) or not -MAX_AMOUNT <= value <= MAX_AMOUNT:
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
        if text_key(text) == "nan" or "\0" in text:
            return _NO_VALUE
        if feature.type == "category":
            return math.nan, converter.category(text)
        if PLAIN.fullmatch(text) and (feature.decimal == "." or not re.match(AMBIGUOUS, text)):
            return self._read(place, float(text))
        column = converter.convert(Cells(pl.Series([text])), feature.decimal)
        assert column.amounts is not None
        return float(column.amounts[0]), AMOUNT if column.levels is None else int(column.levels[0])

    def _missing(self, name: str, applicant: Mapping[str, object]) -> InvalidInput:
        others = applicant.keys() - {feature.name for feature in self.features}
        hint = suggestion(name, sorted(others)[:200]).replace("nearest", "nearest key sent")
        return InvalidInput(
            "missing_feature", f"`features` needs {shown(name)}; send null for a blank.{hint}"
        )
