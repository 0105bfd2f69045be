"""A reason is kept as one number, `cell * KINDS + kind`, until it is put into words."""

import numpy as np

from whytree.model.types import Bools, Ints

# LEVEL and KNOCK_OUT name the applicant's cell. TOO_LOW names the first cell that would do, and
# TOO_HIGH the first that would not. NO_AMOUNT names a level that would do, where no amount would.
LEVEL, KNOCK_OUT, TOO_LOW, TOO_HIGH, NO_AMOUNT = range(KINDS := 5)
NO_REASON = -1


def packed(ranked: Ints, listed: Bools) -> Ints:
    """(most listed, applicants): the listed cells moved to the top, and NO_REASON below them."""
    position = listed.cumsum(axis=0)
    chosen = np.full((position.max(initial=0), ranked.shape[1]), NO_REASON)
    rank, row = listed.nonzero()
    chosen[position[rank, row] - 1, row] = ranked[rank, row]
    return chosen
