"""Every reason that a model can give for values that training saw.

Carry out all of a fix but one feature, and the applicant is still not approved. So each reason
parts an approving leaf from a neighbour that does not approve.

A large tree has far more such pairs than leaves, but one pair is enough to prove a reason. So the
search starts from the two sides of each question, and goes down only while it could prove more.
"""

import numpy as np

from whytree.decide.reasons import KINDS, KNOCK_OUT, LEVEL, NO_AMOUNT, TOO_HIGH, TOO_LOW
from whytree.decide.tree.approvals import Approvals, ApprovedBoxes
from whytree.model.levels import LevelSet
from whytree.model.types import Bools, Ints


def possible_reasons(approvals: Approvals) -> list[int]:
    router, search = approvals.router, _Search(approvals)
    search.run()
    levels = [
        router.level_cells_of(place, LevelSet(codes))
        for place, codes in enumerate(search.named_levels.tolist())
    ]
    # An approval may rest on an unstated value of any feature that can turn the decision.
    unstated = np.flatnonzero(router.unstated_cells & search.can_turn[router.cell_feature])
    stopped_by_a_rule = np.flatnonzero((approvals.rules.undecided >= 0) & approvals.rules.is_judged)
    named = np.concatenate([*levels, unstated, stopped_by_a_rule])
    reasons = [
        *search.amount_reasons,
        named[approvals.rules.fired[named] < 0] * KINDS + LEVEL,
        np.flatnonzero((approvals.rules.fired >= 0) | (approvals.rules.referred >= 0)) * KINDS
        + KNOCK_OUT,
    ]
    if router.unstated_cells.any():  # the amounts that pass for each hidden value may not overlap
        safe = approvals.boxes
        is_number = np.array([feature.type == "number" for feature in router.features])
        only_meanings = is_number & safe.has_real_value & (safe.first >= safe.past)
        cells = router.lowest_level_cells(safe.stated_levels)[only_meanings]
        reasons.append(cells * KINDS + NO_AMOUNT)
    return sorted(set(np.concatenate(reasons).tolist()))


class _Search:
    """A pair is a node that may hold the approving leaf, one that may hold the other, and the
    feature that parts them; then the side of the question from which the first came down."""

    def __init__(self, approvals: Approvals) -> None:
        self.router = router = approvals.router
        self.boxes, model = router.boxes, router.model
        # An unstated value stands for all values, even those that a rule would decline.
        keep_empty = router.unstated_cells.any().item()
        self.approved = approved = ApprovedBoxes.of_leaves(router, approvals.leaves, keep_empty)
        leaves = approvals.leaves[approved.kept]
        self.box_of_leaf = np.full(len(model.nodes), -1)
        self.box_of_leaf[leaves] = np.arange(len(leaves))
        self.first_meaning = router.lowest_level_cells(approved.stated_levels)
        stated = [LevelSet.of(model.stated_codes(feature)) for feature in router.features]

        approves = self.box_of_leaf >= 0
        needs_a_meaning = np.zeros(self.boxes.low.shape, bool)
        needs_a_meaning[leaves] = approved.has_real_value & (approved.first >= approved.past)
        self.holds_approval = self._anywhere_below(approves)
        self.holds_other = self._anywhere_below(router.is_leaf & ~approves)
        self.holds_need_of_a_meaning = self._anywhere_below(needs_a_meaning)

        # What is proved so far.
        self.amount_reasons: list[Ints] = []
        self.is_bound_named = np.zeros(len(model.nodes), bool)  # by side of a question
        self.can_turn = np.zeros(len(router.features), bool)
        self.named_levels = np.zeros(len(router.features), self.boxes.levels.dtype)
        self.unnamed_meanings = np.array(stated, self.boxes.levels.dtype)

    def _anywhere_below(self, of_leaves: Bools) -> Bools:
        """By node. Depth first, a node's leaves are those from itself to its last descendant."""
        last = list(range(len(of_leaves)))
        for node, no in reversed(list(enumerate(self.router.no.tolist()))):
            if no >= 0:
                last[node] = last[no]
        running = of_leaves.cumsum(axis=0, dtype=np.int32)
        return np.asarray(of_leaves | (running[last] > running))

    def run(self) -> None:
        yes, no, feature = self.boxes.sides_of_questions(np.ones(len(self.can_turn), bool))
        pairs = np.hstack([[yes, no, feature, yes], [no, yes, feature, no]])
        for leaves in self.boxes.neighbours_below(pairs, self._could_prove_more):
            self._prove(leaves)

    def _could_prove_more(self, pairs: Ints) -> Bools:
        good, bad, feature, side = pairs
        boxes = self.boxes
        touch = np.logical_or(*self._just_below_and_above(good, bad, feature))
        new_bound = touch & ~self.is_bound_named[side]
        new_level = boxes.levels[bad, feature] & ~self.named_levels[feature] != 0
        new_meaning = (
            self.holds_need_of_a_meaning[good, feature]
            & boxes.has_amounts(bad, feature)
            & (boxes.levels[good, feature] & self.unnamed_meanings[feature] != 0)
        )
        is_new = new_bound | new_level | new_meaning | ~self.can_turn[feature]
        return np.asarray(self.holds_approval[good] & self.holds_other[bad] & is_new)

    def _just_below_and_above(self, good: Ints, bad: Ints, feature: Ints) -> tuple[Bools, Bools]:
        boxes = self.boxes
        both_have = boxes.has_amounts(good, feature) & boxes.has_amounts(bad, feature)
        return (
            both_have & (boxes.high[bad, feature] == boxes.low[good, feature]),
            both_have & (boxes.low[bad, feature] == boxes.high[good, feature]),
        )

    def _prove(self, leaves: Ints) -> None:
        approved = self.approved
        self.can_turn[leaves[2]] = True
        is_fix = approved.has_real_value[self.box_of_leaf[leaves[0]], leaves[2]]
        good, bad, feature, side = leaves[:, is_fix]
        np.bitwise_or.at(self.named_levels, feature, self.boxes.levels[bad, feature])

        box = self.box_of_leaf[good]
        first, past = approved.first[box, feature], approved.past[box, feature]
        offers_amounts = first < past
        is_below, is_above = self._just_below_and_above(good, bad, feature)
        is_below, is_above = is_below & offers_amounts, is_above & offers_amounts
        self.is_bound_named[side[is_below | is_above]] = True

        needs_a_meaning = self.boxes.has_amounts(bad, feature) & ~offers_amounts
        meanings = np.unique(self.first_meaning[box, feature][needs_a_meaning])
        for cell in meanings.tolist():
            named = LevelSet.of([self.router.cell_code.item(cell)])
            self.unnamed_meanings[self.router.cell_feature[cell]] &= ~named
        self.amount_reasons += [
            first[is_below] * KINDS + TOO_LOW,
            past[is_above] * KINDS + TOO_HIGH,
            meanings * KINDS + NO_AMOUNT,
        ]
