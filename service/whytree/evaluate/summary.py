"""A model's summary: its rules, inputs, metrics and warnings."""

import numpy as np

from whytree.answers import (
    Headline,
    Input,
    LabelledMetrics,
    ModelSummary,
    OfferedFeature,
    ScorecardFacts,
    Value,
)
from whytree.data.names import shown
from whytree.decide.decider import Decider
from whytree.decide.segments import Segments
from whytree.evaluate.metrics import metrics_of
from whytree.evaluate.report import importances
from whytree.model.document import ModelDocument
from whytree.model.features import Feature
from whytree.model.policy import APPROVED

_NEAR_ENOUGH = 0.02
OWN_CLAIM = (
    "The model came as a file, so its counts and figures are that file's own claim. Evaluate it on "
    "your own rows."
)


def summarise(decider: Decider) -> ModelSummary:
    model = decider.model
    training, policy, groups = model.training, model.policy, model.label_groups
    train, validation, test = (
        scores and metrics_of(scores, len(model.labels), policy)
        for scores in (training.train, training.validation, training.test)
    )
    return ModelSummary(
        id=model.id,
        task=model.task,
        method=training.settings.method,
        target=model.target,
        labels=list(model.labels),
        adverse=model.adverse,
        adverse_labels=list(groups.adverse) if groups else [],
        ignored_labels=list(groups.ignored) if groups else [],
        cutoff=policy.cutoff if policy else None,
        refer_from=policy.refer_from if policy else None,
        scorecard=_scorecard_facts(model),
        revises=model.revises,
        data=training.data,
        rows=model.nodes[0].rows,
        leaves=len(model.leaves),
        features=[OfferedFeature(name=each.name, type=each.type) for each in model.features],
        inputs=[_input(model, feature) for feature in model.inputs],
        excluded=list(training.excluded),
        allowed=list(training.allowed),
        directions={
            name: each.model_dump(include={"direction", "source"})
            for name, each in training.directions.items()
        },
        rules=decider.questions.rules(),
        importances=importances(model),
        metrics=LabelledMetrics.model_validate(
            {"train": train, "validation": validation, "test": test}
        ),
        warnings=[*training.warnings, *_policy_warnings(decider)],
    )


def headline(model: ModelDocument) -> Headline:
    held_out = model.training.test or model.training.validation
    return Headline(
        method=model.training.settings.method,
        auc=metrics_of(held_out, len(model.labels)).get("auc") if held_out else None,
        cutoff=model.policy.cutoff if model.policy else None,
        min_score=model.score_limits[0] if model.scale else None,
    )


def _scorecard_facts(model: ModelDocument) -> ScorecardFacts | None:
    if model.scale is None:
        return None
    declines_below, approves_from = model.score_limits
    return ScorecardFacts(
        **dict(model.scale),
        questions=len(model.nodes) - len(model.leaves),
        lowest_score=model.stops.scores[0],
        highest_score=model.stops.scores[-1],
        declines_below=declines_below,
        approves_from=approves_from,
    )


def only_decision(decider: Decider) -> str | None:
    """The one decision that the model gives, if it has no other."""
    model = decider.model
    if model.policy is None:
        return None
    decisions = model.outcomes
    if len(decisions) == 1:
        return str(*decisions)
    if "approved" in decisions and not decider.can_approve():
        return "declined"  # knock-out rules or unstated values take every approval away
    return None


def _policy_warnings(decider: Decider) -> list[str]:
    policy = decider.model.policy
    if policy is None:
        return []
    warnings = []
    if decision := only_decision(decider):
        warnings.append(
            f"The {decider.model.form} gives only one decision, {decision}, so it cannot take an "
            "alias. Change the cut-off, or train on more telling data."
        )
    wanted = policy.cutoff_goal.approval_rate if policy.cutoff_goal else None
    if wanted and (segments := Segments.of_model(decider.model)):
        rate = segments.counts[segments.decisions == APPROVED].sum() / segments.counts.sum()
        if abs(rate - wanted) > _NEAR_ENOUGH:
            cause = "A leaf is approved whole, so a tree with more leaves has finer steps."
            if decider.model.scale:
                cause = "No cut-off comes nearer."
            warnings.append(
                f"The cut-off was chosen to approve {wanted:.1%}, but approves {rate:.1%}. {cause}"
            )
    for name, wording in policy.wording.items():
        if (
            wording.reason
            and not (wording.low and wording.high)
            and name in decider.wordings.two_way_features
        ):
            warnings.append(
                f"{shown(name)} can be too low for one applicant and too high for another, so its "
                "one `reason` is not used. Word `low` and `high` apart, or give it a `direction`."
            )
    return warnings


def _input(model: ModelDocument, feature: Feature) -> Input:
    wording = model.wording(feature.name)
    typical: Value = feature.minimum
    if bins := model.training.bins.get(feature.name):
        by_interval = np.array(bins.rows[: len(bins.edges) + 1])
        by_level = bins.rows[len(bins.edges) + 2 :]
        if feature.type == "category" and by_level:
            typical = feature.levels[by_level.index(max(by_level))]
        elif middle := int((by_interval.cumsum() > by_interval.sum() / 2).argmax()):
            typical = bins.edges[middle - 1]
    return Input(
        **feature.model_dump(include={"name", "type", "blanks", "special", "minimum", "maximum"}),
        label=wording.label,
        blank_means=wording.blank_means,
        order=list(feature.order),
        values=list(feature.values),
        categories=list(feature.levels) if feature.type == "category" else [],
        typical=typical,
    )
