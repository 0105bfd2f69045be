"""A new model from the same tree, with another policy or wording."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeVar

from pydantic import Field, ValidationError

from whytree.answers import LeftOut
from whytree.data.guards.objections import protected_objection
from whytree.data.names import find_name, listed, shown
from whytree.errors import InvalidInput
from whytree.model.document import ModelDocument
from whytree.model.features import MAX_LEVELS, Feature
from whytree.model.policy import KnockOut, Policy, Wording
from whytree.model.spelling import BLANK_IN_TEXT, TRUTH, is_truth, level_codes, text_key, tidy
from whytree.model.training import Training
from whytree.model.types import Frozen, Share, Text

Item = TypeVar("Item")


class NewKnockOut(KnockOut):
    otherwise: tuple[Text, ...] = Field(
        (),
        description="For a category that the tree lacks: the values that pass.",
    )


class ColumnRevision(Wording):
    special: dict[str, Text] = Field({}, description="Meanings for the values that it already has.")


class Revision(Frozen):
    """What is left out stays as it was."""

    cutoff: Share | None = None
    refer_from: Share | None = Field(None, description="Null removes the referral band.")
    knock_outs: list[NewKnockOut] | None = Field(
        None, max_length=100, description="Replaces them all."
    )
    columns: dict[str, ColumnRevision] = Field(
        {}, description="Only the fields that are sent change."
    )
    allow: list[Text] = Field([], description="Protected attributes that a rule may read.")


def revise(model: ModelDocument, revision: Revision) -> ModelDocument:
    if model.policy is None:
        raise InvalidInput(
            "not_a_decision_model", f"Only a decision model has a policy; this one is {model.task}."
        )
    fields, training = dict(model.policy), model.training
    if revision.cutoff is not None:
        fields |= {"cutoff": revision.cutoff, "cutoff_is_default": False}
    if "refer_from" in revision.model_fields_set:
        fields["refer_from"] = revision.refer_from
    if revision.knock_outs is not None:
        fields["knock_outs"], fields["features"] = _knock_outs(model, revision.knock_outs)
        ruled = [rule.feature for rule in fields["knock_outs"]]
        read = {each.name: each for each in (*model.features, *fields["features"])}
        fields["rules_refer_codes"] = any(read[name].meaningless_levels for name in ruled)
        allowed = _allowed(model, fields["features"], revision.allow)
        training = training.model_copy(update={"allowed": allowed})
    features = {feature.name: feature for feature in (*model.features, *fields["features"])}
    wording = {name: dict(each) for name, each in model.policy.wording.items() if name in features}
    meanings = {}
    for given, each in revision.columns.items():
        name = find_name(given, features, "columns")
        changes = {field: getattr(each, field) for field in each.model_fields_set - {"special"}}
        wording.setdefault(name, {}).update(changes)
        meanings[name] = _by_level(features[name], each.special)
    trained = _with_meanings(model.features, meanings)
    fields["features"] = _with_meanings(fields["features"], meanings)
    fields["wording"] = checked_wording(
        {name: Wording(**each) for name, each in wording.items()}, features
    )
    policy = checked_policy(**fields)
    if (policy, trained) == (model.policy, model.features):
        raise InvalidInput(
            "nothing_revised",
            "The revision changes nothing. Send a `cutoff`, `refer_from`, `knock_outs` or "
            "`columns`.",
        )
    revised = model.with_fields(features=trained, policy=policy, revises=model.id)
    return revised.with_fields(training=_without_outdated(training, model, revised))


def _without_outdated(training: Training, old: ModelDocument, new: ModelDocument) -> Training:
    """The report works the other figures out for the new policy, or says that it cannot."""
    assert old.policy is not None and new.policy is not None
    outdated: dict[str, object] = {}
    if old.guarded_codes != new.guarded_codes:
        outdated |= {"meanings_revised": True, "decision_counts": None}
    if old.policy.cutoff != new.policy.cutoff:
        outdated |= {"agreement": None, "decision_counts": None}
    if (old.policy.refer_from, old.policy.knock_outs) != (
        new.policy.refer_from,
        new.policy.knock_outs,
    ):
        outdated["decision_counts"] = None
    return training.model_copy(update=outdated)


def _with_meanings(
    features: Sequence[Feature], meanings: Mapping[str, dict[str, str]]
) -> tuple[Feature, ...]:
    return tuple(
        each.model_copy(update={"special": each.special | meanings.get(each.name, {})})
        for each in features
    )


def _by_level(feature: Feature, by_value: Mapping[str, Item]) -> dict[str, Item]:
    """With the keys spelled as the feature spells its levels."""
    levels, codes = feature.levels, level_codes(feature.levels)
    if unknown := [value for value in by_value if text_key(value) not in codes]:
        raise InvalidInput(
            "unknown_value",
            f"`columns` words {listed(unknown)} for {shown(feature.name)}, whose values are: "
            f"{listed(levels) or 'amounts only'}.",
        )
    return {feature.level(codes[text_key(value)]): by_value[value] for value in sorted(by_value)}


def checked_policy(**fields: object) -> Policy:
    try:
        return Policy.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(
            "conflicting_options", f"{error.errors()[0]['msg'].removeprefix('Value error, ')}."
        ) from None


def checked_wording(
    wording: Mapping[str, Wording], features: Mapping[str, Feature]
) -> dict[str, Wording]:
    """With `values` spelled as the features spell them, and without entries that say nothing."""
    checked = {}
    for name, each in sorted(wording.items()):
        values = _by_level(features[name], each.values)
        checked[name] = Wording(
            **{field: getattr(each, field) for field in Wording.model_fields} | {"values": values}
        )
    return {name: each for name, each in checked.items() if each != Wording()}


def _knock_outs(
    model: ModelDocument, rules: Sequence[NewKnockOut]
) -> tuple[tuple[KnockOut, ...], tuple[Feature, ...]]:
    features = {feature.name: feature for feature in model.features}
    names = {text_key(name): name for name in (*model.training.columns, *features)}
    checked = []
    for rule in rules:
        name = names.setdefault(text_key(rule.feature), tidy(rule.feature))
        compares = (rule.below, rule.at_least) != (None, None)
        feature = features.get(name) or Feature(
            name=name, type="number" if compares else "category"
        )
        if compares and feature.type != "number":
            raise _invalid(name, "is a category, so use `one_of`")
        features[name] = feature = _with_levels(feature, rule)
        codes = level_codes(feature.levels)
        one_of = tuple(
            dict.fromkeys(feature.level(codes[text_key(value)]) for value in rule.one_of)
        )
        fields = rule.model_dump(exclude={"otherwise"}) | {"feature": name, "one_of": one_of}
        checked.append(KnockOut(**fields))
    for one, other in combinations(checked, 2):
        if one.feature == other.feature and _overlap(one, other):
            raise _invalid(
                one.feature, "has two rules that can both fire. Make them one, or part them"
            )
    for feature in features.values():
        declined = {
            level for rule in checked if rule.feature == feature.name for level in rule.one_of
        }
        if (
            feature.type == "category"
            and declined >= set(feature.levels)
            and feature not in model.features
        ):
            raise _invalid(feature.name, "has no value that passes. List those in `otherwise`")
    return tuple(checked), tuple(each for each in features.values() if each not in model.features)


def _with_levels(feature: Feature, rule: NewKnockOut) -> Feature:
    """A rule may name values that training never saw, such as those that were always refused."""
    levels, known = list(feature.levels), set(level_codes(feature.levels))
    special = {text_key(code): code for code in feature.special}
    for value in (*rule.one_of, *rule.otherwise):
        key = text_key(value)
        if key in BLANK_IN_TEXT:
            raise _invalid(feature.name, "lists a blank as a value. Use `missing`")
        is_known = key in known or (key in TRUTH and key in level_codes(levels))
        known.add(key)
        if is_known:
            continue
        if feature.type == "number" and key not in special:
            raise _invalid(
                feature.name,
                f"is a number, and {shown(value)} is none of its special values. Use `below` "
                "or `at_least`",
            )
        levels.append(special.get(key, tidy(value)))
    if len(levels) == 1 and feature.type == "category" and is_truth([text_key(levels[0])]):
        levels.append("no" if TRUTH[text_key(levels[0])] else "yes")
    if len(levels) > MAX_LEVELS:
        raise _invalid(feature.name, f"would have over {MAX_LEVELS:,} values")
    return feature.model_copy(update={"levels": tuple(levels)})


def _overlap(one: KnockOut, other: KnockOut) -> bool:
    belows = [rule.below for rule in (one, other) if rule.below is not None]
    limits = [rule.at_least for rule in (one, other) if rule.at_least is not None]
    return (
        2 in (len(belows), len(limits))
        or max(belows, default=-math.inf) > min(limits, default=math.inf)
        or not set(one.one_of).isdisjoint(other.one_of)
        or one.missing == other.missing == "decline"
    )


def _allowed(
    model: ModelDocument, features: Sequence[Feature], allow: Sequence[str]
) -> tuple[LeftOut, ...]:
    allowed = {each.name: each for each in model.training.allowed}
    for feature in features:
        if (why := protected_objection(feature.name, feature)) and feature.name not in allowed:
            if text_key(feature.name) not in map(text_key, allow):
                raise InvalidInput(
                    "protected_attribute",
                    f"A knock-out rule reads {shown(feature.name)}. {why} If the law permits the "
                    "rule, name it in `allow`.",
                )
            allowed[feature.name] = LeftOut(name=feature.name, why=why)
    return tuple(allowed.values())


def _invalid(name: str, fault: str) -> InvalidInput:
    return InvalidInput("invalid_knock_out", f"In `knock_outs`, {shown(name)} {fault}.")
