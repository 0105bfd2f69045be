"""A model with other rules, wording and meanings."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from whytree.data.names import find_name, listed, shown
from whytree.errors import InvalidInput
from whytree.learn.revise.knock_outs import allowed_attributes, checked_knock_outs
from whytree.learn.revise.options import Revision
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.policy import Policy, Wording
from whytree.model.spelling import level_codes, text_key
from whytree.model.training import Training


def with_revised_policy(
    model: ModelDocument, revision: Revision, cutoff: float | None
) -> ModelDocument:
    assert model.policy is not None
    fields, training = dict(model.policy), model.training
    if cutoff is not None:
        fields |= {"cutoff": cutoff, "cutoff_is_default": False, "cutoff_goal": None}
    if "refer_from" in revision.model_fields_set:
        fields["refer_from"] = revision.refer_from
    if revision.knock_outs is not None:
        fields["knock_outs"], fields["features"] = checked_knock_outs(model, revision.knock_outs)
        ruled = [rule.feature for rule in fields["knock_outs"]]
        read = {each.name: each for each in (*model.features, *fields["features"])}
        fields["rules_refer_codes"] = any(read[name].meaningless_levels for name in ruled)
        allowed = allowed_attributes(model, fields["features"], revision.allow)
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
    return with_policy(model, checked_policy(**fields), features=trained, training=training)


def with_policy(model: ModelDocument, policy: Policy, **changes: object) -> ModelDocument:
    """And without the figures that it outdates."""
    changed = model.draft(policy=policy, **changes)
    return changed.draft(training=_without_outdated(changed.training, model, changed))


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
    if _ways_to_decide(old) != _ways_to_decide(new):
        outdated["decided"] = None
    return training.model_copy(update=outdated)


def _ways_to_decide(model: ModelDocument) -> object:
    """All that settles a row's segment. A rule's words do not."""
    rules = [
        (rule.model_dump(exclude={"reason", "code"}), model.unjudged_codes(rule))
        for rule in model.knock_outs
    ]
    return rules, model.guarded_codes, [each.levels for each in model.inputs]


def _with_meanings(
    features: Sequence[Feature], meanings: Mapping[str, dict[str, str]]
) -> tuple[Feature, ...]:
    return tuple(
        each.model_copy(update={"special": each.special | meanings.get(each.name, {})})
        for each in features
    )


def _by_level[Item](feature: Feature, by_value: Mapping[str, Item]) -> dict[str, Item]:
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
