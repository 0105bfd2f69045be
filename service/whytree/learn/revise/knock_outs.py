"""Knock-out rules as they were sent, matched to a model's features."""

import math
from collections.abc import Sequence
from itertools import combinations

from whytree.answers import LeftOut
from whytree.data.guards.objections import protected_objection
from whytree.data.names import shown
from whytree.errors import InvalidInput
from whytree.learn.revise.options import NewKnockOut
from whytree.model.document import ModelDocument
from whytree.model.features import MAX_LEVELS, Feature
from whytree.model.policy import KnockOut
from whytree.model.spelling import BLANK_IN_TEXT, TRUTH, is_truth, level_codes, text_key, tidy


def checked_knock_outs(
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
        if (one.feature, one.action) == (other.feature, other.action) and _overlap(one, other):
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


def allowed_attributes(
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
    return InvalidInput(
        "invalid_knock_out", f"In `knock_outs`, {shown(name)} {fault}.", "knock_outs"
    )
