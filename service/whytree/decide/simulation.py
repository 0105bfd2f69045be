"""Invented applicants, for questions about a model whose training rows are gone."""

import numpy as np

from whytree.model.document import ModelDocument
from whytree.model.features import Column
from whytree.model.levels import AMOUNT, BLANK, hold
from whytree.model.routing import Router, Values
from whytree.model.types import Floats, Ints


def simulated_applicants(router: Router, count: int) -> Values:
    """They fill the leaves as the training rows did. Within a leaf, features vary independently."""
    model, boxes, random = router.model, router.boxes, np.random.default_rng(0)
    leaves = [_drawn_leaves(model, tree, count, random) for tree in model.trees]
    # Only its own tree limits a scorecard's feature.
    tree_of = {int(router.asked[tree.start]): at for at, tree in enumerate(model.trees)}
    columns = []
    for place in range(len(router.features)):
        leaf = leaves[tree_of.get(place, 0)]
        amount, level, weight = _likely_values(router, place)
        fits = (amount >= boxes.low[leaf, place, None]) & (amount < boxes.high[leaf, place, None])
        fits[:, level != AMOUNT] = hold(boxes.levels[leaf, place, None], level[level != AMOUNT])
        shares = (fits * weight).cumsum(axis=1)
        drawn = (shares > random.random((count, 1)) * shares[:, -1:]).argmax(axis=1)
        columns.append(Column(amount[drawn], level[drawn].astype(np.int16)))
    return Values.of(columns, count)


def _drawn_leaves(
    model: ModelDocument, tree: range, count: int, random: np.random.Generator
) -> Ints:
    leaves = [at for at in tree if model.nodes[at].question is None]
    rows = np.array([model.nodes[leaf].rows for leaf in leaves], float)
    return random.choice(leaves, count, p=rows / rows.sum())


def _likely_values(router: Router, place: int) -> tuple[Floats, Ints, Floats]:
    """Amounts and level codes, with their training rows. Each threshold is among the amounts."""
    feature, cuts = router.features[place], router.cuts[place]
    bins = router.model.training.bins.get(feature.name)
    codes = np.array([BLANK, *feature.codes.values()])
    by_level = (codes > BLANK) * 1.0
    amounts = np.zeros(0)
    if feature.type == "number":
        lowest = min(feature.minimum or 0, np.nextafter(cuts.min(initial=np.inf), -np.inf))
        amounts = np.union1d([lowest, *cuts], bins.edges if bins else [])
    by_amount = np.ones(len(amounts))
    if bins:
        interval = np.searchsorted(bins.edges, amounts, "right")
        by_amount = np.take(bins.rows, interval) / np.bincount(interval)[interval]
        counted = bins.rows[len(bins.edges) + 1 :]
        by_level = np.append(counted, np.zeros(len(codes) - len(counted)))
    return (
        np.append(amounts, np.full(len(codes), np.nan)),
        np.append(np.full(len(amounts), AMOUNT), codes),
        np.append(by_amount, by_level),
    )
