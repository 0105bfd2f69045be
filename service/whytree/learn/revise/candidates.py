"""Each feature's best question at one node."""

import numpy as np
from pydantic import BaseModel, Field

from whytree.data.files import Source
from whytree.data.labelled_table import LabelledTable
from whytree.data.names import listed
from whytree.data.options import OutcomeOptions
from whytree.decide.questions import question_text
from whytree.errors import InvalidInput
from whytree.learn.revise.options import Ask
from whytree.learn.revise.outline import Outline
from whytree.learn.revise.search import NodeSearch
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.nodes import Node
from whytree.parallel import map_threads

_TRIES_OF_A_THRESHOLD = 5  # the best of all thresholds gains on noise about as much as five at once


class Side(BaseModel):
    rows: int
    risk: float | None = Field(description="The adverse share of these rows, for a decision.")
    value: tuple[float, ...] = Field(description="The share of each label, or the mean.")


class Candidate(BaseModel):
    feature: str
    question: str
    ask: Ask = Field(description="As an edit takes it.")
    gain: float = Field(description="The node's impurity, less the mean of its two sides'.")
    gain_by_chance: float = Field(description="Roughly what so many choices would gain on noise.")
    yes: Side
    no: Side


class Candidates(BaseModel):
    model: str
    node: int
    rows: int = Field(description="Those of the table that reach the node.")
    candidates: list[Candidate] = Field(description="The greatest gain first.")
    warnings: list[str]


def candidates_at(
    model: ModelDocument, node: int, data: Source, options: OutcomeOptions
) -> Candidates:
    if model.scale:
        raise InvalidInput(
            "not_a_tree",
            "Each tree of a scorecard asks about one feature, so a node has no candidates. Preview "
            "an edit to see what a step gives.",
        )
    if node not in range(len(model.nodes)):
        last = len(model.nodes) - 1
        raise InvalidInput(
            "unknown_node", f"There is no node {node}: they are 0 to {last}.", "node"
        )
    table, outline = LabelledTable(model, data, options, {}), Outline.of(model.nodes)
    rows, search = outline.rows_at(node, outline.walk(model, table)[1]), NodeSearch(model, table)

    def best(pair: tuple[Feature, Column]) -> Candidate | None:
        nodes = search.best_question(pair[0], rows)
        return _candidate(model, nodes, pair[0], pair[1].take(rows)) if len(nodes) > 1 else None

    pairs = list(zip(search.features, table.columns(search.features), strict=True))
    found = filter(None, map_threads(best, pairs, len(rows) * len(pairs)))
    absent = [each.name for each in model.features if not table.has(each)]
    return Candidates(
        model=model.id,
        node=node,
        rows=len(rows),
        candidates=sorted(found, key=lambda each: -each.gain),
        warnings=table.warnings + [f"The table lacks {listed(absent)}."] * bool(absent),
    )


def _candidate(
    model: ModelDocument, nodes: tuple[Node, ...], feature: Feature, column: Column
) -> Candidate:
    whole, yes, no = nodes
    question = whole.question
    assert question is not None
    kinds = 1 if column.levels is None else len(np.unique(column.levels))
    choices = kinds - 1 + _TRIES_OF_A_THRESHOLD * (feature.type == "number")
    sides = [
        Side(rows=each.rows, risk=each.value[1] if model.policy else None, value=each.value)
        for each in (yes, no)
    ]
    left_over = (yes.weight * yes.impurity + no.weight * no.impurity) / whole.weight
    return Candidate(
        feature=feature.name,
        question=question_text(feature, question),
        ask=Ask(one_of=question.levels, **question.model_dump(exclude={"levels"})),
        gain=max(whole.impurity - left_over, 0),
        gain_by_chance=choices * whole.impurity / whole.rows,
        yes=sides[0],
        no=sides[1],
    )
