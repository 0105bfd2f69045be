"""Checks on what may not count against an applicant."""

import re
from collections.abc import Iterator

import numpy as np

from whytree.answers import Check
from whytree.data.guards import objections
from whytree.data.guards.naming import Name
from whytree.data.guards.protected import AGE, ELDERLY, is_protected_income, protected_attribute
from whytree.data.names import listed, shown
from whytree.decide.decider import Decider
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import LevelSet

_OLDEST = 130


def guarded_inputs(model: ModelDocument) -> Iterator[Check]:
    """Those that `allow` let in, and those that the guards of an earlier release missed."""
    allowed = {each.name: each.why for each in model.training.allowed}
    for feature in model.inputs:
        name = feature.name
        if attribute := protected_attribute(name, feature):
            how = "was let in by `allow`" if name in allowed else "is read by the model"
            yield Check(
                code="protected_attribute",
                severity="warning" if name in allowed else "error",
                feature=name,
                message=f"{shown(name)} {how}, and looks like a protected attribute ({attribute}).",
                remedy="Unless your counsel confirms that the law permits it, leave it out.",
            )
        elif why := allowed.get(name) or objections.hindsight_objection(name):
            yield Check(
                code="guarded_column",
                severity="warning",
                feature=name,
                message=f"The model reads {shown(name)}, although a guard objects. {why}",
                remedy="Confirm that it is known when an applicant applies, or leave it out.",
            )
        elif model.policy and Name(name).is_postcode:
            yield Check(
                code="postcode",
                severity="warning",
                feature=name,
                message=f"{shown(name)} looks like a postcode, which can be a proxy for race or "
                "national origin.",
                remedy="Train again with it in `exclude`.",
            )


def protected_income(decider: Decider) -> Iterator[Check]:
    reasons = decider.wordings.possible
    for feature in decider.model.inputs:
        named = {each.level for each in reasons if each.feature == feature.name and each.level}
        is_named_so = is_protected_income(feature.name)
        if levels := sorted(named if is_named_so else filter(is_protected_income, named)):
            yield Check(
                code="protected_income",
                severity="warning",
                feature=feature.name,
                message=f"{shown(feature.name)} can count against an applicant for being "
                f"{listed(levels)}. Income may not count for less because it is part-time or a "
                "pension.",
                remedy="Merge those values with the others in the file, or leave the column out.",
            )


def older_applicants(decider: Decider) -> Iterator[Check]:
    for place, feature in enumerate(decider.model.inputs):
        if protected_attribute(feature.name, feature) != AGE:
            continue
        remedy = "Give it the `direction` risk_falls and no upper limit, or leave it out."
        if not _is_in_years(feature):
            yield Check(
                code="age_not_checked",
                severity="warning",
                feature=feature.name,
                message=f"{shown(feature.name)} is no age in years, so it cannot be checked that "
                f"applicants of {ELDERLY} and over fare no worse.",
                remedy="Use the age in years, or leave it out.",
            )
        elif _tree_disfavours_elderly(decider, place) or _rule_declines_elderly(decider, feature):
            yield Check(
                code="age_against_62_and_over",
                severity="error",
                feature=feature.name,
                message=f"By {shown(feature.name)}, an applicant of {ELDERLY} or over can fare "
                "worse than a younger one who is otherwise the same.",
                remedy=remedy,
            )


def _is_in_years(feature: Feature) -> bool:
    if feature.type == "category":
        return any(_oldest_in(level) for level in feature.levels)
    return 0 <= (feature.minimum or 0) <= (feature.maximum or 0) <= _OLDEST and (
        feature.maximum is None or feature.maximum > 15  # fewer would be the numbers of age groups
    )


def _oldest_in(level: str) -> float:
    """Of a group such as `55-64` or `60+`; 0 if it names no age."""
    ages = [int(each) for each in re.findall("[0-9]{2,4}", level) if int(each) <= _OLDEST]
    return _OLDEST if ages and re.search(r"[+>]|over|older", level) else max(ages, default=0)


def _codes_by_age(feature: Feature) -> tuple[list[int], list[int]]:
    """Those of the younger groups, and those of groups that reach 62."""
    ages = {code: _oldest_in(level) for level, code in feature.codes.items()}
    younger = [code for code, age in ages.items() if 0 < age < ELDERLY]
    return younger, [code for code, age in ages.items() if age >= ELDERLY]


def _tree_disfavours_elderly(decider: Decider, place: int) -> bool:
    boxes, features = decider.router.boxes, decider.router.features
    feature, low, high = features[place], boxes.low[:, place], boxes.high[:, place]
    younger, elderly = (
        (boxes.levels[:, place] & LevelSet.of(c)) != 0 for c in _codes_by_age(feature)
    )
    # A band such as 55-64 stands at its first year, and the next threshold lies past its last.
    younger |= low < np.minimum(high, ELDERLY)
    elderly |= np.maximum(low, ELDERLY) < high
    nodes = decider.model.nodes
    risk = np.array([node.value[1] if node.points is None else -node.points for node in nodes])
    yes, no, asked = boxes.sides_of_questions(np.arange(len(features)) == place)
    sides = np.hstack([[yes, no, asked], [no, yes, asked]])
    found = boxes.neighbours_below(sides, lambda pairs: elderly[pairs[0]] & younger[pairs[1]])
    return any((risk[old] > risk[young]).any() for old, young, _ in found)


def _rule_declines_elderly(decider: Decider, feature: Feature) -> bool:
    _, elderly = _codes_by_age(feature)
    return any(
        rule.at_least is not None or not set(rule.codes(feature)).isdisjoint(elderly)
        for rule in decider.model.knock_outs
        if rule.feature == feature.name
    )
