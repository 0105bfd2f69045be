"""How nearly one column alone gives the target away."""

import math
from collections.abc import Sequence

import numpy as np

from whytree.data.guards.vocabulary import common
from whytree.data.names import words_of
from whytree.model.features import Column, Feature
from whytree.model.levels import BLANK
from whytree.model.types import Ints, Targets

MIN_ROWS = 200
LEAK = 0.92
STRONG = 0.75
_SCREEN_ROWS = 1500
_CHANCE = 1e-4
_STRAY_SHARE = 0.02  # of the rows with other labels that chance would have filled


def strength(column: Column, target: Targets, labels: int) -> float:
    """The share of a blind guess's mistakes that a simple rule on the column avoids.

    For regression a mistake is measured by the root of the squared error.
    """
    if len(target) < MIN_ROWS:
        return 0.0
    if len(target) > 4 * _SCREEN_ROWS:
        # Only a column far from the limits stops here, so the order of rows cannot show.
        rows = np.random.default_rng(0).integers(len(target), size=_SCREEN_ROWS)
        telling = not labels or _mistakes(np.zeros(len(rows), np.intp), target[rows], labels) > 20
        if telling and strength(column.take(rows), target[rows], labels) < STRONG / 2:
            return 0.0
    blind = _mistakes(np.zeros(len(target), np.intp), target, labels)
    if not blind:
        return 0.0
    return (
        1
        - min(_mistakes(group, target, labels) for group in _groupings(column, target, labels))
        / blind
    )


def is_filled_for_one_label(
    feature: Feature, column: Column, target: Targets, labels: Sequence[str]
) -> bool:
    """As a reason for denial is, even if only some denials have one."""
    unfilled = [BLANK] * feature.blanks + [
        code
        for level, code in feature.codes.items()
        if len(level) < 20 and (level == "-" or " ".join(words_of(level)) in common("unfilled"))
    ]
    if not labels or not unfilled or column.levels is None:
        return False
    is_filled = np.all([column.levels != code for code in unfilled], axis=0)
    # Most columns show enough strays in their first rows, whichever rows those are.
    head = len(target) // 8
    early = np.bincount(target[:head][is_filled[:head]], minlength=1)
    if early.sum() - early.max() > _STRAY_SHARE * len(target):
        return False
    filled = np.bincount(target[is_filled], minlength=len(labels))
    label = filled.argmax()
    share = float(np.mean(target == label))
    strays, expected_strays = filled.sum() - filled[label], filled.sum() * (1 - share)
    is_beyond_chance = filled[label] * math.log(share or 1) < math.log(_CHANCE)
    return bool(is_beyond_chance and strays <= _STRAY_SHARE * expected_strays)


def _groupings(column: Column, target: Targets, labels: int) -> list[Ints]:
    """Rows grouped by level, and amounts by quantile or by the best single cut."""
    levels = np.zeros(len(target), np.intp) if column.levels is None else column.levels + np.intp(1)
    if column.amounts is None or not len(at := np.flatnonzero(levels == 0)):
        return [levels]
    order = at[column.amounts[at].argsort()]
    amounts = column.amounts[order]
    step = max(len(order) // min(max(len(order) // 10, 1), 200), 1)
    edge_sets = [np.unique(amounts[::step])]
    if labels == 2 and len(gaps := np.flatnonzero(amounts[1:] > amounts[:-1])):
        lead = (2 * target[order].astype(np.intp) - 1).cumsum()
        edge_sets.append(amounts[gaps[np.abs(2 * lead[gaps] - lead[-1]).argmax()] + 1, None])
    groupings: list[Ints] = []
    for edges in edge_sets:
        group = levels + len(edges)
        group[order] = edges.searchsorted(amounts, "right")
        groupings.append(group)
    return groupings


def _mistakes(group: Ints, target: Targets, labels: int) -> float:
    """Each row is judged by the others in its group, so rare values earn nothing."""
    rows = np.bincount(group)
    if not labels:
        centred = target - target.mean()
        others = (np.bincount(group, centred)[group] - centred) / np.maximum(rows[group] - 1, 1)
        return float(np.sqrt(((centred - others) ** 2).sum()))
    counts = np.bincount(group * labels + target, minlength=len(rows) * labels).reshape(-1, labels)
    commonest = counts.max(axis=1)
    lone_mistakes = counts[rows == 1].sum() - counts[rows == 1, counts.sum(axis=0).argmax()].sum()
    return float((rows - commonest).sum() + lone_mistakes)
