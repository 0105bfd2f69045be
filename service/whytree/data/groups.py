"""Rows grouped by any column: by category, by band of amounts, or by month, quarter or year."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whytree.data.columns.categories import TooManyCategories, category_feature
from whytree.data.columns.cells import Cells
from whytree.data.columns.conversion import Converter
from whytree.data.columns.dates import days, looks_like_dates
from whytree.data.columns.inference import Inference
from whytree.data.guards.objections import named_as_code
from whytree.data.guards.protected import AGE, ELDERLY, protected_attribute
from whytree.data.names import shown
from whytree.data.options import ColumnOptions
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.features import MAX_LEVELS, Column, Feature, number_text
from whytree.model.levels import AMOUNT
from whytree.model.types import Floats, Ints

_MOST_SINGLE_AMOUNTS = 12  # more are put in bands
_BANDS = 5
_MOST_PERIODS = 24
_DIGITS_OF_A_DATE = r"^((19|20)\d\d(0[1-9]|1[012])([0-3]\d)?)?$"


@dataclass(frozen=True)
class Groups:
    """The first is that of the blanks. A group may have no rows."""

    names: list[str | None]
    of_row: Ints

    def rows(self) -> list[Ints]:
        """By group."""
        sizes = np.bincount(self.of_row, minlength=len(self.names))
        return np.split(self.of_row.argsort(kind="stable"), sizes.cumsum()[:-1])


def groups_of(table: Table, series: pl.Series, option: str, bands: Sequence[float]) -> Groups:
    """`series` is text. `bands` are the amounts at which a new band starts."""
    cells, attribute = Cells(series), protected_attribute(series.name)
    are_dates = looks_like_dates(cells) or cells.bare.str.contains(_DIGITS_OF_A_DATE).all()
    if not bands and are_dates and (dates := days(cells)) is not None:
        return _by_period(dates)
    holds_codes = named_as_code(series.name) or attribute not in (None, AGE)
    if bands or not holds_codes:
        feature, column = _as_amounts(table, cells, option, is_required=bool(bands))
        if feature and column and column.amounts is not None:
            edges = sorted(set(bands)) or _usual_edges(column.amounts, attribute == AGE)
            if edges:
                return _by_band(feature, column, edges)
    try:
        feature = category_feature(cells, ColumnOptions())
    except TooManyCategories:
        raise InvalidInput(
            "too_many_categories",
            f"The `{option}` column {shown(series.name)} has over {MAX_LEVELS:,} different texts. "
            "Name one with fewer.",
            option,
        ) from None
    codes = np.asarray(Converter(feature).convert(cells, ".").levels)
    return Groups([None, *feature.levels], codes)


def _as_amounts(
    table: Table, cells: Cells, option: str, is_required: bool
) -> tuple[Feature | None, Column | None]:
    try:
        feature, column = Inference(table, cells.marks).typed(
            cells, ColumnOptions(direction="free")
        )
    except InvalidInput as error:
        cause = error.detail.partition(" Mend the cell")[0]
        feature = None
    else:
        cause = f"Column {shown(cells.name)} does not hold plain numbers."
    if feature and feature.minimum is not None and not feature.bands:
        return feature, column
    if is_required:
        raise InvalidInput(
            "invalid_bands", f"`bands` needs numbers in `{option}`. {cause}", "bands"
        )
    return None, None


def _usual_edges(amounts: Floats, is_age: bool) -> list[float]:
    """None where the values are few enough to stand alone."""
    known = amounts[~np.isnan(amounts)]
    if is_age and 15 < np.median(known) < 2 * ELDERLY:  # years, and not codes or dates of birth
        return [ELDERLY]
    if len(np.unique(known)) <= _MOST_SINGLE_AMOUNTS:
        return []
    quantiles = np.quantile(known, np.arange(1, _BANDS) / _BANDS, method="higher")
    # Where one value fills most bands, the rest still get one.
    edges = quantiles[quantiles > known.min()].tolist() or [known[known > known.min()].min()]
    return sorted(set(edges))


def _by_band(feature: Feature, column: Column, edges: Sequence[float]) -> Groups:
    texts = list(map(number_text, edges))
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    bands = [f"under {texts[0]}", *between, f"{texts[-1]} and over"]
    of_row = 1 + np.searchsorted(edges, np.asarray(column.amounts), "right")
    if (levels := column.levels) is not None:
        of_row = np.where(levels == AMOUNT, of_row, (levels > 0) * (len(bands) + levels))
    return Groups([None, *bands, *feature.levels], of_row)


def _by_period(dates: NDArray[np.datetime64]) -> Groups:
    is_dated = ~np.isnat(dates)
    months = dates[is_dated].astype("datetime64[M]").astype(np.int64)
    span = next((each for each in (1, 3) if np.ptp(months // each) < _MOST_PERIODS), 12)
    starts, place = np.unique(months // span * span, return_inverse=True)
    names: list[str | None] = [None]
    for years, month in zip(*np.divmod(starts, 12), strict=True):
        within = {1: f"-{month + 1:02}", 3: f" Q{month // 3 + 1}", 12: ""}[span]
        names.append(f"{1970 + years}{within}")
    of_row = np.zeros(len(dates), np.intp)
    of_row[is_dated] = 1 + place
    return Groups(names, of_row)
