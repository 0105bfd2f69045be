"""A tree while it is edited: its questions in depth-first order, so that a subtree is a slice.

0 income < 30?          [income < 30?, leaf, debt < 40?, leaf, leaf]
1   leaf                                     \\-- the subtree at 2 --/
2   debt < 40?
3     leaf              Pruning it gives [income < 30?, leaf, leaf].
4     leaf
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.model.document import ModelDocument
from whytree.model.nodes import Node, Question
from whytree.model.routing import Router
from whytree.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Entry:
    question: Question | None = None
    number: int | None = None  # in the model that is revised
    edit: int | None = None  # that asked for this question


class Outline:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = list(entries)
        self.ends = [0] * len(entries)  # by node: the place past its subtree
        for at in reversed(range(len(entries))):
            self.ends[at] = self.ends[self.ends[at + 1]] if entries[at].question else at + 1

    @classmethod
    def of(cls, nodes: Sequence[Node]) -> Outline:
        return cls([Entry(node.question, number) for number, node in enumerate(nodes)])

    def children(self, at: int) -> tuple[int, int] | tuple[None, None]:
        return (at + 1, self.ends[at + 1]) if self.entries[at].question else (None, None)

    def below(self, at: int) -> list[Entry]:
        return self.entries[at + 1 : self.ends[at]]

    def with_subtree(self, at: int, entries: Sequence[Entry]) -> Outline:
        return Outline([*self.entries[:at], *entries, *self.entries[self.ends[at] :]])

    def with_only(self, leaves: Bools) -> Outline:
        """A question goes where one of its sides has none of these leaves."""
        before = np.append(0, leaves.cumsum())
        has_one = before[self.ends] > before[:-1]
        kept = []
        for at, entry in enumerate(self.entries):
            yes, no = self.children(at)
            if has_one[at] if yes is None else has_one[yes] and has_one[no]:
                kept.append(entry)
        return Outline(kept)

    def nodes(
        self, rows: Floats, weight: Floats, counts: Floats, impurity: Floats, value: Floats
    ) -> tuple[Node, ...]:
        """The arrays are by entry."""
        arrays = {
            "rows": rows,
            "weight": weight,
            "counts": counts,
            "impurity": impurity,
            "value": value,
        }
        nodes = []
        for at, entry in enumerate(self.entries):
            yes, no = self.children(at)
            figures = {name: array[at].tolist() for name, array in arrays.items()}
            nodes.append(Node(question=entry.question, yes=yes, no=no, **figures))
        return tuple(nodes)

    def walk(self, model: ModelDocument, table: LabelledTable) -> tuple[Router, Ints]:
        """A router for the tree alone, and where it stops each row."""
        ones = np.ones((len(self.entries), 1))
        uncounted = self.nodes(ones[:, 0], ones[:, 0], ones, ones[:, 0], ones)
        router = Router(model.draft(nodes=uncounted, policy=None))
        return router, router.stops(table.columns(router.features), table.rows)

    def rows_at(self, at: int, stops: Ints) -> Ints:
        return np.flatnonzero((stops >= at) & (stops < self.ends[at]))
