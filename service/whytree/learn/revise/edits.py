"""Applying edits to a tree's questions."""

from collections.abc import Sequence
from dataclasses import replace

from whytree.data.labelled_table import LabelledTable
from whytree.decide.questions import question_text
from whytree.learn.revise.asking import EditFault, asked_feature, checked_question, known_node
from whytree.learn.revise.options import Edit, invalid_edit
from whytree.learn.revise.outline import Entry, Outline
from whytree.learn.revise.search import NodeSearch
from whytree.model.document import ModelDocument
from whytree.model.nodes import MAX_AUTO_LEAVES, MAX_DEPTH, MAX_LEAVES
from whytree.model.types import Ints


class Editor:
    """`changes` tells in words what each edit did."""

    def __init__(self, model: ModelDocument, table: LabelledTable) -> None:
        self.model, self.table, self.search = model, table, NodeSearch(model, table)
        self.outline = Outline.of(model.nodes)
        self.changes: list[str] = []

    def apply(self, edits: Sequence[Edit]) -> None:
        for index, edit in enumerate(edits):
            try:
                self._apply(index, edit)
            except EditFault as fault:
                raise invalid_edit(index, edit, str(fault)) from None

    def _apply(self, index: int, edit: Edit) -> None:
        if edit.remove:
            raise EditFault("`remove` is for a step of a scorecard. In a tree, use `prune`")
        at = self._place(known_node(self.model, edit.node))
        if edit.prune:
            if not self.outline.entries[at].question:
                raise EditFault("it is a leaf already")
            self.outline = self.outline.with_subtree(at, [Entry(number=edit.node)])
            self.changes.append(f"Node {edit.node} was pruned to a leaf.")
            return
        if edit.ask:
            feature = asked_feature(self.model, self.table, edit.ask.feature)
            asked = Entry(question := checked_question(feature, edit.ask), edit.node, index)
            below = [] if edit.grow else self.outline.below(at)
            self.outline = self.outline.with_subtree(at, [asked, *(below or [Entry(), Entry()])])
            self.changes.append(
                f"Node {edit.node} was made to ask: {question_text(feature, question)}"
            )
        router, stops = self.outline.walk(self.model, self.table)
        if router.depth > MAX_DEPTH:
            raise EditFault(f"the tree would be deeper than {MAX_DEPTH}")
        roots = [at + 1, self.outline.ends[at + 1]] if edit.ask else [at]
        row_sets = [self.outline.rows_at(root, stops) for root in roots]
        if not any(map(len, row_sets)):
            raise EditFault("no row of the dataset reaches it")
        if not all(map(len, row_sets)):
            raise EditFault(f"every row there answers {'yes' if len(row_sets[0]) else 'no'}")
        if edit.grow:
            self._grow(at, edit, row_sets, int(router.depths[roots[0]]))
        most = MAX_AUTO_LEAVES if self.search.is_auto else MAX_LEAVES
        if len(self.outline.entries) > 2 * most:
            raise EditFault(
                f"the tree would have over {most:,} leaves, which is its method's limit"
            )

    def _place(self, number: int) -> int:
        numbers = [entry.number for entry in self.outline.entries]
        if number not in numbers:
            raise EditFault("an earlier edit removed it")
        return numbers.index(number)

    def _grow(self, at: int, edit: Edit, row_sets: list[Ints], depth: int) -> None:
        assert edit.grow is not None
        if not (subtrees := self.search.subtrees(row_sets, depth, edit.grow)):
            raise EditFault("each row of a side has some value that training never saw")
        entries = [Entry(node.question) for nodes in subtrees for node in nodes]
        if edit.ask:
            entries.insert(0, self.outline.entries[at])
        entries[0] = replace(entries[0], number=edit.node)
        self.outline = self.outline.with_subtree(at, entries)
        self.changes.append(f"The search regrew node {edit.node}, with at most {edit.grow} leaves.")
