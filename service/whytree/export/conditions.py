"""A model's branches as plain conditions on one feature, for formats that run elsewhere."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import BLANK
from whytree.model.policy import KnockOut
from whytree.model.spelling import level_codes, text_key


@dataclass(frozen=True)
class Condition:
    """True for an amount below `below` or from `at_least` up, and for the levels in `codes`.

    It is false for any other value, so one that training never saw takes neither branch.
    """

    feature: Feature
    below: float | None
    at_least: float | None  # minus infinity for every amount
    codes: tuple[int, ...]


def branches(model: ModelDocument, node: int) -> list[tuple[Condition, int]]:
    """The yes side and the no side of a question, each with its node."""
    question, yes, no = model.nodes[node].question, model.nodes[node].yes, model.nodes[node].no
    assert question is not None and yes is not None and no is not None
    feature = model.feature_by_name[question.feature]
    trained = next(each for each in model.features if each.name == feature.name)
    chosen = question.yes_codes(trained)
    others = tuple(code for code in trained.level_codes if code not in chosen)
    rest = -math.inf if question.below is None and feature.type == "number" else question.below
    return [
        (Condition(feature, question.below, None, tuple(sorted(chosen))), yes),
        (Condition(feature, None, rest, others), no),
    ]


def fires(model: ModelDocument, rule: KnockOut) -> Condition:
    feature = model.feature_by_name[rule.feature]
    return Condition(feature, rule.below, rule.at_least, tuple(rule.codes(feature)))


def lets_approve(model: ModelDocument, rule: KnockOut) -> list[Condition]:
    """All are true of a value that the rule can judge, unless the rule refers it."""
    feature = model.feature_by_name[rule.feature]
    codes = {BLANK, *feature.codes.values()} - set(model.unjudged_codes(rule))
    if rule.declines:
        return [_any_amount_or(feature, codes)]
    passes = _any_amount_or(feature, codes - set(rule.codes(feature)))
    conditions = [passes if rule.below is None else replace(passes, at_least=rule.below)]
    if rule.at_least is not None:
        conditions.append(replace(passes, below=rule.at_least, at_least=None))
    return conditions


def _any_amount_or(feature: Feature, codes: Iterable[int]) -> Condition:
    at_least = -math.inf if feature.type == "number" else None
    return Condition(feature, None, at_least, tuple(sorted(codes)))


def safeguards(model: ModelDocument) -> list[list[Condition]]:
    """What an approval needs where unstated values must not help: one condition of every list.

    For each leaf that does not approve, a stated value must lead away from it. For each question,
    a stated value must lead away, or else the question must be able to judge its value.
    """
    lists = []
    waiting: list[tuple[int, list[Condition]]] = [(0, [])]
    while waiting:
        node, ways_out = waiting.pop()
        if model.nodes[node].question is None:
            if model.outcome(node) != "approved":
                lists.append(ways_out)
            continue
        (yes, yes_node), (no, no_node) = branches(model, node)
        feature = yes.feature
        if all(way.feature != feature for way in ways_out):
            lists.append([*ways_out, _any_amount_or(feature, yes.codes + no.codes)])
        unstated = model.guarded_codes.get(feature.name, [])
        for other_side, child in ((yes, no_node), (no, yes_node)):
            codes = tuple(code for code in other_side.codes if code not in unstated)
            waiting.append((child, [*ways_out, replace(other_side, codes=codes)]))
    return lists


def spellings(feature: Feature, codes: tuple[int, ...]) -> list[str]:
    """The trimmed, lower-case texts that stand for these levels."""
    known = feature.unpadded_codes | level_codes(feature.levels)
    found = {key for key, code in known.items() if code in codes}
    found |= {
        key + ".0"
        for key in found
        if key.removeprefix("-").isdigit() and text_key(key + ".0") == key
    }
    found |= {feature.level(code).lower() for code in codes if code != BLANK}
    if BLANK in codes:
        found |= feature.blank_texts - known.keys() - set(map(text_key, feature.special))
    return sorted(found)


def as_number(text: str) -> float | None:
    """The amount that a special code is written as, if it is one."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
