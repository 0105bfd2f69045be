"""Checks on what the model takes each column to mean, and on how its reasons will read."""

from collections.abc import Iterator

from whytree.answers import Check
from whytree.data.names import listed, shown
from whytree.decide.decider import Decider
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.levels import BLANK


def codes(model: ModelDocument) -> Iterator[Check]:
    for feature in model.inputs:
        name = shown(feature.name)
        if feature.coded:
            yield Check(
                code="inferred_code",
                severity="info",
                feature=feature.name,
                message=f"{name} is read as codes, which have no order: {listed(feature.levels)}.",
                remedy='If they are amounts, train again with its `type` set to "number".',
            )
        if levels := feature.meaningless_levels:
            yield Check(
                code="inferred_special_value",
                severity="warning",
                feature=feature.name,
                message=f"{name} has special values, which are no amounts and have no meaning: "
                f"{listed(levels)}.{_referrals(model, feature, for_blanks=False)}",
                remedy="Give each its meaning under `special`, in `columns`. If one is a true "
                'amount, train again with the `type` set to "number".',
            )


def unstated_values(decider: Decider) -> Iterator[Check]:
    model = decider.model
    for feature in model.inputs:
        if feature.name not in model.asked or BLANK not in model.unstated_codes(feature):
            continue
        effect = (
            _referrals(model, feature, for_blanks=True) or " Here a blank can earn an approval."
        )
        yield Check(
            code="blank_without_meaning",
            severity="warning",
            feature=feature.name,
            message=f"A blank in {shown(feature.name)} has no meaning.{effect}",
            remedy="If a blank stands for something, such as no delinquency on file, say so with "
            "`blank_means`, in `columns`.",
        )


def _referrals(model: ModelDocument, feature: Feature, for_blanks: bool) -> str:
    if feature.name not in model.guarded_codes:
        return ""
    sentence = " An approval that rests on one is referred"
    if (counts := model.training.decision_counts) is None:
        return f"{sentence}; how many is not known since the revision."
    by_feature = counts.referred_for_blanks if for_blanks else counts.referred_for_special_values
    rows = by_feature.get(feature.name, 0)
    return f"{sentence}: {rows / counts.rows:.1%} of the training rows ({rows:,})."


def directions(decider: Decider) -> Iterator[Check]:
    model, reasons = decider.model, decider.wordings.possible
    compared = {
        node.question.feature
        for node in model.nodes
        if node.question and node.question.below is not None
    }
    for name in sorted(compared):
        direction = model.training.directions.get(name)
        if name in decider.wordings.two_way_features:
            yield Check(
                code="two_directions",
                severity="warning",
                feature=name,
                message=f"{shown(name)} can be too low for one applicant and too high for another.",
                remedy="Train again with a `direction` for it, or word `low` and `high` apart.",
            )
        elif direction and direction.source == "inferred":
            way = "rise" if direction.direction == "risk_rises" else "fall"
            told = [r for r in reasons if r.feature == name and r.kind in ("low", "high")]
            message = f"Risk is taken to {way} as {shown(name)} rises"
            message += f', so an applicant can be told "{told[0].notice_text}".' if told else "."
            if direction.against_trend:
                message += " Taken alone, the column points the other way."
            yield Check(
                code="inferred_direction",
                severity="warning" if direction.against_trend else "info",
                feature=name,
                message=message,
                remedy="If that makes no sense, train again with its `direction`, or leave it out.",
            )


def wording(decider: Decider) -> Iterator[Check]:
    model, reasons = decider.model, decider.wordings.possible
    for feature in model.inputs:
        own = (reason for reason in reasons if reason.feature == feature.name)
        texts = dict.fromkeys(each.notice_text for each in own if each.needs_wording)
        if texts:
            yield Check(
                code="no_wording",
                severity="warning",
                feature=feature.name,
                message=f"Without your own wording, a notice can say {listed(texts, 3)}.",
                remedy="Revise `columns` with a `label` for it, or with sentences under `low`, "
                "`high`, `missing` and `values`.",
            )
