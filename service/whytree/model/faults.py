"""What can be wrong with a model as a whole. Each check relies on those before it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whytree.model.nodes import MAX_AUTO_LEAVES, MAX_DEPTH
from whytree.model.scale import MOST_FEATURES, MOST_QUESTIONS, WIDEST_RANGE

if TYPE_CHECKING:
    from whytree.model.document import ModelDocument


def faults_of(model: ModelDocument) -> Iterator[str]:
    yield from _header_faults(model)
    yield from _node_faults(model)
    yield from _scorecard_faults(model)
    yield from _policy_faults(model)


def _header_faults(model: ModelDocument) -> Iterator[str]:
    count = len(model.labels)
    fits = {"decision": count == 2, "classification": count >= 2, "regression": count == 0}
    if not fits[model.task] or len(set(model.labels)) < count:
        yield f"the labels do not fit the task {model.task}"
    if (model.policy is None) == (model.task == "decision"):
        yield "a decision model has a policy, and no other model does"
    if len({feature.name for feature in model.features}) < len(model.features):
        yield "two features share a name"
    for feature in model.features:
        read = model.feature_by_name[feature.name]
        if (read.type, read.levels[: len(feature.levels)]) != (feature.type, feature.levels):
            yield f"the policy changes the feature {feature.name!r}"
    for feature in model.feature_by_name.values():
        if len(set(feature.levels)) < len(feature.levels):
            yield f"feature {feature.name!r} lists a level twice"
        if feature.order and not _is_a_run(feature.order, feature.levels):
            yield f"the order of {feature.name!r} is no run of its levels"
    for scores in filter(
        None, (model.training.train, model.training.validation, model.training.test)
    ):
        if (scores.squared_error is None or scores.squared_spread is None) and not count:
            yield "regression scores need their sums of squares"
        for group in scores.groups:
            if not len(group.probabilities) == len(group.counts) == count > group.predicted:
                yield "the scores do not fit the labels"
    if not all(point.at in range(MAX_DEPTH + 1) for point in model.training.by_depth):
        yield "a point of `by_depth` is at no depth"
    for name, bins in model.training.bins.items():
        known = next((feature for feature in model.features if feature.name == name), None)
        if not known or len(bins.rows) != len(bins.edges) + len(known.levels) + 2:
            yield f"the bins of {name!r} do not fit a feature"


def _node_faults(model: ModelDocument) -> Iterator[str]:
    levels = {feature.name: set(feature.levels) for feature in model.features}
    waiting: list[tuple[int | None, int]] = [(0, 0)]
    for index, node in enumerate(model.nodes):
        next_root = index if model.scale else None
        expected, depth = waiting.pop() if waiting else (next_root, 0)
        if expected != index:
            yield f"node {index} is not where a depth-first walk finds it"
        if depth > MAX_DEPTH:
            yield f"the tree is deeper than {MAX_DEPTH}"
        if len(node.counts) != len(model.labels) or len(node.value) != (len(model.labels) or 1):
            yield f"node {index} has counts or values that do not fit the labels"
        if model.labels and (min(node.value) < 0 or abs(sum(node.value) - 1) > 1e-9):
            yield f"node {index} has shares that do not add up to 1"
        if (question := node.question) is None:
            continue
        waiting += [(node.no, depth + 1), (node.yes, depth + 1)]
        if question.feature not in levels:
            yield f"node {index} asks about an unknown feature"
        feature = model.feature_by_name[question.feature]
        if (
            not levels[feature.name].issuperset(question.levels)
            or (question.missing and not feature.blanks)
            or (question.below is not None and feature.type != "number")
            or (question.below is None and not question.levels and not question.missing)
        ):
            yield f"node {index} has a question that does not fit {feature.name!r}"
    if waiting:
        yield "a question leads to no node"


def _policy_faults(model: ModelDocument) -> Iterator[str]:
    if model.policy is None:
        return
    if model.policy.refers_unstated and len(model.leaves) > MAX_AUTO_LEAVES:
        yield f"a tree that refers unstated values has at most {MAX_AUTO_LEAVES} leaves"
    for each in model.training.decided.segments if model.training.decided else ():
        fits = each.stop < len(model.stops) and each.ruling < 2 * len(model.knock_outs)
        if not fits or not sum(each.counts):
            yield "the decided rows do not fit the model and its rules"
    for rule in model.policy.knock_outs:
        feature = model.feature_by_name.get(rule.feature)
        if feature is None:
            yield f"a knock-out rule reads the unknown feature {rule.feature!r}"
        elif not set(feature.levels).issuperset(rule.one_of):
            yield f"a knock-out rule lists a value that {rule.feature!r} does not have"
        elif feature.type != "number" and (rule.below, rule.at_least) != (None, None):
            yield f"a knock-out rule compares the category {rule.feature!r} as an amount"


def _scorecard_faults(model: ModelDocument) -> Iterator[str]:
    is_scorecard = model.scale is not None
    marks = model.format_version == 2, model.training.settings.method == "scorecard"
    if any(mark != is_scorecard for mark in marks):
        yield "a scorecard has a scale, its own method and format_version 2, and no tree does"
    for index, node in enumerate(model.nodes):
        if (node.points is not None) != (is_scorecard and node.question is None):
            yield f"node {index}: the leaves of a scorecard have points, and no other node does"
    if not is_scorecard:
        return
    if not (model.policy and model.policy.refers_unstated):
        yield "a scorecard is a decision model that refers unstated values"
    if len(model.trees) > MOST_FEATURES or len(model.nodes) - len(model.leaves) > MOST_QUESTIONS:
        yield f"a scorecard has at most {MOST_FEATURES} trees and {MOST_QUESTIONS} questions"
    asked = [
        {question.feature for index in tree if (question := model.nodes[index].question)}
        for tree in model.trees
    ]
    is_one_each = all(len(names) == 1 for names in asked) and len(asked) == len(model.asked)
    if not is_one_each and len(model.nodes) > 1:
        yield "each tree of a scorecard asks about one feature, which no other tree does"
    points = [node.points for node in model.nodes if node.points is not None]
    if (max(points) - min(points)) > WIDEST_RANGE:
        yield f"the points of a scorecard lie within {WIDEST_RANGE:,} of each other"
    by_score = model.training.by_score
    if not by_score or not all(
        e.stop < len(model.stops.scores) and sum(e.counts) for e in by_score
    ):
        yield "the rows by score do not fit the scorecard"


def _is_a_run(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return part[0] in whole and whole[whole.index(part[0]) :][: len(part)] == part
