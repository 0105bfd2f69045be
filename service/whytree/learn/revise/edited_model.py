"""A model with edited questions. It keeps no figure of the old one."""

from typing import NamedTuple

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.decide import decider_of
from whytree.decide.segments import Segments, Walks
from whytree.evaluate.held_out import leaf_scores
from whytree.learn.cutoff import default_cutoff
from whytree.learn.drift_bins import bins_of_column
from whytree.learn.revise.edits import Editor
from whytree.learn.revise.options import Edit
from whytree.learn.revise.recounting import Recount
from whytree.learn.revise.scorecard_edits import CardEditor
from whytree.learn.revise.scorecard_refitting import refitted
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.policy import Policy
from whytree.model.routing import Values
from whytree.model.training import Training
from whytree.model.types import Ints
from whytree.study.evaluation import data_facts


def edited(
    model: ModelDocument, table: LabelledTable, edits: list[Edit]
) -> tuple[ModelDocument, list[str]]:
    """A draft, and its changes in words."""
    draft, rows, changes, notes = (_scorecard if model.scale else _tree)(model, table, edits)
    features = tuple(
        _with_range(each, *table.columns([each])) if table.has(each) else each
        for each in model.features
    )
    draft = draft.draft(features=features)
    draft = draft.draft(policy=_policy(draft))
    return draft.draft(training=_training(draft, table, rows, notes)), changes + notes


class _Edited(NamedTuple):
    draft: ModelDocument
    rows: Ints  # those of the table that it can judge
    changes: list[str]
    notes: list[str]


def _tree(model: ModelDocument, table: LabelledTable, edits: list[Edit]) -> _Edited:
    editor = Editor(model, table)
    editor.apply(edits)
    recount = Recount(model, table, editor.outline, edits)
    draft = recount.model.draft(nodes=recount.nodes())
    return _Edited(draft, recount.rows, editor.changes, recount.notes)


def _scorecard(model: ModelDocument, table: LabelledTable, edits: list[Edit]) -> _Edited:
    assert model.scale is not None
    editor = CardEditor(model, table)
    editor.apply(edits)
    scorecard, rows, notes = refitted(editor.card.values(), table, model.scale)
    training = model.training.model_copy(update={"by_score": scorecard.by_score})
    draft = model.draft(nodes=scorecard.nodes, training=training)
    return _Edited(draft, rows, [*editor.changes, "All points were fitted again."], notes)


def _with_range(feature: Feature, column: Column) -> Feature:
    """Its levels stay, as the questions and rules name them."""
    if feature.type != "number":
        return feature
    seen = feature.as_seen_in(Column(column.amounts, None))
    return feature.model_copy(
        update=seen.model_dump(include={"minimum", "maximum", "whole", "values"})
    )


def _policy(model: ModelDocument) -> Policy | None:
    """A cut-off that nobody chose moves only if all the risks would lie on one side of it."""
    if (policy := model.policy) is None:
        return None
    own = {feature.name: feature for feature in model.features}
    extended = tuple(
        own[each.name].model_copy(update={"levels": each.levels}) if each.name in own else each
        for each in policy.features
    )
    policy = policy.model_copy(update={"features": extended})
    segments = Segments.before_rules(model)
    risks, weights = segments.shares[:, 1], segments.counts.sum(axis=1)
    if not policy.cutoff_is_default or risks.min() < policy.cutoff <= risks.max():
        return policy
    cutoff = default_cutoff(risks, weights, model.nodes[0].counts[1] / model.nodes[0].weight)
    fits = risks.min() < cutoff <= risks.max() and (policy.refer_from or 0) < cutoff
    return policy.model_copy(update={"cutoff": cutoff}) if fits else policy


def _training(model: ModelDocument, table: LabelledTable, rows: Ints, notes: list[str]) -> Training:
    old, data = model.training, data_facts(model, table)
    no_rules = model.policy and model.policy.model_copy(update={"knock_outs": (), "features": ()})
    tree = model.draft(policy=no_rules)
    columns = [column.take(rows) for column in table.columns(tree.inputs)]
    walks = Walks.of(decider_of(tree), Values.pieces(columns, len(rows)))
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    not_validated = (
        f"The {model.form} was edited, so no figure is from rows that it did not see. Evaluate it "
        "on other rows."
    )
    warnings = [not_validated, *notes, *table.warnings]
    if unscored := table.rows - len(rows):
        warnings.append(
            f"{unscored:,} row(s) met a value that training never saw, and were not scored."
        )
    boosting = [each.metrics.get("auc") for each in old.rivals if each.name == "boosting"]
    is_same_table = bool(old.data and data.fingerprint and old.data.fingerprint == data.fingerprint)
    return Training(
        **old.model_dump(include={"columns", "excluded", "allowed", "directions", "label_groups"}),
        settings=old.settings.model_copy(update={"folds": 0, "holdout": None, "split_by": None}),
        origin="edited",
        by_score=old.by_score,
        data=data,
        warnings=tuple(warnings),
        train=leaf_scores(tree, walks, table.target[rows], weights, unscored),
        bins={
            feature.name: bins_of_column(feature, column)
            for feature, column in zip(tree.inputs, columns, strict=True)
        },
        boosting_auc=[*boosting, old.boosting_auc][0] if is_same_table else None,
    )
