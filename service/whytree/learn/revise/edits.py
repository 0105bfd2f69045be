"""Applying edits to a tree's questions."""

import math
from collections.abc import Sequence
from dataclasses import replace

from whytree.data.labelled_table import LabelledTable
from whytree.data.names import listed, shown, suggestion
from whytree.decide.questions import question_text
from whytree.learn.revise.options import Ask, Edit, invalid_edit
from whytree.learn.revise.outline import Entry, Outline
from whytree.learn.revise.search import NodeSearch
from whytree.model.document import ModelDocument
from whytree.model.features import Feature, number_text
from whytree.model.nodes import MAX_AUTO_LEAVES, MAX_DEPTH, MAX_LEAVES, Question
from whytree.model.spelling import level_codes, text_key
from whytree.model.types import Ints


class _Fault(Exception):
    """What is wrong with the edit at hand."""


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
            except _Fault as fault:
                raise invalid_edit(index, edit, str(fault)) from None

    def _apply(self, index: int, edit: Edit) -> None:
        at = self._place(edit.node)
        if edit.prune:
            if not self.outline.entries[at].question:
                raise _Fault("it is a leaf already")
            self.outline = self.outline.with_subtree(at, [Entry(number=edit.node)])
            self.changes.append(f"Node {edit.node} was pruned to a leaf.")
            return
        if edit.ask:
            feature = self._feature(edit.ask.feature)
            asked = Entry(question := _question(feature, edit.ask), edit.node, index)
            below = [] if edit.grow else self.outline.below(at)
            self.outline = self.outline.with_subtree(at, [asked, *(below or [Entry(), Entry()])])
            self.changes.append(
                f"Node {edit.node} was made to ask: {question_text(feature, question)}"
            )
        router, stops = self.outline.walk(self.model, self.table)
        if router.depth > MAX_DEPTH:
            raise _Fault(f"the tree would be deeper than {MAX_DEPTH}")
        roots = [at + 1, self.outline.ends[at + 1]] if edit.ask else [at]
        row_sets = [self.outline.rows_at(root, stops) for root in roots]
        if not any(map(len, row_sets)):
            raise _Fault("no row of the dataset reaches it")
        if not all(map(len, row_sets)):
            raise _Fault(f"every row there answers {'yes' if len(row_sets[0]) else 'no'}")
        if edit.grow:
            self._grow(at, edit, row_sets, int(router.depths[roots[0]]))
        most = MAX_AUTO_LEAVES if self.search.is_auto else MAX_LEAVES
        if len(self.outline.entries) > 2 * most:
            raise _Fault(f"the tree would have over {most:,} leaves, which is its method's limit")

    def _place(self, number: int) -> int:
        if number >= len(self.model.nodes):
            raise _Fault(f"there is no such node; they are 0 to {len(self.model.nodes) - 1}")
        numbers = [entry.number for entry in self.outline.entries]
        if number not in numbers:
            raise _Fault("an earlier edit removed it")
        return numbers.index(number)

    def _feature(self, name: str) -> Feature:
        model, key = self.model, text_key(name)
        for feature in model.features:
            if text_key(feature.name) == key:
                if not self.table.has(feature):
                    raise _Fault(f"the dataset has no column {shown(feature.name)}")
                return feature
        for column in model.training.excluded:
            if text_key(column.name) == key:
                raise _Fault(
                    f"{shown(column.name)} was left out of training. {column.why} To ask about it, "
                    "train a model that has it"
                )
        names = [feature.name for feature in model.features]
        hint = suggestion(name, names) or f" They are {listed(names)}."
        raise _Fault(f"{shown(name)} is no feature of the model.{hint[:-1]}")

    def _grow(self, at: int, edit: Edit, row_sets: list[Ints], depth: int) -> None:
        assert edit.grow is not None
        if not (subtrees := self.search.subtrees(row_sets, depth, edit.grow)):
            raise _Fault("each row of a side has some value that training never saw")
        entries = [Entry(node.question) for nodes in subtrees for node in nodes]
        if edit.ask:
            entries.insert(0, self.outline.entries[at])
        entries[0] = replace(entries[0], number=edit.node)
        self.outline = self.outline.with_subtree(at, entries)
        self.changes.append(f"The search regrew node {edit.node}, with at most {edit.grow} leaves.")


def _question(feature: Feature, ask: Ask) -> Question:
    name, codes = shown(feature.name), level_codes(feature.levels)
    if ask.below is not None and feature.type != "number":
        raise _Fault(f"{name} is a category, so use `one_of`")
    if unknown := [value for value in ask.one_of if text_key(value) not in codes]:
        known = listed(feature.levels) or "amounts only, so use `below`"
        raise _Fault(f"`one_of` has {listed(unknown)}, but the values of {name} are {known}")
    if ask.missing and not feature.blanks:
        raise _Fault(f"training saw no blank in {name}, so no question can judge one")
    for band in feature.bands:
        if ask.below is not None and band.value < ask.below < (band.top or math.inf):
            raise _Fault(f"{number_text(ask.below)} lies inside the band {shown(band.text)}")
    chosen = {codes[text_key(value)] for value in ask.one_of}
    says_yes = [code in chosen for code in feature.ordered_codes]
    if says_yes not in (sorted(says_yes), sorted(says_yes, reverse=True)):
        raise _Fault(
            f"{name} has an order, so `one_of` must be its best values or its worst: "
            f"{listed(feature.order)}"
        )
    levels = tuple(map(feature.level, sorted(chosen)))
    below = None if ask.below is None else ask.below + 0.0
    return Question(feature=feature.name, below=below, levels=levels, missing=ask.missing)
