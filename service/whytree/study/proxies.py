"""Which of a model's inputs tell groups apart, and so could stand in for them."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from whytree.evaluate.folds import content_order, stratified_folds
from whytree.evaluate.metrics import Tally
from whytree.model.arrays import sum_by
from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT, slot_of
from whytree.model.types import Ints

_LEAST_ROWS = 30
_MOST_GROUPS = 12
_MOST_ROWS_A_GROUP = 50_000
_DECILES = np.linspace(0, 1, 11)[1:-1]
_PRIOR_ROWS = 10
_FOLDS = 5


class Proxy(BaseModel):
    feature: str
    group: str = Field(description="The one that it best tells from the reference group.")
    auc: float = Field(description="On held-out rows. 0.5 tells nothing, and 1 gives it away.")


def proxies(
    features: Sequence[Feature],
    columns: Sequence[Column],
    members: dict[str | None, Ints],
    reference: str | None,
) -> list[Proxy]:
    """Groups of under 30 rows are too small to try."""
    large = [name for name, rows in members.items() if name and len(rows) >= _LEAST_ROWS]
    others = sorted((n for n in large if n != reference), key=lambda name: -len(members[name]))
    if reference not in large or not others:
        return []
    others = others[:_MOST_GROUPS]
    samples = {name: _sample(columns, members[name]) for name in (*others, reference)}
    found = []
    for feature, column in zip(features, columns, strict=True):
        aucs = [_auc(column, samples[name], samples[reference]) for name in others]
        found.append(Proxy(feature=feature.name, group=others[np.argmax(aucs)], auc=max(aucs)))
    return sorted(found, key=lambda proxy: -proxy.auc)


def _sample(columns: Sequence[Column], rows: Ints) -> Ints:
    order = content_order([column.take(rows) for column in columns], np.zeros(len(rows)), None)
    return rows[order[:_MOST_ROWS_A_GROUP]]


def _auc(column: Column, group: Ints, reference: Ints) -> float:
    """The group's share in each decile and level, learned without the rows that it is tried on."""
    bin_ = _bins(column.take(np.append(group, reference)))
    is_member = (np.arange(len(bin_)) < len(group)).astype(np.intp)
    cell = (stratified_folds(is_member, _FOLDS) * (bin_.max() + 1) + bin_) * 2 + is_member
    counts = sum_by(cell, None, _FOLDS * (bin_.max() + 1) * 2).reshape(_FOLDS, -1, 2)
    prior = _PRIOR_ROWS * np.bincount(is_member) / len(is_member)
    aucs = []
    for held_out in counts:
        learned = counts.sum(axis=0) - held_out + prior
        tally = Tally.of_counts(learned / learned.sum(axis=1, keepdims=True), held_out)
        aucs.append((tally.separation(1) or (0.5, 0))[0])
    return float(np.mean(aucs))


def _bins(column: Column) -> Ints:
    levels = np.full(len(column), AMOUNT) if column.levels is None else column.levels
    bins = slot_of(levels).astype(np.intp) + len(_DECILES) + 1
    if column.amounts is not None and (is_amount := levels == AMOUNT).any():
        amounts = column.amounts[is_amount]
        # To the left of an edge, so that a value which fills most deciles parts from those above.
        bins[is_amount] = np.quantile(amounts, _DECILES, method="lower").searchsorted(amounts)
    return bins
