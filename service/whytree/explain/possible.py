"""Every reason that a model can give for values that training saw."""

import numpy as np

from whytree.explain.approvals import Approvals, ApprovedBoxes
from whytree.explain.reasons import (
    KINDS,
    KNOCK_OUT,
    LEVEL,
    NO_AMOUNT,
    TOO_HIGH,
    TOO_LOW,
    first_level_cells,
)


def possible_reasons(approvals: Approvals) -> list[int]:
    """Carry out all of a fix but one feature, and the applicant is still not approved.

    So each reason also parts an approving leaf from a neighbour that does not approve.
    """
    router, boxes = approvals.router, approvals.router.boxes
    # An unstated value stands for all values, even those that a rule would decline.
    approved = ApprovedBoxes.of_leaves(router, approvals.leaves, router.unstated_cells.any().item())
    leaves = approvals.leaves[approved.kept]
    place = np.full(len(router.model.nodes), -1)
    place[leaves] = np.arange(len(leaves))
    one, other, feature = boxes.neighbours(np.ones(len(router.features), bool))
    mixed = (place[one] < 0) != (place[other] < 0)
    good = np.maximum(place[one], place[other])[mixed]
    bad, feature = np.where(place[one] < 0, one, other)[mixed], feature[mixed]
    # An approval may rest on an unstated value of any feature that can turn the decision.
    unstated = np.flatnonzero(router.unstated_cells & np.isin(router.cell_feature, feature))
    is_fix = approved.has_real_value[good, feature]
    good, bad, feature = good[is_fix], bad[is_fix], feature[is_fix]

    first, past = approved.first[good, feature], approved.past[good, feature]
    has_amounts = boxes.has_amounts(bad, feature)
    both_have = has_amounts & (first < past)
    is_just_below = boxes.high[bad, feature] == boxes.low[leaves[good], feature]
    is_just_above = boxes.low[bad, feature] == boxes.high[leaves[good], feature]
    meanings = first_level_cells(router.first_cell, approved.stated_levels)[good, feature]
    levels = {
        router.first_cell[at] + bit
        for at, mask in set(zip(feature.tolist(), boxes.levels[bad, feature].tolist(), strict=True))
        for bit in range(router.level_cells[at])
        if mask >> bit & 1
    }
    stopped_by_a_rule = np.flatnonzero((approvals.undecided >= 0) & approvals.is_judged)
    named = np.array([*levels, *unstated, *stopped_by_a_rule], np.intp)
    reasons = [
        first[both_have & is_just_below] * KINDS + TOO_LOW,
        past[both_have & is_just_above] * KINDS + TOO_HIGH,
        meanings[has_amounts & (first >= past)] * KINDS + NO_AMOUNT,
        named[approvals.fired[named] < 0] * KINDS + LEVEL,
        np.flatnonzero(approvals.fired >= 0) * KINDS + KNOCK_OUT,
    ]
    if router.unstated_cells.any():  # the amounts that pass for each hidden value may not overlap
        safe = approvals.boxes
        is_number = np.array([feature.type == "number" for feature in router.features])
        only_meanings = is_number & safe.has_real_value & (safe.first >= safe.past)
        cells = first_level_cells(router.first_cell, safe.stated_levels)[only_meanings]
        reasons.append(cells * KINDS + NO_AMOUNT)
    return sorted(set(np.concatenate(reasons).tolist()))
