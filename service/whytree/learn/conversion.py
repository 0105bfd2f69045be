"""A tree that scikit-learn fitted, as a model. Only the estimator's arrays are read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whytree.answers import LeftOut
from whytree.data.guards.objections import protected_objection
from whytree.data.names import shown
from whytree.errors import InvalidInput
from whytree.evaluate.metrics import Tally
from whytree.learn.cutoff import default_cutoff
from whytree.learn.drift_bins import bins_of_column
from whytree.learn.engine.trees import label_weights
from whytree.learn.revise.outline import Entry, Outline
from whytree.learn.revise.policy import checked_policy
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.levels import AMOUNT, BLANK
from whytree.model.nodes import MAX_DEPTH, MAX_LEAVES, Node, Question, tree_too_large
from whytree.model.training import Bins, Scores, Settings, Training
from whytree.model.types import Floats, Task

_NOT_VALIDATED = (
    "The tree was converted from scikit-learn, and its figures are that fit's own counts. Evaluate "
    "it on other rows."
)


def least_amount_above(threshold: float) -> float:
    """scikit-learn rounds an amount to 32 bits, and sends it left if that is at most `threshold`.

    Around 0.1 those numbers are 0.099999994 and 0.100000001. For a threshold between them, all that
    round to the first go left: up to their midpoint, which rounds to whichever is even.
    """
    left = np.float32(threshold)
    if float(left) > threshold:
        left = np.nextafter(left, np.float32(-np.inf))
    midpoint = (float(left) + float(np.nextafter(left, np.float32(np.inf)))) / 2
    return float(np.nextafter(midpoint, np.inf) if np.float32(midpoint) == left else midpoint)


def converted(
    estimator: Any,
    names: Sequence[str],
    rows: Floats | None,
    header: tuple[Task, str, dict[str, int]],
    cutoff: float | None,
    allow: Sequence[str],
) -> ModelDocument:
    """`header` is the task, the target, and each label with its place among the classes."""
    task, target, labels = header
    if estimator.tree_.max_depth > MAX_DEPTH or estimator.tree_.n_leaves > MAX_LEAVES:
        raise tree_too_large(f"is deeper than {MAX_DEPTH} or has over {MAX_LEAVES:,} leaves")
    nodes = _nodes(estimator.tree_, names, list(labels.values()))
    asked = {node.question.feature for node in nodes if node.question}
    # scikit-learn has a side for blanks at every question, whether or not it saw any.
    features = {name: Feature(name=name, type="number", blanks=True) for name in names}
    bins: dict[str, Bins] = {}
    for name, amounts in zip(names, () if rows is None else rows.T, strict=False):
        column = Column(amounts, np.where(np.isnan(amounts), BLANK, AMOUNT).astype(np.int16))
        features[name] = features[name].as_seen_in(column).model_copy(update={"blanks": True})
        bins |= {name: bins_of_column(features[name], column)} if name in asked else {}
    leaves = [node for node in nodes if node.question is None]
    policy = None
    if task == "decision":
        risks, weights = np.array([(leaf.value[1], leaf.weight) for leaf in leaves]).T
        usual = default_cutoff(risks, weights, nodes[0].value[1])
        is_default = cutoff is None
        policy = checked_policy(
            cutoff=usual if is_default else cutoff, cutoff_is_default=is_default
        )
    criterion = {"log_loss": "entropy"}.get(estimator.criterion, estimator.criterion)
    training = Training(
        settings=Settings(
            method="cart",
            criterion=criterion if labels else "squared_error",
            thresholds="midpoint",
            folds=0,
        ),
        origin="converted",
        columns=(*names, target),
        allowed=_allowed(sorted(asked), allow),
        warnings=(_NOT_VALIDATED,),
        train=_scores(nodes[0], leaves, criterion, policy.cutoff if policy else None),
        bins=bins,
    )
    return ModelDocument(
        format_version=1,
        task=task,
        target=target,
        labels=tuple(labels),
        features=tuple(features.values()),
        nodes=nodes,
        policy=policy,
        training=training,
    )


def _nodes(tree: Any, names: Sequence[str], classes: list[int]) -> tuple[Node, ...]:
    entries, waiting = [], [0]
    while waiting:
        at, question = waiting.pop(), None
        if (left := int(tree.children_left[at])) >= 0:
            name, blanks_go_left = names[tree.feature[at]], bool(tree.missing_go_to_left[at])
            sides = [int(tree.children_right[at]), left]
            if tree.threshold[at] == np.inf:  # every amount goes left, and blanks go right
                question, sides = Question(feature=name, missing=True), sides[::-1]
            else:
                below = least_amount_above(float(tree.threshold[at]))
                question = Question(feature=name, below=below, missing=blanks_go_left)
            waiting += sides
        entries.append(Entry(question, number=at))
    order, outline = [entry.number for entry in entries], Outline(entries)
    value, weight = tree.value[order, 0][:, classes or [0]], tree.weighted_n_node_samples[order]
    counts = label_weights(value, weight)[:, : len(classes)]
    rows, impurity = tree.n_node_samples[order], np.maximum(tree.impurity[order], 0)
    return outline.nodes(rows, weight, counts, impurity, value)


def _scores(root: Node, leaves: list[Node], criterion: str, cutoff: float | None) -> Scores:
    if root.counts:
        shares, counts = (
            np.array([getattr(x, name) for x in leaves]) for name in ("value", "counts")
        )
        tally = Tally.of_counts(shares, counts)
        return (tally if cutoff is None else tally.under(cutoff)).scores(root.rows)
    if criterion not in ("squared_error", "friedman_mse"):  # its impurities are no variances
        return Scores(rows=0, weight=0, squared_error=0, squared_spread=0)
    return Scores(
        rows=root.rows,
        weight=root.weight,
        squared_error=sum(leaf.weight * leaf.impurity for leaf in leaves),
        squared_spread=root.weight * root.impurity,
    )


def _allowed(asked: list[str], allow: Sequence[str]) -> tuple[LeftOut, ...]:
    guarded = [LeftOut(name=name, why=why) for name in asked if (why := protected_objection(name))]
    for each in guarded:
        if each.name not in allow:
            raise InvalidInput(
                "protected_attribute",
                f"The tree asks about {shown(each.name)}. {each.why} If the law permits that, name "
                "it in `allow`.",
                "allow",
            )
    return tuple(guarded)
