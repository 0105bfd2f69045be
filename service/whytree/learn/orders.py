"""A category with an order is learned as a number: its level codes, which rise with the risk."""

import numpy as np

from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT


def as_learned(feature: Feature, column: Column) -> Column:
    if not feature.order or column.levels is None:
        return column
    is_ordered = column.levels >= feature.ordered_codes[0]
    levels = np.where(is_ordered, np.int16(AMOUNT), column.levels)
    return Column(np.where(is_ordered, column.levels, np.nan), None if is_ordered.all() else levels)


def as_read(feature: Feature, column: Column) -> Column:
    """Undoes `as_learned`."""
    if not feature.order or column.amounts is None:
        return column
    codes = column.amounts
    if column.levels is not None:
        codes = np.where(column.levels == AMOUNT, codes, column.levels)
    return Column(None, codes.astype(np.int16))
