"""The stored model: an immutable document, checked whole whenever one is made or loaded."""

import hashlib
import json
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from whytree.answers import Decision
from whytree.errors import InvalidInput
from whytree.model.faults import faults_of
from whytree.model.features import Feature
from whytree.model.levels import BLANK
from whytree.model.nodes import Node
from whytree.model.policy import DECISIONS, KnockOut, Policy, Wording
from whytree.model.scale import Scale
from whytree.model.stops import Stops
from whytree.model.training import LabelGroups, Training
from whytree.model.types import Frozen, Task

ID_PATTERN = "[0-9a-f]{24}"


class Ancestor(Frozen):
    model: str = Field(pattern=f"^{ID_PATTERN}$")
    changes: tuple[str, ...] = Field(description="What its revision changed, in words.")


class ModelDocument(Frozen):
    """Use `with_fields`, never `model_copy`: that would keep the cached id and skip the checks."""

    format_version: Literal[1, 2] = Field(description="1 for a tree, and 2 for a scorecard.")
    task: Task
    target: str
    labels: tuple[str, ...] = Field((), description="For a decision, the adverse label is last.")
    features: tuple[Feature, ...]
    nodes: tuple[Node, ...] = Field(min_length=1, description="One tree after another.")
    scale: Scale | None = Field(None, description="A scorecard has one, and no other model does.")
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

    def with_fields(self, **changes: object) -> ModelDocument:
        return ModelDocument(**self.fields | changes)

    def draft(self, **changes: Any) -> ModelDocument:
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
    def trees(self) -> tuple[range, ...]:
        """The nodes of each."""
        children = {child for node in self.nodes for child in (node.yes, node.no)}
        roots = [index for index in range(len(self.nodes)) if index not in children]
        return tuple(map(range, roots, [*roots[1:], len(self.nodes)], strict=True))

    @cached_property
    def stops(self) -> Stops:
        if self.scale:
            return Stops.of_scorecard(self.nodes, self.trees, self.scale)
        return Stops.of_tree(self.nodes)

    @property
    def form(self) -> Literal["tree", "scorecard"]:
        return "scorecard" if self.scale else "tree"

    @property
    def score_limits(self) -> tuple[int, int]:
        """A scorecard's lowest score that is not declined, and its lowest that is approved."""
        assert self.policy is not None
        cutoff, refer_from = self.policy.cutoff, self.policy.refer_from
        first_under = self.stops.first_score_under
        return first_under(cutoff), first_under(cutoff if refer_from is None else refer_from)

    @cached_property
    def _decisions(self) -> list[Decision]:
        """By stop."""
        assert self.policy is not None
        risks = self.stops.values[:, 1]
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
        """By feature that is asked about, the unstated levels that may not earn approvals."""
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

    def outcome(self, stop: int) -> Decision | str | float:
        """What a scored stop gives before knock-out rules: a decision, a label or a number."""
        if self.policy:
            return self._decisions[stop]
        value = self.nodes[stop].value
        return self.labels[value.index(max(value))] if self.labels else value[0]

    def leaf_outcome(self, leaf: int) -> Decision | str | float:
        """In a scorecard, its points."""
        points = self.nodes[leaf].points
        return self.outcome(leaf) if points is None else points

    @property
    def outcomes(self) -> set[Decision | str | float]:
        return set(map(self.outcome, self.stops.is_scored.nonzero()[0].tolist()))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if message := next(faults_of(self), None):
            raise ValueError(message)
        return self
