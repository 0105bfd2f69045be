"""Slow, plain answers to check the fast ones against."""

from itertools import product

import numpy as np

from whytree.model.features import Column
from whytree.model.levels import AMOUNT


def weighted_impurity(criterion, target, weights):
    total = weights.sum()
    if criterion == "squared_error":
        return (weights * (target - np.average(target, weights=weights)) ** 2).sum()
    shares = np.bincount(target, weights) / total
    shares = shares[shares > 0]
    return total * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))


def every_split(column):
    """Each way to part the rows, with the greatest amount on the left."""
    levels = np.full(len(column), AMOUNT) if column.levels is None else column.levels
    amounts = np.full(len(column), np.nan) if column.amounts is None else column.amounts
    present = np.unique(levels[levels != AMOUNT])
    for low in [*np.unique(amounts[levels == AMOUNT])[:-1], np.inf]:
        for sides in product([False, True], repeat=len(present)):
            yield low, (amounts <= low) | np.isin(levels, present[list(sides)])


def best_split(columns, criterion, target, weights, min_leaf_rows=1):
    """The best gain, and the first (column, amount) that reaches it. None if nothing parts them."""
    whole = weighted_impurity(criterion, target, weights)
    found = [
        (
            whole - sum(weighted_impurity(criterion, target[s], weights[s]) for s in (left, ~left)),
            i,
            low,
        )
        for i, column in enumerate(columns)
        for low, left in every_split(column)
        if min(left.sum(), (~left).sum()) >= min_leaf_rows
    ]
    if not found:
        return None
    best = max(gain for gain, _, _ in found)
    return best, *min((i, low) for gain, i, low in found if gain >= best - 1e-11 * whole)


def random_column(random, rows, most_levels=4):
    kind = random.integers(7)
    if kind == 0:
        return Column(None, random.integers(random.integers(2), most_levels + 1, rows, np.int16))
    amounts = [
        random.normal(size=rows),
        random.integers(-2, 4, rows).astype(float),
        np.round(random.lognormal(0, 3, rows), 1) * (random.random(rows) < 0.6),
        300000 + random.integers(0, 50, rows) / 100,
        random.choice([-1e100, -0.0, 0.0, 5e-324, 1e-30, 1, np.nextafter(1, 2), 1e100], rows),
        random.integers(0, 45, rows).astype(float),
    ][kind - 1]
    if random.random() < 0.6:
        return Column(amounts, None)
    codes = random.integers(0, random.integers(1, most_levels + 1), rows)
    levels = np.where(random.random(rows) < 0.25, codes, AMOUNT).astype(np.int16)
    return Column(np.where(levels == AMOUNT, amounts, np.nan), levels)


def random_target(random, columns, labels):
    """Amounts if `labels` is 0. It leans on the columns, so trees have something to find."""
    signal = random.normal(size=len(columns[0]))
    for column in columns:
        values = column.levels if column.amounts is None else np.nan_to_num(column.amounts)
        signal += random.normal() * (values > np.quantile(values, random.random()))
    if not labels:
        return signal
    return np.digitize(signal, np.quantile(signal, np.linspace(0, 1, labels + 1)[1:-1]))
