"""A tree's declines and referrals as a list of rules, of which the first that holds counts.

A rule starts as one leaf and widens. It may take in whole leaves with its decision, and whatever an
earlier rule has taken. It never cuts a leaf, so its rows are known from the leaves' counts.

    leaf                                   rule
    late >= 2, income < 30: declined       1. late >= 2 and income < 30
    late < 2, income < 20: declined        2. income < 20      (rule 1 has those with late >= 2)

Had the second leaf come first, it would have kept `late < 2`. So a beam search tries many orders.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whytree.evaluate.policy_view.regions import Regions

_WIDENINGS_BY_SQUARED_PARTS = 40_000  # for each rule; a large tree gets fewer tries
_MOST_LISTS = 12
_MOST_MERGES = 12


@dataclass(frozen=True)
class Part:
    """Some leaves of the tree that together make one box."""

    region: int
    decision: str
    leaves: tuple[int, ...]


@dataclass(frozen=True)
class _List:
    rules: tuple[Part, ...]
    left: tuple[Part, ...]  # that no rule has taken yet
    bounds: int  # in all its rules

    @property
    def seeds(self) -> list[Part]:
        """Declines come before referrals."""
        declined = [part for part in self.left if part.decision == "declined"]
        return declined or [part for part in self.left if part.decision == "referred"]


def short_rules(parts: list[Part], regions: Regions) -> list[Part]:
    """The fewest that were found, and of those the shortest."""
    tries = max(_WIDENINGS_BY_SQUARED_PARTS // len(parts) ** 2, 1)
    width = min(tries // len(parts), _MOST_LISTS) or 1
    lists = [_List((), tuple(sorted(parts, key=lambda part: regions.bounds(part.region))), 0)]
    while all(each.seeds for each in lists):
        longer = [_extended(each, seed, regions) for each in lists for seed in each.seeds[:tries]]
        longer.sort(key=lambda each: each.bounds, reverse=True)
        distinct = list({each.left: each for each in longer}.values())
        furthest = sorted(distinct, key=lambda each: (len(each.left), each.bounds))
        shortest = sorted(distinct, key=lambda each: (each.bounds, len(each.left)))
        lists = list(dict.fromkeys(furthest[:width] + shortest[: width // 2]))
    return list(min((each for each in lists if not each.seeds), key=lambda each: each.bounds).rules)


def _extended(so_far: _List, seed: Part, regions: Regions) -> _List:
    rule = _widened(seed, so_far.left, regions)
    left = tuple(part for part in so_far.left if part.region & ~rule.region)
    return _List((*so_far.rules, rule), left, so_far.bounds + regions.bounds(rule.region))


def _widened(seed: Part, left: Sequence[Part], regions: Regions) -> Part:
    region = seed.region
    alike = [part.region for part in left if part.decision == seed.decision]
    # The nearest leaves first: those that would cost the fewest features a change.
    alike.sort(key=lambda other: sum(bool(other & ~region & field) for field in regions.fields))
    for other in alike[1 : 1 + _MOST_MERGES]:
        region = _closed(region | other, seed.decision, left, regions) or region
    for more in _loosenings(region, regions):
        if more & ~region:
            region = _closed(region | more, seed.decision, left, regions) or region
    leaves = (leaf for part in left if not part.region & ~region for leaf in part.leaves)
    return Part(region, seed.decision, tuple(sorted(leaves)))


def _loosenings(region: int, regions: Regions) -> Iterator[int]:
    """A whole feature; and failing that, its lower bound, its upper bound or its levels."""
    fields = [regions.fields[place] for place in regions.limited_places(region)]
    yield from fields
    for field in fields:
        amounts = field & regions.amounts
        up_to_the_highest = (1 << (region & amounts).bit_length()) - 1
        yield from (amounts & up_to_the_highest, amounts & ~up_to_the_highest, field & ~amounts)


def _closed(region: int, decision: str, left: Sequence[Part], regions: Regions) -> int:
    """Widened until it cuts no leaf. 0 if it then meets one with another decision."""
    while True:
        before = region
        for part in left:
            if regions.has_anyone(part.region & region):
                if part.decision != decision:
                    return 0
                region |= part.region
        if region == before:
            return region
