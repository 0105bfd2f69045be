"""The one walk of applicants through a model.

The model's thresholds cut each feature into *cells*: one for each slot of its levels, and one for
each interval of amounts. A decision and its reasons depend on the cells alone. Take this tree:

    0: income < 30 or missing?   yes: 1 (leaf)   no: 2
    2: income < 50?              yes: 3 (leaf)   no: 4 (leaf)

    cell               0        1       2         3          4
    income          unseen    blank    < 30    30 to 50    >= 50
    from node 0        0        1       1         2          2
    from node 2        2        4       3         3          4

An income of 40 is in cell 3, so it goes from node 0 to 2 and then to 3. A leaf leads to itself,
and so does a value that a node has no answer for. So all applicants can take as many steps as the
tree is deep, in a few array calls a step.

A whole row for each node would grow with the square of the tree. `_exits` keeps only a node's
entries for levels, and then two for amounts: below its threshold, and not below.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whytree.model.arrays import steps_of
from whytree.model.boxes import Boxes
from whytree.model.document import ModelDocument
from whytree.model.features import Column
from whytree.model.levels import AMOUNT, LevelSet, code_of, slot_count, slot_of
from whytree.model.types import Bools, Floats, Ints

_CELLS_AT_ONCE = 2000
PIECE_ROWS = 1 << 16  # applicants at a time, so that their arrays stay small


@dataclass(frozen=True)
class Values:
    """Applicants as two arrays of (inputs, applicants), which mean what a `Column`'s do."""

    amounts: Floats
    levels: NDArray[np.int16]

    @classmethod
    def of(cls, columns: Sequence[Column], count: int) -> Values:
        shape = (len(columns), count)
        values = cls(np.full(shape, np.nan), np.full(shape, AMOUNT, np.int16))
        for place, column in enumerate(columns):
            if column.amounts is not None:
                values.amounts[place] = column.amounts
            if column.levels is not None:
                values.levels[place] = column.levels
        return values

    @classmethod
    def pieces(cls, columns: Sequence[Column], count: int) -> Iterator[Values]:
        for start in range(0, max(count, 1), PIECE_ROWS):
            part = slice(start, min(start + PIECE_ROWS, count))
            yield cls.of([column.take(part) for column in columns], part.stop - start)

    def take(self, rows: Ints) -> Values:
        return Values(self.amounts.take(rows, axis=1), self.levels.take(rows, axis=1))


class Router:
    """Cells are numbered through all of `model.inputs`, one feature after another."""

    def __init__(self, model: ModelDocument) -> None:
        self.model, self.features = model, model.inputs
        self.place = {feature.name: place for place, feature in enumerate(self.features)}
        self._trained = {feature.name: feature for feature in model.features}
        # By node; -1, -1 and 0 at a leaf.
        self.yes, self.no = np.array([(node.yes or -1, node.no or -1) for node in model.nodes]).T
        self.asked = np.array(
            [self.place[n.question.feature] if n.question else 0 for n in model.nodes]
        )
        self.is_leaf, self._every_node = self.yes < 0, np.arange(len(self.yes))[:, None]
        self._number_the_cells()
        self._list_the_exits()

    def _number_the_cells(self) -> None:
        model = self.model
        cuts: list[set[float | None]] = [set() for _ in self.features]
        for node in model.nodes:
            if node.question:
                cuts[self.place[node.question.feature]].add(node.question.below)
        for rule in model.knock_outs:
            cuts[self.place[rule.feature]] |= {rule.below, rule.at_least}
        self.cuts = [np.array(sorted(cut for cut in each if cut is not None)) for each in cuts]
        self.level_cells = np.array(
            [slot_count(len(each.levels)) for each in self.features], np.intp
        )
        sizes = self.level_cells + np.array([len(each) + 1 for each in self.cuts], np.intp)
        self.first_cell = sizes.cumsum() - sizes
        self.first_amount = self.first_cell + self.level_cells
        self.cell_feature = np.repeat(np.arange(len(sizes)), sizes)
        # For a cell of levels, its code; for one of amounts, its least amount.
        self.cell_code = code_of(np.arange(sizes.sum()) - self.first_cell[self.cell_feature])
        self.cell_low = np.full(sizes.sum(), np.nan)
        for start, each in zip(self.first_amount, self.cuts, strict=True):
            self.cell_low[start : start + len(each) + 1] = [-np.inf, *each]

    def _list_the_exits(self) -> None:
        nodes = self.model.nodes
        exits: list[int] = []
        self._first_exit, self._last_level = np.zeros((2, len(nodes)), np.intp)
        self._cut = np.full(len(nodes), len(self.cell_feature))  # the first cell that is not below
        depths = [0] * len(nodes)
        codes = [
            self.cell_code[first:past].tolist()
            for first, past in zip(self.first_cell, self.first_amount, strict=True)
        ]
        for index, (node, says_yes, says_no) in enumerate(
            zip(nodes, *self._level_answers, strict=True)
        ):
            if node.yes is None or node.no is None:
                self._first_exit[index] = len(exits)
                exits.append(index)
                continue
            place = self.asked[index]
            self._first_exit[index] = len(exits) - self.first_cell[place]
            self._last_level[index] = self.first_amount[place]
            cuts_passed = self.cuts[place].searchsorted(self._thresholds[index], "right")
            self._cut[index] = self.first_amount[place] + cuts_passed
            for code in codes[place]:
                exits.append(
                    node.yes if code in says_yes else node.no if code in says_no else index
                )
            exits += [node.yes, node.no]
            depths[node.yes] = depths[node.no] = depths[index] + 1
        self._exits, self.depths, self.depth = np.array(exits), np.array(depths), max(depths)

    @cached_property
    def _thresholds(self) -> Floats:
        """By node. Without one, no amount is below it."""
        below = [node.question and node.question.below for node in self.model.nodes]
        return np.array([-np.inf if each is None else each for each in below])

    @cached_property
    def _level_answers(self) -> tuple[list[LevelSet], list[LevelSet]]:
        """By node, the levels that answer yes, and those that answer no."""
        known = {name: LevelSet.of(feature.level_codes) for name, feature in self._trained.items()}
        yes, no = ([LevelSet()] * len(self.yes) for _ in range(2))
        for index, node in enumerate(self.model.nodes):
            if question := node.question:
                yes[index] = LevelSet.of(question.yes_codes(self._trained[question.feature]))
                no[index] = LevelSet(known[question.feature] & ~yes[index])
        return yes, no

    @cached_property
    def boxes(self) -> Boxes:
        is_number = np.array([feature.type == "number" for feature in self.features], bool)
        return Boxes.of_tree(
            (self.yes, self.no),
            self.asked,
            self._thresholds,
            self._level_answers,
            is_number,
            self.level_cells,
        )

    def level_cells_of(self, place: int, codes: Iterable[int]) -> Ints:
        return np.asarray(self.first_cell[place] + slot_of(np.fromiter(codes, np.intp)))

    def lowest_level_cells(self, sets: Ints) -> Ints:
        """For (boxes, inputs) of `LevelSet`s: the cell of each one's lowest level."""
        distinct, place = np.unique(sets, return_inverse=True)
        codes = np.array(
            [min(LevelSet(each), default=AMOUNT) for each in distinct.tolist()], np.intp
        )
        return np.asarray(self.first_cell + slot_of(codes)[place].reshape(sets.shape))

    def _cells_with(self, codes_by_name: dict[str, Sequence[int]]) -> Bools:
        chosen = np.zeros(len(self.cell_feature), bool)
        for name in codes_by_name.keys() & self.place:
            chosen[self.level_cells_of(self.place[name], codes_by_name[name])] = True
        return chosen

    @cached_property
    def trained_cells(self) -> Bools:
        """Amounts, and the levels that training saw."""
        levels = self._cells_with({each.name: each.level_codes for each in self.model.features})
        return levels | ~np.isnan(self.cell_low)

    @cached_property
    def unstated_cells(self) -> Bools:
        """Those on which an approval may not rest."""
        return self._cells_with(dict(self.model.guarded_codes))

    def answers(self, node: int) -> tuple[Bools, Bools]:
        """The cells for which a node's question is answered yes, and those for which no."""
        cells = np.flatnonzero(self.cell_feature == self.asked[node])
        exits = np.full(len(self.cell_feature), -1)
        exits[cells] = self._step(np.full(len(cells), node), cells)
        return exits == self.yes[node], exits == self.no[node]

    def _step(self, node: Ints, cell: Ints) -> Ints:
        level_or_amounts = np.minimum(cell, self._last_level.take(node))
        is_not_below = cell >= self._cut.take(node)
        exit_: Ints = self._first_exit.take(node) + level_or_amounts + is_not_below
        return self._exits.take(exit_)

    @cached_property
    def parents(self) -> list[int]:
        parents = [-1] * len(self.model.nodes)
        for index, node in enumerate(self.model.nodes):
            if node.yes is not None and node.no is not None:
                parents[node.yes] = parents[node.no] = index
        return parents

    def way_to(self, node: int) -> list[tuple[int, bool]]:
        """Each question's node from the root down, with the answer that leads on."""
        way = []
        while (parent := self.parents[node]) >= 0:
            way.append((parent, node == self.model.nodes[parent].yes))
            node = parent
        return way[::-1]

    @cached_property
    def _padded_cuts(self) -> Floats:
        """(inputs, 1, most cuts). No amount reaches a NaN."""
        padded = np.full((len(self.cuts), 1, max(map(len, self.cuts), default=0)), np.nan)
        for own, cuts in zip(padded, self.cuts, strict=True):
            own[0, : len(cuts)] = cuts
        return padded

    def cells(self, values: Values) -> Ints:
        """(inputs, applicants)"""
        if values.amounts.shape[1] * self._padded_cuts.size <= _CELLS_AT_ONCE:
            cells: Ints = np.add.reduce(values.amounts[:, :, None] >= self._padded_cuts, axis=2)
        else:
            cells = np.zeros(values.amounts.shape, np.intp)
            for place, cuts in enumerate(self.cuts):
                cells[place] = steps_of(values.amounts[place], cuts)
        cells += self.level_cells[:, None]
        np.copyto(cells, slot_of(values.levels), where=values.levels != AMOUNT)
        cells += self.first_cell[:, None]
        return cells

    def stops(self, columns: Sequence[Column], count: int) -> Ints:
        """`walk`, for the columns of a table."""
        return np.concatenate(
            [self.walk(self.cells(each)) for each in Values.pieces(columns, count)]
        )

    def walk(self, cells: Ints, root: int = 0) -> Ints:
        """Where each applicant stops: at a leaf, or at a question with no answer for them."""
        count = cells.shape[1]
        rows = np.arange(count)
        if self.depth and count * len(self.asked) <= _CELLS_AT_ONCE:
            # For a few applicants, calls cost more than work. So every node is asked at once.
            exits = self._step(self._every_node, cells.take(self.asked, axis=0)) * count + rows
            place: Ints = exits[root]
            for _ in range(self.depth - 1):
                place = exits.take(place)
            return place // max(count, 1)
        node: Ints = np.full(count, root)
        starts = self.asked * count
        for _ in range(self.depth):
            node = self._step(node, cells.take(starts.take(node) + rows))
        return node
