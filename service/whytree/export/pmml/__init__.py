"""A model as PMML 4.4."""

from xml.etree.ElementTree import Element

from whytree.decide.decider import Decider
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.errors import InvalidInput
from whytree.export.conditions import as_number
from whytree.export.markup import NOT_IN_XML, add, document
from whytree.export.pmml.fields import is_double, typed, unused
from whytree.export.pmml.scorecard import add_scorecard
from whytree.export.pmml.tree import add_tree


def model_as_pmml(decider: Decider) -> str:
    model = decider.model
    for feature in model.inputs:
        if feature.type == "number" and (feature.bands or None in map(as_number, feature.special)):
            raise _refusal(
                f"{feature.name!r} mixes numbers with words or bands, and a PMML field has one type"
            )
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    add(add(root, "Header", description=f"Whytree model {model.id}"), "Application", name="Whytree")
    target = unused("decision" if model.policy else "prediction", model)
    outcomes = ("approved", "referred", "declined") if model.policy else model.labels
    if model.scale:
        target, outcomes = unused("points", model), ()
    fields = add(root, "DataDictionary", numberOfFields=len(model.inputs) + 1)
    for feature in model.inputs:
        add(fields, "DataField", name=feature.name, **typed(is_double(feature)))
    target_field = add(fields, "DataField", name=target, **typed(not outcomes))
    for outcome in outcomes:
        add(target_field, "Value", value=outcome)
    if isinstance(decider, ScorecardDecider):
        add_scorecard(root, target, decider)
    else:
        add_tree(root, target, model)
    text = document(root)
    if NOT_IN_XML.search(text):
        raise _refusal("a name or category holds a control character, which XML forbids")
    return text


def _refusal(cause: str) -> InvalidInput:
    return InvalidInput(
        "not_exportable", f"PMML cannot express this model: {cause}. Use `format=sql` or `json`."
    )
