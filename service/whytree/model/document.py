"""The stored model: an immutable document, checked whole whenever one is made or loaded."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from whytree.answers import Decision
from whytree.errors import InvalidInput
from whytree.model.features import Feature
from whytree.model.levels import BLANK
from whytree.model.nodes import MAX_AUTO_LEAVES, MAX_DEPTH, Node
from whytree.model.policy import DECISIONS, KnockOut, Policy, Wording
from whytree.model.training import LabelGroups, Training
from whytree.model.types import Frozen, Task

ID_PATTERN = "[0-9a-f]{24}"


class Ancestor(Frozen):
    model: str = Field(pattern=f"^{ID_PATTERN}$")
    changes: tuple[str, ...] = Field(description="What its revision changed, in words.")


class ModelDocument(Frozen):
    """Use `with_fields`, never `model_copy`: that would keep the cached id and skip the checks."""

    format_version: Literal[1]
    task: Task
    target: str
    labels: tuple[str, ...] = Field((), description="For a decision, the adverse label is last.")
    features: tuple[Feature, ...]
    nodes: tuple[Node, ...] = Field(min_length=1)
    policy: Policy | None = None
    training: Training
    revises: str | None = Field(None, pattern=f"^{ID_PATTERN}$")
    lineage: tuple[Ancestor, ...] = Field((), description="The oldest first.")

    def content(self) -> dict[str, Any]:
        """For a JSON writer that has `Node.content` as its `default`."""
        # Leaving defaults out keeps ids stable when a later release adds an optional field.
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"nodes"})
        fields["nodes"] = self.nodes
        return {name: fields[name] for name in ModelDocument.model_fields if name in fields}

    @property
    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ModelDocument.model_fields}

    def with_fields(self, **changes: object) -> "ModelDocument":
        return ModelDocument(**self.fields | changes)

    def draft(self, **changes: Any) -> "ModelDocument":
        """Unchecked, for a step on the way to `with_fields`."""
        return ModelDocument.model_construct(**self.fields | changes)

    @cached_property
    def id(self) -> str:
        canonical = json.dumps(
            self.content(), sort_keys=True, separators=(",", ":"), default=Node.content
        )
        return hashlib.sha256(canonical.encode()).hexdigest()[:24]

    @property
    def adverse(self) -> str | None:
        return self.labels[1] if self.task == "decision" else None

    @property
    def label_groups(self) -> LabelGroups | None:
        if self.task != "decision":
            return None
        plain = LabelGroups(good=self.labels[:1], adverse=self.labels[1:])
        return self.training.label_groups or plain

    @property
    def knock_outs(self) -> tuple[KnockOut, ...]:
        return self.policy.knock_outs if self.policy else ()

    @cached_property
    def feature_by_name(self) -> dict[str, Feature]:
        extra = self.policy.features if self.policy else ()
        return {feature.name: feature for feature in (*self.features, *extra)}

    @cached_property
    def asked(self) -> frozenset[str]:
        return frozenset(node.question.feature for node in self.nodes if node.question)

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        """The features that a question or a knock-out rule reads, by name."""
        names = set(self.asked)
        names.update(rule.feature for rule in self.knock_outs)
        return tuple(self.feature_by_name[name] for name in sorted(names))

    @cached_property
    def inputs_with_blanks(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.inputs if feature.blanks)

    @cached_property
    def leaves(self) -> tuple[int, ...]:
        return tuple(index for index, node in enumerate(self.nodes) if node.question is None)

    @cached_property
    def _decisions(self) -> list[Decision]:
        """By node."""
        assert self.policy is not None
        risks = np.array([node.value[1] for node in self.nodes])
        return [DECISIONS[each] for each in self.policy.decide(risks, risks).tolist()]

    def decision_policy(self, needed_for: str) -> Policy:
        if self.policy is None:
            raise InvalidInput(
                "not_a_decision_model",
                f"Only a decision model has {needed_for}, and {self.id} is a {self.task} model.",
            )
        return self.policy

    def wording(self, name: str) -> Wording:
        return self.policy.wording.get(name, Wording()) if self.policy else Wording()

    def unstated_codes(self, feature: Feature) -> list[int]:
        """The levels that training saw and that say nothing: they have no declared meaning."""
        codes = feature.codes_of(feature.meaningless_levels)
        is_blank_unstated = feature.blanks and not self.wording(feature.name).blank_means
        return [BLANK, *codes] if is_blank_unstated else codes

    def stated_codes(self, feature: Feature) -> list[int]:
        unstated = self.unstated_codes(feature)
        return [code for code in feature.level_codes if code not in unstated]

    @cached_property
    def guarded_codes(self) -> dict[str, list[int]]:
        """By feature that the tree asks about, the unstated levels that may not earn approvals."""
        if not (self.policy and self.policy.refers_unstated):
            return {}
        codes = {f.name: self.unstated_codes(f) for f in self.features if f.name in self.asked}
        return {name: each for name, each in codes.items() if each}

    def unjudged_codes(self, rule: KnockOut) -> list[int]:
        """The levels for which a rule cannot tell whether it should fire."""
        assert self.policy is not None
        codes = [BLANK] if rule.missing == "refer" else []
        if self.policy.rules_refer_codes and rule.missing != "pass":
            feature = self.feature_by_name[rule.feature]
            unlisted = (level for level in feature.meaningless_levels if level not in rule.one_of)
            codes += feature.codes_of(unlisted)
        return codes

    def outcome(self, leaf: int) -> Decision | str | float:
        """What a leaf gives before knock-out rules: a decision, a label or a number."""
        if self.policy:
            return self._decisions[leaf]
        value = self.nodes[leaf].value
        return self.labels[value.index(max(value))] if self.labels else value[0]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for fault in (self._header_faults(), self._node_faults(), self._policy_faults()):
            if message := next(fault, None):
                raise ValueError(message)
        return self

    def _header_faults(self) -> Iterator[str]:
        count = len(self.labels)
        fits = {"decision": count == 2, "classification": count >= 2, "regression": count == 0}
        if not fits[self.task] or len(set(self.labels)) < count:
            yield f"the labels do not fit the task {self.task}"
        if (self.policy is None) == (self.task == "decision"):
            yield "a decision model has a policy, and no other model does"
        if len({feature.name for feature in self.features}) < len(self.features):
            yield "two features share a name"
        for feature in self.features:
            read = self.feature_by_name[feature.name]
            if (read.type, read.levels[: len(feature.levels)]) != (feature.type, feature.levels):
                yield f"the policy changes the feature {feature.name!r}"
        for feature in self.feature_by_name.values():
            if len(set(feature.levels)) < len(feature.levels):
                yield f"feature {feature.name!r} lists a level twice"
            if feature.order and not _is_a_run(feature.order, feature.levels):
                yield f"the order of {feature.name!r} is no run of its levels"
        for scores in filter(
            None, (self.training.train, self.training.validation, self.training.test)
        ):
            if (scores.squared_error is None or scores.squared_spread is None) and not count:
                yield "regression scores need their sums of squares"
            for group in scores.groups:
                if not len(group.probabilities) == len(group.counts) == count > group.predicted:
                    yield "the scores do not fit the labels"
        if not all(point.at in range(MAX_DEPTH + 1) for point in self.training.by_depth):
            yield "a point of `by_depth` is at no depth"
        for name, bins in self.training.bins.items():
            known = next((feature for feature in self.features if feature.name == name), None)
            if not known or len(bins.rows) != len(bins.edges) + len(known.levels) + 2:
                yield f"the bins of {name!r} do not fit a feature"

    def _node_faults(self) -> Iterator[str]:
        levels = {feature.name: set(feature.levels) for feature in self.features}
        waiting: list[tuple[int | None, int]] = [(0, 0)]
        for index, node in enumerate(self.nodes):
            expected, depth = waiting.pop() if waiting else (None, 0)
            if expected != index:
                yield f"node {index} is not where a depth-first walk finds it"
            if depth > MAX_DEPTH:
                yield f"the tree is deeper than {MAX_DEPTH}"
            if len(node.counts) != len(self.labels) or len(node.value) != (len(self.labels) or 1):
                yield f"node {index} has counts or values that do not fit the labels"
            if self.labels and (min(node.value) < 0 or abs(sum(node.value) - 1) > 1e-9):
                yield f"node {index} has shares that do not add up to 1"
            if (question := node.question) is None:
                continue
            waiting += [(node.no, depth + 1), (node.yes, depth + 1)]
            if question.feature not in levels:
                yield f"node {index} asks about an unknown feature"
            feature = self.feature_by_name[question.feature]
            if (
                not levels[feature.name].issuperset(question.levels)
                or (question.missing and not feature.blanks)
                or (question.below is not None and feature.type != "number")
                or (question.below is None and not question.levels and not question.missing)
            ):
                yield f"node {index} has a question that does not fit {feature.name!r}"
        if waiting:
            yield "a question leads to no node"

    def _policy_faults(self) -> Iterator[str]:
        if self.policy is None:
            return
        if self.policy.refers_unstated and len(self.leaves) > MAX_AUTO_LEAVES:
            yield f"a tree that refers unstated values has at most {MAX_AUTO_LEAVES} leaves"
        for each in self.training.decided.segments if self.training.decided else ():
            fits = each.node < len(self.nodes) and each.ruling < 2 * len(self.knock_outs)
            if not fits or not sum(each.counts):
                yield "the decided rows do not fit the tree and its rules"
        for rule in self.policy.knock_outs:
            feature = self.feature_by_name.get(rule.feature)
            if feature is None:
                yield f"a knock-out rule reads the unknown feature {rule.feature!r}"
            elif not set(feature.levels).issuperset(rule.one_of):
                yield f"a knock-out rule lists a value that {rule.feature!r} does not have"
            elif feature.type != "number" and (rule.below, rule.at_least) != (None, None):
                yield f"a knock-out rule compares the category {rule.feature!r} as an amount"


def _is_a_run(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return part[0] in whole and whole[whole.index(part[0]) :][: len(part)] == part
