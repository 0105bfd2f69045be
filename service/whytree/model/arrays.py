"""Array operations that several packages need."""

import numpy as np

from whytree.model.types import Floats, Ints


def sum_by(group: Ints, values: Floats | None, groups: int = 0) -> Floats:
    """Each group's sum of `values`, or without them its number of rows."""
    return np.asarray(np.bincount(group, values, groups), float)


def sum_rows_by(group: Ints, table: Floats, groups: int) -> Floats:
    """`sum_by` for each column of a table."""
    return np.stack([sum_by(group, column, groups) for column in table.T], axis=1)
