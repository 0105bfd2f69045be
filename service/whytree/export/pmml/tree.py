"""A tree as a PMML TreeModel."""

from xml.etree.ElementTree import Element

from whytree.export.conditions import Condition, branches, fires, lets_approve, safeguards
from whytree.export.markup import add
from whytree.export.pmml.fields import add_lowercase_fields, add_predicate, add_schema
from whytree.model.document import ModelDocument


def add_tree(root: Element, target: str, model: ModelDocument) -> None:
    tree = add(
        root,
        "TreeModel",
        functionName="classification" if model.labels else "regression",
        missingValueStrategy="none",
        # A question's own score is "referred", for a value that takes neither branch.
        noTrueChildStrategy="returnLastPrediction" if model.policy else "returnNullPrediction",
    )
    add_schema(tree, target, model)
    add_lowercase_fields(tree, model)
    _add_nodes(tree, model)


def _add_nodes(tree: Element, model: ModelDocument) -> None:
    rules = model.knock_outs
    referred = {"score": "referred"} if model.policy else {}
    top = add(tree, "Node", id="start", **referred)
    add(top, "True")
    for index, rule in enumerate(rules):
        if rule.declines:
            declined = add(top, "Node", id=f"knock-out-{index}", score="declined")
            add_predicate(declined, fires(model, rule), model)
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
            add_predicate(element, condition, model)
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
            add_predicate(either, condition, model)
