"""A scorecard as a PMML Scorecard. Its outputs are the score, the reason codes and the decision."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.export.attributes import FlatTree, flat_trees
from whytree.export.conditions import Condition, fires, lets_approve, spellings
from whytree.export.markup import add
from whytree.export.pmml.fields import (
    add_lowercase_fields,
    add_predicate,
    add_schema,
    field_name,
    is_double,
    typed,
    unused,
)
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK

NOTHING_LOST = "none"
# PMML fails on a value that has no points. So it gets these, and the outputs look out for them.
_UNJUDGED = 10_000_000
Term = Element | str | float | bool


def add_scorecard(root: Element, target: str, decider: ScorecardDecider) -> None:
    model, trees = decider.model, flat_trees(decider)
    card = add(
        root,
        "Scorecard",
        functionName="regression",
        initialScore=decider.points.for_everyone,
        useReasonCodes=str(bool(trees)).lower(),
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="other",
    )
    add_schema(card, target, model)
    _add_outputs(add(card, "Output"), trees, model)
    add_lowercase_fields(card, model)
    characteristics = add(card, "Characteristics")
    for tree in trees:
        own = add(
            characteristics, "Characteristic", name=tree.feature.name, baselineScore=tree.best
        )
        for attribute in tree.attributes:
            code = (
                (attribute.reason.code or attribute.reason.text)
                if attribute.reason
                else NOTHING_LOST
            )
            element = add(own, "Attribute", partialScore=attribute.points, reasonCode=code)
            every = add(element, "CompoundPredicate", booleanOperator="and")
            add(every, "True")
            for condition in attribute.conditions:
                add_predicate(every, condition, model)
        add(add(own, "Attribute", partialScore=_UNJUDGED, reasonCode=NOTHING_LOST), "True")
    if not trees:
        add(add(add(characteristics, "Characteristic"), "Attribute", partialScore=0), "True")


def _add_outputs(output: Element, trees: list[FlatTree], model: ModelDocument) -> None:
    def add_field(name: str, feature: str, is_number: bool, **more: object) -> Element:
        named = unused(name, model)
        return add(output, "OutputField", name=named, feature=feature, **typed(is_number), **more)

    add_field("sum", "predictedValue", True, isFinalResult="false")
    total = unused("sum", model)
    score = _apply("if", _apply("lessThan", _field(total), _UNJUDGED / 2), _field(total))
    add_field("score", "transformedValue", True).append(score)
    add_field("decision", "transformedValue", False).append(_decision(total, trees, model))
    for rank in range(1, len(trees) + 1):
        add_field(f"reason_{rank}", "reasonCode", False, rank=rank)


def _decision(total: str, trees: list[FlatTree], model: ModelDocument) -> Element:
    (declines_below, approves_from), rules = model.score_limits, model.knock_outs
    assured = _field(total)
    for attribute in (each for tree in trees for each in tree.attributes):
        if at_stake := attribute.points - attribute.assured:
            (is_unstated,) = attribute.conditions
            assured = _apply("-", assured, _apply("if", _holds(is_unstated, model), at_stake, 0))
    declines = [_holds(fires(model, rule), model) for rule in rules if rule.declines]
    declines.append(_apply("lessThan", _field(total), declines_below))
    approves = [_holds(each, model) for rule in rules for each in lets_approve(model, rule)]
    approves.append(_apply("greaterOrEqual", assured, approves_from))
    approves.append(_apply("lessThan", _field(total), _UNJUDGED / 2))
    otherwise = _apply("if", _apply("and", *approves), "approved", "referred")
    return _apply("if", _apply("or", False, *declines), "declined", otherwise)


def _holds(condition: Condition, model: ModelDocument) -> Element:
    """As `add_predicate`, but as an expression, which is all that an output can have."""
    feature, name = condition.feature, field_name(condition.feature, model)
    if not is_double(feature):
        texts = spellings(feature, condition.codes)
        # PMML4S reads an empty constant as missing, which matches nothing.
        is_empty = "" in texts and _apply("lessThan", _apply("stringLength", _field(name)), 1)
        return _apply("or", is_empty, _is_in(name, [text for text in texts if text]))
    tests = [
        _is_in(name, [float(feature.level(code)) for code in condition.codes if code != BLANK])
    ]
    for function, limit in (("lessThan", condition.below), ("greaterOrEqual", condition.at_least)):
        if limit is not None:
            is_amount = _apply("not", _is_in(name, list(map(float, feature.special))))
            compared = limit == -math.inf or _apply(function, _field(name), limit)
            tests.append(_apply("and", is_amount, compared))
    is_missing = _apply("isMissing", _field(name))
    return _apply("if", is_missing, BLANK in condition.codes, _apply("or", False, *tests))


def _is_in(name: str, values: Sequence[Term]) -> Element:
    return _apply("isIn", _field(name), *values) if values else _constant(False)


def _field(name: str) -> Element:
    return Element("FieldRef", field=name)


def _constant(value: str | float | bool) -> Element:
    constant = Element("Constant", dataType="double")
    constant.text = str(value)
    if isinstance(value, bool):
        constant.text = constant.text.lower()
    if isinstance(value, bool | str):
        constant.set("dataType", "boolean" if isinstance(value, bool) else "string")
    return constant


def _apply(function: str, *terms: Term) -> Element:
    element = Element("Apply", function=function)
    element.extend(each if isinstance(each, Element) else _constant(each) for each in terms)
    return element
