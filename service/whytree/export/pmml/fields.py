"""A model's fields in PMML, and conditions on them."""

import math
from xml.etree.ElementTree import Element

from whytree.export.conditions import Condition, as_number, spellings
from whytree.export.markup import add
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import BLANK


def add_schema(parent: Element, target: str, model: ModelDocument) -> None:
    schema = add(parent, "MiningSchema")
    for feature in model.inputs:
        add(schema, "MiningField", name=feature.name)
    add(schema, "MiningField", name=target, usageType="target")


def add_lowercase_fields(parent: Element, model: ModelDocument) -> None:
    if categories := [feature for feature in model.inputs if not is_double(feature)]:
        derived = add(parent, "LocalTransformations")
        for feature in categories:
            field = add(derived, "DerivedField", name=field_name(feature, model), **typed(False))
            lowered = add(field, "Apply", function="lowercase", mapMissingTo="")
            trimmed = add(lowered, "Apply", function="trimBlanks", mapMissingTo="")
            add(trimmed, "FieldRef", field=feature.name)


def add_predicate(parent: Element, condition: Condition, model: ModelDocument) -> None:
    feature, field = condition.feature, field_name(condition.feature, model)
    either = add(parent, "CompoundPredicate", booleanOperator="or")
    for _ in range(1 + (not condition.codes)):  # a compound needs two members
        add(either, "False")
    if BLANK in condition.codes:
        add(either, "SimplePredicate", field=field, operator="isMissing")
    if not is_double(feature):
        for text in spellings(feature, condition.codes):
            add(either, "SimplePredicate", field=field, operator="equal", value=text)
        return
    for code in condition.codes:
        if code != BLANK:
            add(either, "SimplePredicate", field=field, operator="equal", value=feature.level(code))
    for operator, limit in (("lessThan", condition.below), ("greaterOrEqual", condition.at_least)):
        if limit is not None:
            amount = add(either, "CompoundPredicate", booleanOperator="and")
            add(amount, "SimplePredicate", field=field, operator="isNotMissing")
            if limit == -math.inf:
                add(amount, "True")
            else:
                add(amount, "SimplePredicate", field=field, operator=operator, value=limit)
            for special in feature.special:
                add(amount, "SimplePredicate", field=field, operator="notEqual", value=special)


def typed(is_number: bool) -> dict[str, str]:
    optype, data_type = ("continuous", "double") if is_number else ("categorical", "string")
    return {"optype": optype, "dataType": data_type}


def is_double(feature: Feature) -> bool:
    return feature.is_numeric and None not in map(as_number, feature.levels)


def field_name(feature: Feature, model: ModelDocument) -> str:
    return feature.name if is_double(feature) else unused(f"lowercase({feature.name})", model)


def unused(name: str, model: ModelDocument) -> str:
    while name in model.feature_by_name:
        name += "_"
    return name
