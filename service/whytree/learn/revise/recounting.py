"""An edited tree's nodes: counted on the dataset, and with risks that keep the directions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whytree.data.guards.naming import Name
from whytree.data.labelled_table import LabelledTable
from whytree.data.names import shown
from whytree.decide.questions import question_text
from whytree.errors import InvalidInput
from whytree.learn.distill.directions import CLEAR
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.trees import label_weights
from whytree.learn.refine.estimates import RiskLimits
from whytree.learn.refine.monotone import pooled, touching_pairs
from whytree.learn.refine.refitting import node_stats
from whytree.learn.revise.options import Edit, invalid_edit
from whytree.learn.revise.outline import Outline
from whytree.learn.revise.search import criterion_of, signs_of
from whytree.model.boxes import Boxes
from whytree.model.document import ModelDocument
from whytree.model.levels import hold
from whytree.model.nodes import Node
from whytree.model.routing import Router
from whytree.model.types import Floats, Ints

_PARENT_ROWS = 20  # under `auto`, a new leaf's estimate leans on its parent's as on this many rows
_MOST_TOLD = 5


class Recount:
    """`model` has the directions as they now are, and `notes` says what had to give way."""

    def __init__(
        self, model: ModelDocument, table: LabelledTable, outline: Outline, edits: Sequence[Edit]
    ) -> None:
        self.model, self.table, self.edits = model, table, edits
        self.is_auto = model.training.settings.method == "auto"
        self.notes: list[str] = []
        self._count(outline)
        if model.policy and self.is_auto:
            self._settle_directions()
            self._remove_conflicts()

    def _count(self, outline: Outline) -> None:
        table, questions = self.table, len(outline.entries) // 2
        while True:
            self.outline, (self.router, stops) = outline, outline.walk(self.model, table)
            self.rows = np.flatnonzero(self.router.is_leaf[stops])
            if not len(self.rows):
                raise InvalidInput(
                    "no_rows", "Every row of the dataset meets a value that training never saw."
                )
            has_rows = np.bincount(stops[self.rows], minlength=len(outline.entries)) > 0
            if has_rows[self.router.is_leaf].all():
                break
            outline = outline.with_only(has_rows)
            self._refuse_if_lost(outline, "after the later edits, no row reaches one of its sides")
        if lost := questions - len(outline.entries) // 2:
            self.notes.append(f"{lost:,} question(s) had no rows on one side, and were removed.")
        weights = None if table.weights is None else table.weights[self.rows]
        sample = Sample(self.rows, stops[self.rows], table.target[self.rows], weights)
        self.parent = np.array(self.router.parents)
        criterion = criterion_of(self.model, table)
        self.stats = node_stats(criterion, sample, self.parent, self.router.depths)

    def _refuse_if_lost(self, smaller: Outline, fault: str) -> None:
        kept = {entry.edit for entry in smaller.entries}
        for entry in self.outline.entries:
            if entry.edit is not None and entry.edit not in kept:
                raise invalid_edit(entry.edit, self.edits[entry.edit], fault)

    def _settle_directions(self) -> None:
        """An inferred one follows the tree's questions. One in use turns only on clear evidence."""
        router, stats, directions = self.router, self.stats, dict(self.model.training.directions)
        rises: dict[str, list[float]] = {}
        for at, entry in enumerate(self.outline.entries):
            if entry.question and entry.question.below is not None:
                low, high = router.yes[at], router.no[at]
                variance = stats.value[at].prod() * (1 / stats.rows[low] + 1 / stats.rows[high])
                rise = stats.value[high, 1] - stats.value[low, 1]
                rises.setdefault(entry.question.feature, []).append(rise / (variance**0.5 or 1))
        for name, in_standard_errors in rises.items():
            old = directions.get(name)
            if old is None or old.source == "declared" or Name(name).is_requested_amount:
                continue
            evidence = sum(in_standard_errors) / len(in_standard_errors) ** 0.5
            against = evidence if old.direction == "risk_falls" else -evidence
            if against > CLEAR * (name in self.model.asked):
                way = "rise" if evidence > 0 else "fall"
                turned = {"direction": f"risk_{way}s", "against_trend": not old.against_trend}
                directions[name] = old.model_copy(update=turned)
                self.notes.append(f"Risk is now taken to {way} as {shown(name)} rises.")
        training = self.model.training.model_copy(update={"directions": directions})
        self.model = self.model.draft(training=training)

    def _pairs(self) -> tuple[Ints, Ints]:
        signs = signs_of(self.model, self.router.features)
        return touching_pairs(_with_orders_as_amounts(self.router), signs)

    def _limits(self) -> RiskLimits:
        return RiskLimits(self.stats.value[:, 1], self.stats.rows, self._pairs())

    def _remove_conflicts(self) -> None:
        """If directions and rows conflict, a question goes; but never one that was asked for."""
        removed = []
        while len(conflicted := self._limits().conflicted):
            above = [self.outline.entries[at] for at in self.parent[conflicted]]
            was_asked_for = np.array([entry.edit is not None for entry in above])
            chosen = np.lexsort((self.stats.rows[conflicted], was_asked_for))[0]
            others = self.router.is_leaf & (np.arange(len(self.parent)) != conflicted[chosen])
            smaller = self.outline.with_only(others)
            self._refuse_if_lost(
                smaller,
                "the rows on its two sides go against the direction of an amount or an order. Ask "
                "another question, or train with that feature's `direction` as `free`",
            )
            if (question := above[chosen].question) and above[chosen].number is not None:
                removed.append(
                    question_text(self.model.feature_by_name[question.feature], question)
                )
            self._count(smaller)
        if removed:
            self.notes.append(
                f"{len(removed)} question(s) were removed, as their rows went against a direction: "
                + " ".join(removed[:_MOST_TOLD])
            )

    def _leaf_estimates(self, counts: Floats) -> Floats:
        stats = self.stats
        estimate = stats.value.copy()
        for at, entry in enumerate(self.outline.entries if self.is_auto else ()):
            old = None if entry.number is None else self.model.nodes[entry.number]
            is_unchanged = (
                old
                and old.rows == stats.rows[at]
                and np.allclose(
                    [old.impurity, *old.counts], [stats.impurity[at], *counts[at]], 1e-9, 0
                )
            )
            if old and is_unchanged:
                estimate[at] = old.value
            elif at:
                trust = stats.rows[at] / (stats.rows[at] + _PARENT_ROWS)
                estimate[at] = trust * stats.value[at] + (1 - trust) * estimate[self.parent[at]]
        if self.model.policy:
            if self.is_auto:
                risks = self._limits().nearest(estimate[:, 1], stats.weight)
            else:
                risks = pooled(estimate[:, 1], stats.weight, *self._pairs())
            has_moved = risks != estimate[:, 1]
            estimate[has_moved] = np.column_stack([1 - risks, risks])[has_moved]
        return estimate

    def _note_idle_questions(self, estimate: Floats) -> None:
        for at, entry in enumerate(self.outline.entries):
            if entry.edit is not None:
                below = np.arange(at, self.outline.ends[at])
                if not np.ptp(estimate[below[self.router.is_leaf[below]]], axis=0).any():
                    self.notes.append(
                        f"The question at node {entry.number} gives both sides the same estimate, "
                        "as their rows are alike or go against a direction."
                    )

    def nodes(self) -> tuple[Node, ...]:
        stats, outline = self.stats, self.outline
        counts = label_weights(stats.value, stats.weight)[:, : len(self.model.labels)]
        estimate = self._leaf_estimates(counts)
        self._note_idle_questions(estimate)
        for at in np.flatnonzero(~self.router.is_leaf)[::-1] if self.is_auto else ():
            sides = [self.router.yes[at], self.router.no[at]]
            estimate[at] = np.average(estimate[sides], 0, stats.weight[sides])
        return outline.nodes(stats.rows, stats.weight, counts, stats.impurity, estimate)


def _with_orders_as_amounts(router: Router) -> Boxes:
    """A category's place in its order is its amount, and the better values are the first child."""
    boxes = router.boxes
    low, high = boxes.low.copy(), boxes.high.copy()
    first, second = boxes.first.copy(), boxes.second.copy()
    for place, feature in enumerate(router.features):
        if feature.order:
            codes = np.array(feature.ordered_codes)
            is_held = hold(boxes.levels[:, place, None], codes)
            low[:, place] = np.where(is_held, codes, np.inf).min(axis=1)
            high[:, place] = np.where(is_held, codes + 1, -np.inf).max(axis=1)
            is_turned = (first >= 0) & (boxes.asked == place)
            is_turned &= low[first, place] > low[second, place]
            first[is_turned], second[is_turned] = second[is_turned], first[is_turned]
    return replace(boxes, first=first, second=second, low=low, high=high)
