"""A model as a PMML 4.4 TreeModel."""

import math
from xml.etree.ElementTree import Element

from whytree.errors import InvalidInput
from whytree.export.conditions import (
    Condition,
    as_number,
    branches,
    fires,
    lets_approve,
    safeguards,
    spellings,
)
from whytree.export.markup import NOT_IN_XML, add, document
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import BLANK


def model_as_pmml(model: ModelDocument) -> str:
    for feature in model.inputs:
        if feature.type == "number" and (feature.bands or None in map(as_number, feature.special)):
            raise _refusal(
                f"{feature.name!r} mixes numbers with words or bands, and a PMML field has one type"
            )
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    add(add(root, "Header", description=f"Whytree model {model.id}"), "Application", name="Whytree")
    target = _unused("decision" if model.policy else "prediction", model)
    outcomes = ("approved", "referred", "declined") if model.policy else model.labels
    fields = add(root, "DataDictionary", numberOfFields=len(model.inputs) + 1)
    for feature in model.inputs:
        add(fields, "DataField", name=feature.name, **_typed(_is_double(feature)))
    target_field = add(fields, "DataField", name=target, **_typed(not outcomes))
    for outcome in outcomes:
        add(target_field, "Value", value=outcome)
    tree = add(
        root,
        "TreeModel",
        functionName="classification" if outcomes else "regression",
        missingValueStrategy="none",
        # A question's own score is "referred", for a value that takes neither branch.
        noTrueChildStrategy="returnLastPrediction" if model.policy else "returnNullPrediction",
    )
    schema = add(tree, "MiningSchema")
    for feature in model.inputs:
        add(schema, "MiningField", name=feature.name)
    add(schema, "MiningField", name=target, usageType="target")
    if categories := [feature for feature in model.inputs if not _is_double(feature)]:
        derived = add(tree, "LocalTransformations")
        for feature in categories:
            field = add(derived, "DerivedField", name=_field(feature, model), **_typed(False))
            lowered = add(field, "Apply", function="lowercase", mapMissingTo="")
            trimmed = add(lowered, "Apply", function="trimBlanks", mapMissingTo="")
            add(trimmed, "FieldRef", field=feature.name)
    _add_nodes(tree, model)
    text = document(root)
    if NOT_IN_XML.search(text):
        raise _refusal("a name or category holds a control character, which XML forbids")
    return text


def _add_nodes(tree: Element, model: ModelDocument) -> None:
    rules = model.knock_outs
    referred = {"score": "referred"} if model.policy else {}
    top = add(tree, "Node", id="start", **referred)
    add(top, "True")
    for index, rule in enumerate(rules):
        if rule.declines:
            declined = add(top, "Node", id=f"knock-out-{index}", score="declined")
            _add_predicate(declined, fires(model, rule), model)
    if model.guarded_codes:
        _add_approval(top, "approved", safeguards(model), model)
    waiting: list[tuple[Element, Condition | None, int]] = [(top, None, 0)]
    while waiting:
        parent, condition, index = waiting.pop()
        node = model.nodes[index]
        approves = not node.question and model.outcome(index) == "approved"
        must_pass = approves and bool(rules or model.guarded_codes)
        score = referred if node.question or must_pass else {"score": model.outcome(index)}
        element = add(parent, "Node", id=index, recordCount=node.weight, **score)
        if condition:
            _add_predicate(element, condition, model)
        else:
            add(element, "True")
        if node.question:
            waiting += [(element, side, child) for side, child in branches(model, index)[::-1]]
        elif must_pass:
            if not model.guarded_codes:
                _add_approval(element, f"{index}-passed", [], model)
        elif model.task == "classification":
            for label, count, share in zip(model.labels, node.counts, node.value, strict=True):
                add(element, "ScoreDistribution", value=label, recordCount=count, probability=share)


def _add_approval(
    parent: Element, id_: str, needs: list[list[Condition]], model: ModelDocument
) -> None:
    """For those who meet one condition of every list, and whom every knock-out rule lets pass."""
    passing = [[each] for rule in model.knock_outs for each in lets_approve(model, rule)]
    node = add(parent, "Node", id=id_, score="approved")
    every = add(node, "CompoundPredicate", booleanOperator="and")
    add(every, "True")
    for conditions in [*needs, *passing]:
        either = add(every, "CompoundPredicate", booleanOperator="or")
        add(either, "False")
        for condition in conditions:
            _add_predicate(either, condition, model)


def _add_predicate(parent: Element, condition: Condition, model: ModelDocument) -> None:
    feature, field = condition.feature, _field(condition.feature, model)
    either = add(parent, "CompoundPredicate", booleanOperator="or")
    for _ in range(1 + (not condition.codes)):  # a compound needs two members
        add(either, "False")
    if BLANK in condition.codes:
        add(either, "SimplePredicate", field=field, operator="isMissing")
    if not _is_double(feature):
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


def _typed(is_number: bool) -> dict[str, str]:
    optype, data_type = ("continuous", "double") if is_number else ("categorical", "string")
    return {"optype": optype, "dataType": data_type}


def _is_double(feature: Feature) -> bool:
    return feature.is_numeric and None not in map(as_number, feature.levels)


def _field(feature: Feature, model: ModelDocument) -> str:
    return feature.name if _is_double(feature) else _unused(f"lowercase({feature.name})", model)


def _unused(name: str, model: ModelDocument) -> str:
    while name in model.feature_by_name:
        name += "_"
    return name


def _refusal(cause: str) -> InvalidInput:
    return InvalidInput(
        "not_exportable", f"PMML cannot express this model: {cause}. Use `format=sql` or `json`."
    )
