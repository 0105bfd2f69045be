"""From bins and rows to a finished scorecard: its points, its trees and its counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whytree.learn.scorecard.bins import Characteristic
from whytree.learn.scorecard.cells import Cells
from whytree.learn.scorecard.effects import bin_cells, fitted_effects, whole_points
from whytree.model.arrays import sum_by
from whytree.model.features import Column
from whytree.model.levels import BLANK
from whytree.model.nodes import Node, Question
from whytree.model.scale import Scale
from whytree.model.training import Segment
from whytree.model.types import Floats, Ints, Targets


@dataclass(frozen=True)
class Rows:
    """`columns` are by feature name, and hold no value that training never saw."""

    columns: Mapping[str, Column]
    target: Targets
    weights: Floats

    def bins(self, card: Sequence[Characteristic]) -> Cells:
        bins = [each.bin_of_rows(self.columns[each.feature.name]) for each in card]
        return bin_cells(card, bins, len(self.target))


@dataclass(frozen=True)
class Scorecard:
    """The characteristics that matter most come first."""

    card: list[Characteristic]
    points: list[Ints]  # by characteristic, after one entry for everyone
    scale: Scale
    sums: list[Floats]  # likewise; (bins, 4) of rows, weight, adverse weight and expected weight
    by_score: tuple[Segment, ...]

    @cached_property
    def scores(self) -> range:
        return range(sum(map(min, self.points)), sum(map(max, self.points)) + 1)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        nodes: list[Node] = []
        for one, points, sums in zip(self.card, self.points[1:], self.sums[1:], strict=True):
            nodes += _subtree(one, points, sums, _in_question_order(one, points), len(nodes))
        return tuple(nodes or [_node(self.sums[0][0], points=int(self.points[0][0]))])


def counted(
    card: list[Characteristic], rows: Rows, scale: Scale, is_edited: bool = False
) -> Scorecard:
    """Bins that come out with the same points become one, unless a person chose them."""
    cells, weights = rows.bins(card), rows.weights / rows.weights.mean()
    effects = fitted_effects(card, cells, rows.target, weights)
    points = whole_points(effects, cells, weights, scale)
    card = [
        one.with_effects(-points[span.cells] / scale.points_a_log_odd)
        for one, span in zip(card, cells.spans[1:], strict=True)
    ]
    if not is_edited:
        lean = [one for one in map(_without_idle_steps, card) if len(one.bins) > 1]
        if lean != card:
            return counted(lean, rows, scale)
    by_tree = [points[span.cells] for span in cells.spans]
    lowest = sum(map(min, by_tree))
    stop = cells.totals(points.astype(float)).astype(np.intp) - lowest
    risks = scale.risks(lowest + np.arange(stop.max() + 1))[stop]
    measures = None, rows.weights, rows.weights * rows.target, rows.weights * risks
    sums = np.column_stack([cells.sums(each) for each in measures])
    spread = [
        np.cov(points[span.cells], aweights=sums[span.cells, 1], ddof=0) for span in cells.spans[1:]
    ]
    order = [0, *(1 + np.argsort(-np.round(spread, 9), kind="stable")).tolist()]
    return Scorecard(
        [card[at - 1] for at in order[1:]],
        [by_tree[at] for at in order],
        scale,
        [sums[cells.spans[at].cells] for at in order],
        _by_score(stop, rows),
    )


def _without_idle_steps(one: Characteristic) -> Characteristic:
    for pair in one.joinable_pairs():
        if one.bins[pair[0]].effect == one.bins[pair[1]].effect:
            return _without_idle_steps(one.joined(pair))
    return one


def _by_score(stop: Ints, rows: Rows) -> tuple[Segment, ...]:
    counts = (
        sum_by(2 * stop + rows.target, rows.weights, 2 * stop.max() + 2).reshape(-1, 2).tolist()
    )
    sizes = np.bincount(stop).tolist()
    return tuple(
        Segment(stop=at, rows=size, counts=counts[at]) for at, size in enumerate(sizes) if size
    )


def _in_question_order(one: Characteristic, points: Ints) -> list[int]:
    """Categories go from the fewest points up, so that each question parts worse from better."""
    places = range(len(one.bins))
    return list(places) if one.feature.type == "number" else sorted(places, key=points.item)


def _subtree(
    one: Characteristic, points: Ints, sums: Floats, places: list[int], start: int
) -> list[Node]:
    """Over the bins at `places`, with its root at node `start`. Its depth is as even as can be."""
    if len(places) == 1:
        return [_node(sums[places[0]], points=points.item(places[0]))]
    feature, bins, below, middle = one.feature, one.bins, None, len(places) // 2
    yes, no = places[:middle], places[middle:]
    with_amounts = [at for at in places if bins[at].has_amounts]
    if feature.type == "category":
        yes, no = sorted((yes, no), key=lambda side: sum(len(bins[at].codes) for at in side))
    elif with_amounts and len(with_amounts) < len(places):
        yes, no = places[len(with_amounts) :], with_amounts
    elif with_amounts:
        below = bins[no[0]].low
    codes = sorted(code for at in yes for code in bins[at].codes)
    levels = tuple(feature.level(code) for code in codes if code != BLANK)
    question = Question(feature=feature.name, below=below, levels=levels, missing=BLANK in codes)
    yes_nodes = _subtree(one, points, sums, yes, start + 1)
    no_start = start + 1 + len(yes_nodes)
    root = _node(sums[places].sum(axis=0), question=question, yes=start + 1, no=no_start)
    return [root, *yes_nodes, *_subtree(one, points, sums, no, no_start)]


def _node(sums: Floats, **fields: object) -> Node:
    rows, weight, adverse, expected = sums.tolist()
    share, risk = min(adverse / weight, 1), min(expected / weight, 1)
    figures = {"rows": rows, "weight": weight, "counts": (max(weight - adverse, 0), adverse)}
    estimates = {"impurity": 2 * share * (1 - share), "value": (1 - risk, risk)}
    return Node.model_validate(figures | estimates | fields)
