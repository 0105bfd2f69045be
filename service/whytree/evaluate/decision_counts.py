"""How long a model's declines are, and whom it refers for an unstated value."""

from collections.abc import Iterable

import numpy as np

from whytree.decide.decider import Decider
from whytree.decide.reasons import KINDS, NO_REASON
from whytree.model.levels import BLANK
from whytree.model.policy import MOST_REASONS
from whytree.model.routing import Values
from whytree.model.training import DecisionCounts


def decision_counts(decider: Decider, pieces: Iterable[Values]) -> DecisionCounts:
    router = decider.router
    rows = declined = long_declines = 0
    by_cell = np.zeros(len(router.cell_feature), np.intp)
    for values in pieces:
        outcomes = decider.decide(values)
        lengths = decider.reasons_of_declines(outcomes)
        rows += len(outcomes.ending)
        declined += len(lengths)
        long_declines += int(np.count_nonzero(lengths > MOST_REASONS))
        named = outcomes.reasons[outcomes.ending >= decider.first_referral]
        by_cell += np.bincount(named[named != NO_REASON] // KINDS, minlength=len(by_cell))
    blanks, special_values = {}, {}
    for name in decider.model.guarded_codes:
        place = router.place[name]
        (blanks[name],) = by_cell[router.level_cells_of(place, [BLANK])].tolist()
        special_values[name] = int(by_cell[router.cell_feature == place].sum()) - blanks[name]
    return DecisionCounts(
        rows=rows,
        declined=declined,
        long_declines=long_declines,
        referred_for_blanks=blanks,
        referred_for_special_values=special_values,
    )
