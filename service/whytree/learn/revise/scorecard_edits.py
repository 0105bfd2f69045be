"""Applying edits to a scorecard's bins. Each bin remembers the old leaves that it stands for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.data.names import shown
from whytree.decide.questions import question_text
from whytree.learn.revise.asking import EditFault, asked_feature, checked_question, known_node
from whytree.learn.revise.options import Ask, Edit, invalid_edit
from whytree.learn.revise.outline import Outline
from whytree.learn.revise.search import signs_of
from whytree.learn.scorecard.bins import Bin, Characteristic
from whytree.model.document import ModelDocument
from whytree.model.features import Feature, number_text
from whytree.model.levels import LevelSet
from whytree.model.nodes import Question
from whytree.model.routing import Router
from whytree.model.scale import MOST_FEATURES, MOST_QUESTIONS


class CardEditor:
    """`card` is by feature name, and `changes` tells in words what each edit did."""

    def __init__(self, model: ModelDocument, table: LabelledTable) -> None:
        self.model, self.table, self.router = model, table, Router(model)
        self._trained = {feature.name: feature for feature in model.features}
        self._ends = Outline.of(model.nodes).ends
        self.card = {
            name: self._characteristic(self._trained[name]) for name in sorted(model.asked)
        }
        self.changes: list[str] = []
        self._thresholds = {at: n.question.below for at, n in enumerate(model.nodes) if n.question}

    def _characteristic(self, feature: Feature) -> Characteristic:
        """One that the model lacks starts as a single bin."""
        model, router = self.model, self.router
        assert model.scale is not None
        one = Characteristic(feature, signs_of(model, [feature]).item(), ())
        if feature.name not in model.asked:
            bounds = (-math.inf, math.inf) if feature.type == "number" else ()
            return one.with_bins([Bin(0, frozenset(feature.level_codes), *bounds)])
        place, boxes, bins = router.place[feature.name], router.boxes, []
        for leaf in model.leaves:
            if router.asked[router.parents[leaf]] == place:
                codes = frozenset(LevelSet(boxes.levels[leaf, place])) & set(feature.level_codes)
                effect = -(model.nodes[leaf].points or 0) / model.scale.points_a_log_odd
                bins.append(Bin(effect, codes, leaves=frozenset([leaf])))
                low, high = boxes.low.item(leaf, place), boxes.high.item(leaf, place)
                bins[-1] = replace(bins[-1], low=low, high=high) if low < high else bins[-1]
        return one.with_bins(bins)

    def apply(self, edits: Sequence[Edit]) -> None:
        for index, edit in enumerate(edits):
            try:
                self._apply(edit)
            except EditFault as fault:
                raise invalid_edit(index, edit, str(fault)) from None

    def _apply(self, edit: Edit) -> None:
        if edit.grow:
            raise EditFault("`grow` is for a single tree. To search anew, train a new scorecard")
        if edit.ask and (edit.node is None or not self.model.asked):
            new = self._added(edit.ask, None)
        else:
            node = known_node(self.model, edit.node)
            if self.model.nodes[node].question:
                new = self._moved(node, edit.ask) if edit.ask else self._joined(node, edit.prune)
            elif edit.ask:
                new = self._added(edit.ask, node)
            else:
                raise EditFault("it is a leaf already")
        if edit.ask:
            self._refuse_new_empty_bins(new)
        self.card[new.feature.name] = new
        sizes = [len(one.bins) - 1 for one in self.card.values() if len(one.bins) > 1]
        if sum(sizes) > MOST_QUESTIONS or len(sizes) > MOST_FEATURES:
            raise EditFault(
                f"a scorecard has at most {MOST_QUESTIONS} questions and {MOST_FEATURES} features. "
                "Remove a step first"
            )

    def _tree_of(self, node: int) -> Characteristic:
        asker = node if self.model.nodes[node].question else self.router.parents[node]
        return self.card[self.router.features[self.router.asked[asker]].name]

    def _bins_below(self, one: Characteristic, node: int) -> list[int]:
        below = range(node, self._ends[node])
        return [at for at, each in enumerate(one.bins) if not each.leaves.isdisjoint(below)]

    def _sides(self, node: int) -> tuple[Characteristic, list[int], list[int]]:
        """The bins on the yes side of a question, and those on its no side."""
        one, router, below = self._tree_of(node), self.router, self._thresholds[node]
        yes, no = (self._bins_below(one, child) for child in (router.yes[node], router.no[node]))
        if not yes or not no or set(yes) & set(no) or below not in (None, *one.thresholds):
            raise EditFault("an earlier edit removed it")
        return one, yes, no

    def _joined(self, node: int, is_pruned: bool) -> Characteristic:
        one, yes, no = self._sides(node)
        name = shown(one.feature.name)
        if is_pruned:
            self.changes.append(f"Node {node}, on {name}, was pruned to a leaf.")
            return one.joined([*yes, *no])
        self.changes.append(f"The step at node {node}, on {name}, was removed.")
        if (below := self._thresholds[node]) is not None:
            lower = one.thresholds.index(below)
            return one.joined([lower, lower + 1])
        joinable = set(map(frozenset, one.joinable_pairs()))
        pairs = [pair for pair in product(no, yes) if frozenset(pair) in joinable]
        if not pairs:
            raise EditFault("its two sides cannot be joined without breaking the feature's order")
        return one.joined(min(pairs, key=lambda pair: one.apart(*pair)))

    def _question(self, ask: Ask, node: int | None) -> tuple[Feature, Question]:
        feature = asked_feature(self.model, self.table, ask.feature)
        if node is not None and (own := self._tree_of(node).feature.name) != feature.name:
            raise EditFault(
                f"its tree asks about {shown(own)} alone. To add a step on {shown(feature.name)}, "
                "leave `node` out"
            )
        return feature, checked_question(feature, ask)

    def _moved(self, node: int, ask: Ask) -> Characteristic:
        (feature, question), (one, yes, no) = self._question(ask, node), self._sides(node)
        old, new, codes = self._thresholds[node], question.below, question.yes_codes(feature)
        if (old is None) != (new is None):
            kind = (
                "values, so give `one_of` or `missing`"
                if old is None
                else "amounts, so give `below`"
            )
            raise EditFault(f"it parts {kind}. Or remove it, and add the step that you want")
        if old is not None and new is not None:
            if new != old and new in one.thresholds:
                raise EditFault(f"there is a step at {number_text(new)} already")
            one = one.with_thresholds(
                sorted(new if each == old else each for each in one.thresholds)
            )
            self._thresholds[node] = new
            stays = frozenset[int]().union(*(one.bins[at].codes for at in yes))
            one = _with_codes_in(one, dict.fromkeys(codes - stays, one.thresholds.index(new)))
            self.changes.append(
                f"The step at node {node}, on {shown(feature.name)}, moved from {number_text(old)} "
                f"to {number_text(new)}."
                + f" It now asks: {question_text(feature, question)}"
                * bool(codes)
            )
            return one
        homes = {
            code: min(other, key=lambda to: one.apart(at, to))
            for side, other, is_yes in ((yes, no, True), (no, yes, False))
            for at in side
            for code in one.bins[at].codes
            if (code in codes) != is_yes
        }
        self.changes.append(f"Node {node} was made to ask: {question_text(feature, question)}")
        return _with_codes_in(one, homes)

    def _added(self, ask: Ask, leaf: int | None) -> Characteristic:
        feature, question = self._question(ask, leaf)
        one = self.card.get(feature.name) or self._characteristic(feature)
        codes, below = question.yes_codes(feature), question.below
        places = range(len(one.bins)) if leaf is None else self._bins_below(one, leaf)
        if below is None:
            parted = [at for at in places if one.bins[at].codes & codes]
        else:
            parted = [at for at in places if one.bins[at].low < below < one.bins[at].high]
        if not parted:
            is_there = below in one.thresholds
            raise EditFault(
                "there is such a step already" if is_there else "no value there answers yes"
            )
        old = one.bins[parted[0]]
        if leaf is not None:
            codes &= frozenset[int]().union(*(one.bins[at].codes for at in places))
        bins = [replace(each, codes=each.codes - codes) for each in one.bins]
        new = Bin(old.effect, codes, leaves=old.leaves)
        if below is not None:
            new = replace(new, low=old.low, high=below)
            bins[parted[0]] = replace(bins[parted[0]], low=below)
        changed = one.with_bins([new, *bins])
        if changed.bins == one.bins:
            raise EditFault("there is such a step already")
        self.changes.append(f"A step was added: {question_text(feature, question)}")
        return changed

    def _refuse_new_empty_bins(self, new: Characteristic) -> None:
        bins = new.bin_of_rows(*self.table.columns([new.feature]))
        rows = np.bincount(bins[bins >= 0], minlength=len(new.bins))
        old = self.card[new.feature.name].bins if new.feature.name in self.card else ()
        if any(each not in old and not count for each, count in zip(new.bins, rows, strict=True)):
            raise EditFault("no row of the dataset would be on one side of the step")


def _with_codes_in(one: Characteristic, homes: dict[int, int]) -> Characteristic:
    """`homes` has the new bin of some levels."""
    return one.with_bins(
        replace(each, codes=each.codes.difference(homes) | {c for c in homes if homes[c] == at})
        for at, each in enumerate(one.bins)
    )
