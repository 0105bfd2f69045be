"""Sets of applicants as Python integers, so that one operation intersects all their features.

Each feature has a field with a bit for each of its cells, and a spare bit above. With two features:

    region       0 0 1 1 | 0 0 0        the second field is empty, so the region is
    full       + 0 1 1 1 | 0 1 1
    sum          1 0 1 0 | 0 1 1        only a field that holds something carries into its spare
"""

import numpy as np

from whytree.model.features import Feature, number_text
from whytree.model.levels import BLANK, bit_mask
from whytree.model.routing import Router
from whytree.model.types import Bools, Ints


class Regions:
    """Over every amount, and the levels that training saw."""

    def __init__(self, router: Router) -> None:
        self.router, feature = router, router.cell_feature
        self._bit = np.arange(len(feature)) + feature
        is_amount = ~np.isnan(router.cell_low)
        is_number = np.array([each.type == "number" for each in router.features], bool)[feature]
        is_asked = np.isin(feature, router.asked[~router.is_leaf])
        self.everyone = self.of(~is_asked | (router.trained_cells & (is_number | ~is_amount)))
        self._full, self.amounts = self.of(feature >= 0), self.of(is_amount) & self.everyone
        fields = [self.of(feature == place) for place in range(len(router.features))]
        self._spares = sum(1 << field.bit_length() for field in fields)
        self.fields = [field & self.everyone for field in fields]

    def of(self, cells: Bools) -> int:
        is_set = np.zeros(len(cells) + len(self.router.features), bool)
        is_set[self._bit[cells]] = True
        return bit_mask(is_set)

    def cells(self, region: int, place: int) -> Ints:
        own = np.flatnonzero(self.router.cell_feature == place)
        return own[[bool(region >> bit & 1) for bit in self._bit[own].tolist()]]

    def answers(self, node: int) -> tuple[int, int]:
        """Those who answer a node's question with yes, and those who answer no."""
        any_other = self.everyone & ~self.fields[self.router.asked[node]]
        says_yes, says_no = (any_other | self.of(each) for each in self.router.answers(node))
        return says_yes, says_no

    def has_anyone(self, region: int) -> bool:
        return (region + self._full) & self._spares == self._spares

    def limited_places(self, region: int) -> list[int]:
        return [place for place, field in enumerate(self.fields) if field & ~region]

    def bounds(self, region: int) -> int:
        """How long its rule is: one for each feature that it limits, or two if from both sides."""
        count = 0
        for place in self.limited_places(region):
            amounts = self.fields[place] & self.amounts
            ends = (amounts & -amounts) | (1 << amounts.bit_length() >> 1)
            count += 1 + bool(region & amounts and not region & ends)
        return count

    def condition(
        self, region: int, place: int, within: int | None = None, may_deny: bool = True
    ) -> str:
        """What a region asks of one feature, among those who are `within` another."""
        router, feature = self.router, self.router.features[place]
        held = self.cells(region, place)
        others = self.cells((self.everyone if within is None else within) & ~region, place)
        codes, other_codes = (
            router.cell_code[each[each < router.first_amount[place]]].tolist()
            for each in (held, others)
        )
        if feature.type == "category":
            is_shorter_denied = may_deny and len(other_codes) < len(codes)
            return _of_levels(
                feature, other_codes if is_shorter_denied else codes, is_shorter_denied
            )
        amounts, other_amounts = held[len(codes) :], others[len(other_codes) :]
        if not len(amounts) or not len(other_amounts):
            return _of_levels(feature, other_codes if len(amounts) else codes, len(amounts) > 0)
        runs = np.split(amounts, np.flatnonzero(np.diff(amounts) > 1) + 1)
        ranges = [
            _of_range(
                feature.name,
                router.cell_low[run[0]] if other_amounts[0] < run[0] else None,
                router.cell_low[run[-1] + 1] if other_amounts[-1] > run[-1] else None,
            )
            for run in runs
        ]
        return " or ".join([*ranges, *(f"is {feature.level_text(code)}" for code in codes)])


def _of_range(name: str, low: float | None, high: float | None) -> str:
    if high is None:
        return f"{name} >= {number_text(low or 0)}"
    start = "" if low is None else f"{number_text(low)} <= "
    return f"{start}{name} < {number_text(high)}"


def _of_levels(feature: Feature, codes: list[int], is_denied: bool) -> str:
    texts = [feature.level_text(code) for code in sorted(codes, key=lambda code: code == BLANK)]
    if len(texts) == 1:
        return f"{feature.name} is {'not ' * is_denied}{texts[0]}"
    return f"{feature.name} {'not ' * is_denied}in {{{', '.join(texts)}}}"
