"""Which way risk moves with each amount, where the data is clear before a tree is grown."""

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.learn.refine.monotone import pooled_chain
from whytree.model.arrays import sum_by
from whytree.model.features import Column
from whytree.model.levels import slot_of
from whytree.model.types import Floats, Ints, Targets

_GROUPS = 10
CLEAR = 2.5  # standard errors


def infer_directions(columns: list[Column], adverse: Targets, weights: Floats) -> Ints:
    """1, -1 or 0 by feature. `columns` are coarse, so an amount is the number of its step.

    A direction needs a clear trend, with one sign both alone and beside the other features, and
    no real bend against it.
    """
    weights = weights * weights.sum() / (weights @ weights)
    risk = np.average(adverse, weights=weights)
    directions = np.zeros(len(columns), np.intp)
    if not 0 < risk < 1:
        return directions
    residual = (adverse - risk) / np.sqrt(risk * (1 - risk))
    terms, owners, trends, fits = [], [], {}, {}
    for feature, column in enumerate(columns):
        if column.levels is not None:
            slot = slot_of(column.levels)
            sizes = sum_by(slot, weights)
            effects = sum_by(slot, weights * residual) / (sizes + 30)
            terms.append(effects[slot])
            owners.append(-1)
        if column.amounts is None or not len(at := np.flatnonzero(~np.isnan(column.amounts))):
            continue
        step, weight = column.amounts[at].astype(np.intp), weights[at]
        sizes = sum_by(step, weight)
        rank = (sizes.cumsum() - sizes / 2) / sizes.sum() - 0.5
        if (spread := sizes @ rank**2) < 1e-9:
            continue
        centred = residual[at] - np.average(residual[at], weights=weight)
        trends[feature] = weight * centred @ rank[step] / np.sqrt(spread)
        group = ((rank + 0.5) * _GROUPS).astype(np.intp)
        by_group = sum_by(group, sizes), sum_by(group, sum_by(step, weight * centred))
        group_sizes, sums = (each[by_group[0] > 0] for each in by_group)
        fits[feature] = {
            sign: _is_monotone(sign * sums / group_sizes, group_sizes) for sign in (1, -1)
        }
        terms.append(np.zeros(len(residual)))
        terms[-1][at] = rank[step]
        owners.append(feature)
    if not trends:
        return directions
    joint = dict(zip(owners, _joint_scores(np.array(terms), residual, weights), strict=True))
    for feature, trend in trends.items():
        sign = 1 if trend > 0 else -1
        if (
            max(abs(trend), sign * joint[feature]) >= CLEAR
            and sign * joint[feature] > 0
            and fits[feature][sign]
        ):
            directions[feature] = sign
    return directions


def own_trend(data: Binned, feature: int, adverse: Targets) -> float:
    """How risk moves with the rank of one amount taken alone, in standard errors."""
    codes = data.codes[data.places[feature]]
    rows, bad = (sum_by(codes, each, data.width)[: data.width] for each in (None, adverse))
    risk = bad.sum() / max(rows.sum(), 1)
    rank = rows.cumsum() - rows / 2 - rows.sum() / 2
    variance = risk * (1 - risk) * (rows @ rank**2)
    return float(bad @ rank / np.sqrt(variance)) if variance else 0.0


def _is_monotone(means: Floats, sizes: Floats) -> bool:
    """Whether a rising curve explains the groups' risks, but for noise or a small remainder."""
    misfit = sizes @ (means - pooled_chain(means, sizes)) ** 2
    return float(misfit) <= max(1.5 * len(sizes), 0.15 * float(sizes @ means**2))


def _joint_scores(terms: Floats, residual: Floats, weights: Floats) -> Floats:
    """Each term's t-score in one linear model of them all."""
    terms = terms - np.average(terms, axis=1, weights=weights)[:, None]
    gram = (terms * weights) @ terms.T
    inverse = np.linalg.inv(gram + np.diag(0.01 * gram.diagonal() + 1e-9))
    slopes = inverse @ (terms @ (weights * residual))
    noise = max(np.average((residual - slopes @ terms) ** 2, weights=weights), 1e-3)
    strengths: Floats = slopes / np.sqrt(noise * inverse.diagonal())
    return strengths
