"""A tree's part in a decision."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from whytree.decide.decider import Decider, Explained, Recourses
from whytree.decide.reasons import KINDS, LEVEL
from whytree.decide.tree.approvals import Approvals
from whytree.decide.tree.possible import possible_reasons
from whytree.decide.tree.reasons import Fixes, Reasoner
from whytree.decide.tree.recourse import Recourse
from whytree.model.routing import Values
from whytree.model.types import Floats, Ints
from whytree.model.worst_cases import WorstCases

_CELLS_AT_ONCE = 1 << 22
_REFERRED_CELLS = 1 << 15
_MOST_REMEMBERED, _MOST_BOXES_TO_REMEMBER = 2048, 100


class TreeDecider(Decider):
    @cached_property
    def _approvals(self) -> Approvals:
        return Approvals(self.router, self.rules)

    @cached_property
    def _reasoner(self) -> Reasoner:
        return Reasoner(self._approvals)

    @cached_property
    def _recourse(self) -> Recourse:
        return Recourse(self._approvals, self.are_approved)

    @cached_property
    def _worst_cases(self) -> WorstCases:
        return WorstCases(self.router)

    def prepare(self) -> None:
        super().prepare()
        if self.model.policy:
            _ = self._reasoner, self._recourse, self.model.guarded_codes and self._worst_cases

    def stops(self, cells: Ints) -> Ints:
        return self.router.walk(cells)

    def worst_risks(self, cells: Ints, stop: Ints) -> Floats:
        return self._worst_cases.worst_risks(cells, stop)

    def estimates(self, cells: Ints) -> Floats:
        return self.model.stops.values[self.stops(cells)]

    def can_approve(self) -> bool:
        return len(self._approvals.boxes) > 0

    def _possible_reasons(self) -> list[int]:
        return possible_reasons(self._approvals)

    @cached_property
    def _explained_alone(self) -> Callable[[tuple[int, ...]], tuple[Ints, Fixes]]:
        """Many applicants share their cells, and for one alone the calls outweigh the work."""
        return lru_cache(_MOST_REMEMBERED)(lambda own: self._reasoner.explain(np.array([own]).T))

    def _explained(self, cells: Ints) -> tuple[Ints, Fixes]:
        if cells.shape[1] == 1 and len(self._approvals.boxes) <= _MOST_BOXES_TO_REMEMBER:
            return self._explained_alone(tuple(cells[:, 0].tolist()))
        return self._reasoner.explain(cells)

    def _explain_adverse(
        self, values: Values, cells: Ints, rows: Ints, recourse: Recourses | None
    ) -> Iterator[Explained]:
        step = max(_CELLS_AT_ONCE // (len(cells) * max(len(self._approvals.boxes), 8)), 16)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            reasons, fixes = self._explained(cells.take(part, axis=1))
            if recourse is not None:
                offers = self._recourse.offers(values.take(part), fixes)
                recourse.update(zip(part.tolist(), offers, strict=True))
            yield part, reasons

    def _explain_unstated(self, cells: Ints, rows: Ints) -> Iterator[Explained]:
        is_adverse, cases = ~self._approves[: self.first_ruling], self._worst_cases
        for part in np.array_split(rows, 1 + len(cells) * len(rows) // _REFERRED_CELLS):
            yield part, self._reasoner.explain_referrals(cells[:, part], cases, is_adverse)

    def _explain_unjudged(self, cells: Ints, stop: Ints) -> Ints:
        """The value that stopped the applicant is the only reason."""
        cell = cells[self.router.asked[stop], np.arange(len(stop))]
        return np.asarray(cell * KINDS + LEVEL)[:, None]
