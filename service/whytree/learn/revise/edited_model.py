"""A model with an edited tree. It keeps no figure of the old one."""

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.decide.decider import Decider
from whytree.decide.segments import Walks
from whytree.evaluate.held_out import leaf_scores
from whytree.learn.cutoff import default_cutoff
from whytree.learn.drift_bins import bins_of_column
from whytree.learn.revise.edits import Editor
from whytree.learn.revise.options import Edit
from whytree.learn.revise.recounting import Recount
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.policy import Policy
from whytree.model.routing import Values
from whytree.model.training import Training
from whytree.study.evaluation import data_facts

NOT_VALIDATED = (
    "The tree was edited, so no figure is from rows that it did not see. Evaluate it on other rows."
)


def edited(
    model: ModelDocument, table: LabelledTable, edits: list[Edit]
) -> tuple[ModelDocument, list[str]]:
    """A draft, and its changes in words."""
    editor = Editor(model, table)
    editor.apply(edits)
    recount = Recount(model, table, editor.outline, edits)
    features = tuple(
        _with_range(each, *table.columns([each])) if table.has(each) else each
        for each in model.features
    )
    draft = recount.model.draft(nodes=recount.nodes(), features=features)
    draft = draft.draft(policy=_policy(draft))
    return draft.draft(training=_training(draft, table, recount)), editor.changes + recount.notes


def _with_range(feature: Feature, column: Column) -> Feature:
    """Its levels stay, as the questions and rules name them."""
    if feature.type != "number":
        return feature
    seen = feature.as_seen_in(Column(column.amounts, None))
    return feature.model_copy(
        update=seen.model_dump(include={"minimum", "maximum", "whole", "values"})
    )


def _policy(model: ModelDocument) -> Policy | None:
    """A cut-off that nobody chose moves only if all the leaves would lie on one side of it."""
    if (policy := model.policy) is None:
        return None
    own = {feature.name: feature for feature in model.features}
    extended = tuple(
        own[each.name].model_copy(update={"levels": each.levels}) if each.name in own else each
        for each in policy.features
    )
    policy = policy.model_copy(update={"features": extended})
    leaves = [model.nodes[leaf] for leaf in model.leaves]
    risks, weights = np.array([(each.value[1], each.weight) for each in leaves]).T
    if not policy.cutoff_is_default or risks.min() < policy.cutoff <= risks.max():
        return policy
    cutoff = default_cutoff(risks, weights, model.nodes[0].counts[1] / model.nodes[0].weight)
    fits = risks.min() < cutoff <= risks.max() and (policy.refer_from or 0) < cutoff
    return policy.model_copy(update={"cutoff": cutoff}) if fits else policy


def _training(model: ModelDocument, table: LabelledTable, recount: Recount) -> Training:
    old, rows, data = model.training, recount.rows, data_facts(model, table)
    no_rules = model.policy and model.policy.model_copy(update={"knock_outs": (), "features": ()})
    tree = model.draft(policy=no_rules)
    columns = [column.take(rows) for column in table.columns(tree.inputs)]
    walks = Walks.of(Decider(tree), Values.pieces(columns, len(rows)))
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    warnings = [NOT_VALIDATED, *recount.notes, *table.warnings]
    if unscored := table.rows - len(rows):
        warnings.append(
            f"{unscored:,} row(s) met a value that training never saw, and reach no leaf."
        )
    boosting = [each.metrics.get("auc") for each in old.rivals if each.name == "boosting"]
    is_same_table = bool(old.data and data.fingerprint and old.data.fingerprint == data.fingerprint)
    return Training(
        **old.model_dump(include={"columns", "excluded", "allowed", "directions", "label_groups"}),
        settings=old.settings.model_copy(update={"folds": 0, "holdout": None, "split_by": None}),
        origin="edited",
        data=data,
        warnings=tuple(warnings),
        train=leaf_scores(tree, walks, table.target[rows], weights, unscored),
        bins={
            feature.name: bins_of_column(feature, column)
            for feature, column in zip(tree.inputs, columns, strict=True)
        },
        boosting_auc=[*boosting, old.boosting_auc][0] if is_same_table else None,
    )
