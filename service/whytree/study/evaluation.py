"""A frozen model on a labelled table."""

from functools import cached_property

import numpy as np
from pydantic import Field

from whytree.answers import DataFacts
from whytree.data.files import Source
from whytree.data.groups import groups_of
from whytree.data.labelled_table import LabelledTable
from whytree.decide.decider import Decider
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.decide.segments import Segments, Walks
from whytree.errors import InvalidInput
from whytree.evaluate.figures import (
    Figures,
    LeafFigures,
    StoredFigures,
    cutoffs_of,
    decision_figures,
    leaf_figures,
    prediction_figures,
)
from whytree.evaluate.folds import fingerprint
from whytree.evaluate.held_out import leaf_scores
from whytree.evaluate.trade_off import Prices
from whytree.model.arrays import sum_by
from whytree.model.document import ModelDocument
from whytree.model.routing import Values
from whytree.model.types import Ints
from whytree.study.options import EvaluationOptions

_FLATTERED = "These are the rows that the model was fitted to, so the figures flatter it."


class GroupFigures(Figures):
    group: str | None


class Evaluation(StoredFigures):
    model: str
    is_training_data: bool = Field(description="Whether its fingerprint is that of the model's.")
    left_out: dict[str, int] = Field(description="Rows that are in no figure, by cause.")
    by: str | None
    groups: list[GroupFigures]
    warnings: list[str]


def data_facts(model: ModelDocument, table: LabelledTable) -> DataFacts:
    """Only a table with all the model's features has a fingerprint."""
    mark = None
    if all(map(table.has, model.features)):
        mark = fingerprint(table.columns(model.features), table.target, table.weights)
    return DataFacts(rows=table.rows, fingerprint=mark, period=table.period)


class DecidedTable:
    """`table` must have the columns of all that the model reads."""

    def __init__(self, decider: Decider, table: LabelledTable) -> None:
        self.decider, self.model, self.table = decider, decider.model, table
        inputs = table.columns(self.model.inputs)
        self._inputs = inputs
        self.walks = Walks.of(decider, Values.pieces(inputs, table.rows))

    def segments(self, rows: Ints | slice = slice(None)) -> Segments:
        table = self.table
        parts = (None if each is None else each[rows] for each in (table.weights, table.amounts))
        return Segments.of_rows(self.model, self.walks.take(rows), table.target[rows], *parts)

    def figures(self, rows: Ints, prices: Prices | None) -> Figures:
        if self.model.policy:
            segments = self.segments(rows)
            figures = decision_figures(segments, prices)
            if self.model.scale:
                figures.leaves = self._scorecard_leaves(rows, segments.design_effect)
            return figures
        table, scored = self.table, rows[self.model.stops.is_scored[self.walks.stop[rows]]]
        walks, target = self.walks.take(scored), table.target[scored]
        weights = np.ones(len(scored)) if table.weights is None else table.weights[scored]
        scores = leaf_scores(self.model, walks, target, weights, len(rows) - len(scored))
        return prediction_figures(self.model, scores, walks.stop, target, weights)

    def _scorecard_leaves(self, rows: Ints, design_effect: float) -> list[LeafFigures]:
        """Each row that has a score is in one leaf of every tree."""
        stops, table, nodes = self.model.stops, self.table, len(self.model.nodes)
        rows = rows[stops.is_scored[self.walks.stop[rows]]]
        weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        risks = stops.values[self.walks.stop[rows], 1]
        measures = None, weights, weights * table.target[rows], weights * risks
        sums = np.zeros((len(measures), nodes))
        for leaves in self._leaves_by_tree:
            sums += [sum_by(leaves[rows], each, nodes) for each in measures]
        return leaf_figures(self.model, list(sums[:-1]), design_effect, sums[-1])

    @cached_property
    def _leaves_by_tree(self) -> Ints:
        decider, pieces = self.decider, Values.pieces(self._inputs, self.table.rows)
        assert isinstance(decider, ScorecardDecider)
        nodes = (decider.points.nodes(decider.router.cells(each)) for each in pieces)
        return np.concatenate([each.astype(np.int16) for each in nodes], axis=1)


def decided_table(decider: Decider, data: Source, options: EvaluationOptions) -> DecidedTable:
    texts = {"by": options.by, "amount": options.amount}
    return DecidedTable(decider, LabelledTable(decider.model, data, options, texts))


def evaluate(decider: Decider, data: Source, options: EvaluationOptions) -> Evaluation:
    return evaluation_of(decided_table(decider, data, options), options)


def evaluation_of(decided: DecidedTable, options: EvaluationOptions) -> Evaluation:
    model, table, prices = decided.model, decided.table, _prices(decided.decider, options)
    by_group = []
    if (series := table.named_column("by")) is not None:
        groups = groups_of(table.table, series, "by", options.bands)
        by_group = [
            GroupFigures(group=name, **dict(decided.figures(rows, prices)))
            for name, rows in zip(groups.names, groups.rows(), strict=True)
            if len(rows)
        ]
    facts = data_facts(model, table)
    trained, mark = model.training.data, facts.fingerprint
    is_training_data = bool(trained and mark and trained.fingerprint == mark)
    return Evaluation(
        **dict(decided.figures(np.arange(table.rows), prices)),
        model=model.id,
        data=facts,
        is_training_data=is_training_data,
        left_out=table.left_out,
        amount=table.names.get("amount"),
        cutoffs=cutoffs_of(decided.segments(), prices) if model.policy else [],
        by=table.names.get("by"),
        groups=by_group,
        warnings=table.warnings + [_FLATTERED] * is_training_data,
    )


def _prices(decider: Decider, options: EvaluationOptions) -> Prices | None:
    """None without an `amount`. An option that would do nothing is refused."""
    goal = decider.model.policy.cutoff_goal if decider.model.policy else None
    prices = Prices(options.margin, options.loss_ratio or (goal.loss_ratio if goal else None))
    for option, needed, is_there in (
        ("bands", "`by`", options.by),
        ("amount", "a decision model", decider.model.policy),
        ("margin", "`amount` and `loss_ratio`", options.amount and prices.loss_ratio),
        ("loss_ratio", "`amount` and `margin`", options.amount and options.margin),
    ):
        if getattr(options, option) and not is_there:
            raise InvalidInput("conflicting_options", f"`{option}` needs {needed}.", option)
    return prices if options.amount else None
