"""A model's branches as plain conditions on one feature, for formats that run elsewhere."""

import math
from dataclasses import dataclass

from whytree.tree.features import BLANK, Feature
from whytree.tree.model import Model
from whytree.tree.policy import KnockOut
from whytree.tree.spelling import BLANK_IN_NUMBERS, BLANK_IN_TEXT, level_codes, text_key


@dataclass(frozen=True)
class Condition:
    """True for an amount below `below` or from `at_least` up, and for the levels in `codes`.

    It is false for any other value, so one that training never saw takes neither branch.
    """

    feature: Feature
    below: float | None
    at_least: float | None  # minus infinity for every amount
    codes: tuple[int, ...]


def branches(model: Model, node: int) -> list[tuple[Condition, int]]:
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


def fires(model: Model, rule: KnockOut) -> Condition:
    feature = model.feature_by_name[rule.feature]
    return Condition(feature, rule.below, rule.at_least, tuple(rule.codes(feature)))


def judges(model: Model, rule: KnockOut) -> Condition:
    """True of every value for which the rule can tell whether it fires."""
    feature = model.feature_by_name[rule.feature]
    codes = range(BLANK + (rule.missing == "refer"), len(feature.levels) + 1)
    return Condition(feature, None, -math.inf if feature.type == "number" else None, tuple(codes))


def spellings(feature: Feature, codes: tuple[int, ...]) -> list[str]:
    """The trimmed, lower-case texts that stand for these levels."""
    known = level_codes(feature.levels)
    found = {key for key, code in known.items() if code in codes}
    found |= {
        key + ".0"
        for key in found
        if key.removeprefix("-").isdigit() and text_key(key + ".0") == key
    }
    found |= {feature.levels[code - 1].lower() for code in codes if code != BLANK}
    if BLANK in codes:
        blanks = BLANK_IN_NUMBERS if feature.type == "number" else BLANK_IN_TEXT
        found |= blanks - known.keys() - set(map(text_key, feature.special))
    return sorted(found)


def as_number(text: str) -> float | None:
    """The amount that a special code is written as, if it is one."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
