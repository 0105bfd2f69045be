"""Array operations that several packages need."""

import numpy as np

from whytree.model.types import Floats, Ints

_ROWS_AN_EDGE, _MOST_COMPARED_EDGES = 400, 40


def sum_by(group: Ints, values: Floats | None, groups: int = 0) -> Floats:
    """Each group's sum of `values`, or without them its number of rows."""
    return np.asarray(np.bincount(group, values, groups), float)


def sum_rows_by(group: Ints, table: Floats, groups: int) -> Floats:
    """`sum_by` for each column of a table."""
    return np.stack([sum_by(group, column, groups) for column in table.T], axis=1)


def steps_of(amounts: Floats, edges: Floats) -> Ints:
    """How many of the sorted edges each amount reaches. A NaN's count means nothing."""
    if len(amounts) < _ROWS_AN_EDGE * len(edges) or len(edges) > _MOST_COMPARED_EDGES:
        return edges.searchsorted(amounts, "right")
    # A binary search mispredicts its branches, so a few plain passes are several times as fast.
    steps = np.zeros(len(amounts), np.uint8)
    for edge in edges.tolist():
        steps += (amounts >= edge).view(np.uint8)
    return steps


def distinct_rows(keys: Ints) -> tuple[Ints, Ints]:
    """One example of each distinct row, and each row's place among them. No key is below -1."""
    packed, size = np.zeros(len(keys), np.int64), 1
    for column in keys.T:
        span = int(column.max(initial=0)) + 2
        if size * span >= 1 << 62:
            packed, size = np.unique(packed, return_inverse=True)[1], len(keys)
        packed, size = packed * span + (column + 1), size * span
    distinct, which = np.unique(packed, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[which] = np.arange(len(keys))
    return examples, which
