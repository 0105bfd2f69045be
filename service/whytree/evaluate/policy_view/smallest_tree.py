"""A search for the smallest tree that decides as another does. Finding the very smallest is hard.

A tree grown for risk may ask first what matters least to the decision:

    rent?  yes: late?  yes: declined, no: approved
           no:  late?  yes: (income low? yes: declined, no: approved), no: approved

Each question of the tree is tried at the top, with the tree cut down to each of its answers. Under
`late?` the no side becomes one leaf, which saves a question. The most promising tries are searched
in the same way, ever more of them until the work allowed is spent.
"""

from collections.abc import Iterator
from typing import NamedTuple

from whytree.evaluate.policy_view.regions import Regions

_MOST_STEPS = 400_000  # counted, not timed, so that every machine finds the same tree
_MOST_SEARCHED_DEPTH = 30
_WIDTHS = (1, 2, 4, 8)


class Fork(NamedTuple):
    place: int  # of its feature
    says_yes: int  # the region that does
    says_no: int
    yes: Tree
    no: Tree
    leaves: int


Tree = Fork | str  # a leaf is its decision
Question = tuple[int, int, int]  # the first three fields of a fork


def leaf_count(tree: Tree) -> int:
    return 1 if isinstance(tree, str) else tree.leaves


def fork(question: Question, yes: Tree, no: Tree) -> Fork:
    return Fork(*question, yes, no, leaf_count(yes) + leaf_count(no))


class TreeSearch:
    def __init__(self, regions: Regions) -> None:
        self.regions, self.steps = regions, 0

    def smallest(self, tree: Tree) -> Tree:
        best = self._within(tree, self.regions.everyone)
        for width in _WIDTHS:
            self._found: dict[int, Tree] = {}  # by region
            best = self._search(best, self.regions.everyone, width, 0)
        return best

    def agree(self, one: Tree, other: Tree, region: int) -> bool:
        self.steps += 1
        if isinstance(one, str):
            if isinstance(other, str):
                return one == other
            one, other = other, one
        for answer, side in ((one.says_yes, one.yes), (one.says_no, one.no)):
            part = region & answer
            if self.regions.has_anyone(part) and not self.agree(side, other, part):
                return False
        return True

    def _within(self, tree: Tree, region: int) -> Tree:
        """Without the questions that the region settles."""
        self.steps += 1
        if isinstance(tree, str):
            return tree
        yes_part, no_part = region & tree.says_yes, region & tree.says_no
        if region in (yes_part, no_part):
            return self._within(tree.yes if yes_part == region else tree.no, region)
        yes, no = self._within(tree.yes, yes_part), self._within(tree.no, no_part)
        return self._joined(tree[:3], yes, no, region)

    def _joined(self, question: Question, yes: Tree, no: Tree, region: int) -> Tree:
        """The question is not needed if one side's tree is right for the other side too."""
        _, says_yes, says_no = question
        ways = [(yes, no, says_no), (no, yes, says_yes)]
        for kept, other, answer in sorted(ways, key=lambda way: leaf_count(way[0])):
            if self.agree(kept, other, region & answer):
                return kept
        return fork(question, yes, no)

    def _search(self, tree: Tree, region: int, width: int, depth: int) -> Tree:
        if leaf_count(tree) <= 3 or depth > _MOST_SEARCHED_DEPTH:
            return tree
        if region not in self._found:
            best = tree
            for tried in sorted(self._tries(tree, region), key=leaf_count)[:width]:
                yes = self._search(tried.yes, region & tried.says_yes, width, depth + 1)
                no = self._search(tried.no, region & tried.says_no, width, depth + 1)
                best = min(best, self._joined(tried[:3], yes, no, region), key=leaf_count)
            self._found[region] = best
        return min(tree, self._found[region], key=leaf_count)

    def _tries(self, tree: Tree, region: int) -> Iterator[Fork]:
        for question in dict.fromkeys(_questions(tree)):
            parts = [region & answer for answer in question[1:]]
            if self.steps < _MOST_STEPS and region not in parts:
                yield fork(question, self._within(tree, parts[0]), self._within(tree, parts[1]))


def _questions(tree: Tree) -> Iterator[Question]:
    if isinstance(tree, Fork):
        yield tree[:3]
        yield from _questions(tree.yes)
        yield from _questions(tree.no)
