"""How much risk a value adds, compared with the approved applicants of the training data."""

import numpy as np

from whytree.model.levels import UNSEEN, hold
from whytree.model.routing import Router
from whytree.model.types import Floats


def added_risk(router: Router) -> Floats:
    """By cell: the rise in mean risk if every approved applicant had this value instead.

    At questions on other features they divide as the approved training rows did, or where none
    were approved, as all rows did. An unseen value ranks above any other.
    """
    model, boxes = router.model, router.boxes
    weight = np.array([node.weight for node in model.nodes])
    approved = np.zeros(len(weight))
    for index in reversed(range(len(weight))):
        if router.yes[index] >= 0:
            approved[index] = approved[router.yes[index]] + approved[router.no[index]]
        elif model.outcome(index) == "approved":
            approved[index] = weight[index]
    reach = np.ones((len(weight), len(router.features)))
    for index in np.flatnonzero(router.yes >= 0).tolist():
        basis = approved if approved[index] else weight
        for child in (router.yes[index], router.no[index]):
            reach[child] = reach[index] * (basis[child] / basis[index])
            reach[child, router.asked[index]] = reach[index, router.asked[index]]
    leaves = np.array(model.leaves)
    risk = np.array([model.nodes[leaf].value[1] for leaf in leaves])
    baseline = approved[leaves] @ risk / (approved[0] or 1)
    added = np.ones(len(router.cell_feature))
    for place, cuts in enumerate(router.cuts):
        parts, levels = reach[leaves, place] * risk, boxes.levels[leaves, place]
        start = router.first_amount[place]
        for cell in range(router.first_cell[place], start):
            holds = hold(levels, router.cell_code[cell]) & (router.cell_code[cell] != UNSEEN)
            added[cell] = parts @ holds - baseline if holds.any() else 1
        low, high = boxes.low[leaves, place], boxes.high[leaves, place]
        lows, parts = np.append(-np.inf, cuts), parts * (low < high)
        enters, ends = (
            np.bincount(lows.searchsorted(bound), parts, len(lows) + 1) for bound in (low, high)
        )
        added[start : start + len(lows)] = (enters - ends).cumsum()[:-1] - baseline
    return added.round(12)  # so that float noise cannot break a tie, which goes by name
