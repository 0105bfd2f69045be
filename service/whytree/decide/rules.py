"""The knock-out rules, as tables by cell."""

import numpy as np

from whytree.model.levels import UNSEEN
from whytree.model.routing import Router
from whytree.model.types import Ints

NO_RULE = -1


class Rules:
    """For each cell, a rule that declines it, one that refers it and one that cannot judge it.

    `is_judged` marks the cells that the model can assess, which alone can be reasons to decline.
    """

    def __init__(self, router: Router) -> None:
        model = router.model
        self.count = len(model.knock_outs)
        self.fired, self.referred, self.undecided = np.full((3, len(router.cell_feature)), NO_RULE)
        for index, rule in reversed(list(enumerate(model.knock_outs))):
            place = router.place[rule.feature]
            table = self.fired if rule.declines else self.referred
            least = -np.inf if rule.below is None else rule.below
            limit = np.inf if rule.at_least is None else rule.at_least
            beyond = (router.cell_low < least) | (router.cell_low >= limit)
            table[beyond & (router.cell_feature == place)] = index
            table[router.level_cells_of(place, rule.codes(router.features[place]))] = index
            unjudged = [UNSEEN, *model.unjudged_codes(rule)]
            self.undecided[router.level_cells_of(place, unjudged)] = index
        is_asked = np.isin(router.cell_feature, router.asked[~router.is_leaf])
        is_assessed = np.where(is_asked, router.trained_cells, self.undecided == NO_RULE)
        self.is_judged = is_assessed | (self.fired != NO_RULE)

    def rulings(self, cells: Ints) -> Ints:
        """By applicant: twice the number of the rule that counts, and 1 more if it cannot tell.

        The first rule that declines counts, else the first that refers, else the first in doubt.
        """
        ruling = np.full(cells.shape[1], NO_RULE)
        for table, is_in_doubt in ((self.undecided, 1), (self.referred, 0), (self.fired, 0)):
            if (table != NO_RULE).any():
                first = np.where(table == NO_RULE, self.count, table)[cells].min(axis=0)
                ruling = np.where(first < self.count, 2 * first + is_in_doubt, ruling)
        return ruling
