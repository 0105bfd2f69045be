"""The one walk of applicants through a model.

The model's thresholds cut each feature into *cells*: one for unseen values, one for each level,
and one for each interval of amounts. A decision and its reasons depend on the cells alone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whytree.model.boxes import Boxes, Forks, level_mask
from whytree.model.document import Model
from whytree.model.features import AMOUNT, Column
from whytree.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Values:
    """Applicants as two arrays of (inputs, applicants), which mean what a `Column`'s do."""

    amounts: Floats
    levels: NDArray[np.int16]

    @classmethod
    def of(cls, columns: Sequence[Column], count: int) -> "Values":
        shape = (len(columns), count)
        values = cls(np.full(shape, np.nan), np.full(shape, AMOUNT, np.int16))
        for place, column in enumerate(columns):
            if column.amounts is not None:
                values.amounts[place] = column.amounts
            if column.levels is not None:
                values.levels[place] = column.levels
        return values

    def take(self, rows: Ints) -> "Values":
        return Values(self.amounts.take(rows, axis=1), self.levels.take(rows, axis=1))


class Router:
    """Cells are numbered through all of `model.inputs`, one feature after another."""

    def __init__(self, model: Model) -> None:
        self.model, self.features = model, model.inputs
        self.place = {feature.name: place for place, feature in enumerate(self.features)}
        self.forks = forks = self._forks()
        cuts: list[set[float | None]] = [set() for _ in self.features]
        for node in model.nodes:
            if node.question:
                cuts[self.place[node.question.feature]].add(node.question.below)
        for rule in model.policy.knock_outs if model.policy else ():
            cuts[self.place[rule.feature]] |= {rule.below, rule.at_least}
        self.cuts = [np.array(sorted(cut for cut in each if cut is not None)) for each in cuts]
        self.level_cells = np.array([len(feature.levels) + 2 for feature in self.features], np.intp)
        sizes = self.level_cells + np.array([len(each) + 1 for each in self.cuts], np.intp)
        self.first_cell = sizes.cumsum() - sizes
        self.first_amount = self.first_cell + self.level_cells
        self.cell_feature = np.repeat(np.arange(len(sizes)), sizes)
        # For a cell of levels, its bit in a mask of levels; for one of amounts, its least amount.
        self.cell_bit = np.arange(sizes.sum()) - self.first_cell[self.cell_feature]
        self.cell_low = np.full(sizes.sum(), np.nan)
        for start, each in zip(self.first_amount, self.cuts, strict=True):
            self.cell_low[start : start + len(each) + 1] = [-np.inf, *each]

        # A node's exits are one for each cell of levels, then for amounts below and not below.
        # A leaf leads to itself, and so does a value that the node has no answer for.
        exits: list[int] = []
        self._first_exit, self._last_level, self._cut = np.zeros((3, len(model.nodes)), np.intp)
        depths = [0] * len(model.nodes)
        for index, node in enumerate(model.nodes):
            if node.yes is None or node.no is None:
                self._first_exit[index], self._cut[index] = len(exits), sizes.sum()
                exits.append(index)
                continue
            place, yes, no = (
                forks.feature[index],
                forks.first_levels[index],
                forks.second_levels[index],
            )
            self._first_exit[index] = len(exits) - self.first_cell[place]
            self._last_level[index] = self.first_amount[place]
            below = self.cuts[place].searchsorted(forks.threshold[index], "right")
            self._cut[index] = self.first_amount[place] + below
            bits = range(self.level_cells[place])
            exits += [
                node.yes if yes >> bit & 1 else node.no if no >> bit & 1 else index for bit in bits
            ]
            exits += [node.yes, node.no]
            depths[node.yes] = depths[node.no] = depths[index] + 1
        self._exits, self.depth = np.array(exits), max(depths)

    def _forks(self) -> Forks:
        nodes = self.model.nodes
        trained = {feature.name: feature for feature in self.model.features}
        known = {name: level_mask(feature.level_codes) for name, feature in trained.items()}
        feature, threshold = np.zeros(len(nodes), np.intp), np.full(len(nodes), -np.inf)
        yes_levels, no_levels = [0] * len(nodes), [0] * len(nodes)
        for index, node in enumerate(nodes):
            if question := node.question:
                feature[index] = self.place[question.feature]
                if question.below is not None:
                    threshold[index] = question.below
                yes_levels[index] = level_mask(question.yes_codes(trained[question.feature]))
                no_levels[index] = known[question.feature] & ~yes_levels[index]
        yes, no = np.array([(node.yes or -1, node.no or -1) for node in nodes]).T
        return Forks(yes, no, feature, threshold, yes_levels, no_levels)

    @cached_property
    def boxes(self) -> Boxes:
        is_number = np.array([feature.type == "number" for feature in self.features], bool)
        return Boxes(self.forks, is_number, self.level_cells - 1)

    def level_cells_of(self, place: int, codes: Iterable[int]) -> Ints:
        return np.asarray(self.first_cell[place] + 1 + np.fromiter(codes, np.intp))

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
        cells = np.flatnonzero(self.cell_feature == self.forks.feature[node])
        exits = np.full(len(self.cell_feature), -1)
        exits[cells] = self._step(np.full(len(cells), node), cells)
        return exits == self.forks.first[node], exits == self.forks.second[node]

    def _step(self, node: Ints, cell: Ints) -> Ints:
        exit_ = self._first_exit.take(node) + np.minimum(cell, self._last_level.take(node))
        return self._exits.take(exit_ + (cell >= self._cut.take(node)))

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

    def cells(self, values: Values) -> Ints:
        """(inputs, applicants)"""
        cells = np.zeros(values.amounts.shape, np.intp)
        for place, cuts in enumerate(self.cuts):
            if len(cuts):
                cells[place] = cuts.searchsorted(values.amounts[place], "right")
        cells += self.level_cells[:, None]
        np.copyto(cells, np.maximum(values.levels + 1, 0), where=values.levels != AMOUNT)
        cells += self.first_cell[:, None]
        return cells

    def walk(self, cells: Ints) -> Ints:
        """Where each applicant stops: at a leaf, or at a question with no answer for them."""
        count = cells.shape[1]
        node: Ints = np.zeros(count, np.intp)
        rows, starts = np.arange(count), self.forks.feature * count
        for _ in range(self.depth):
            node = self._step(node, cells.take(starts.take(node) + rows))
        return node
