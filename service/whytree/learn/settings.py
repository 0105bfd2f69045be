"""Checking training options against each other and the file. None is quietly repaired."""

from whytree.data.guards.naming import Name
from whytree.data.names import shown
from whytree.data.results import TrainingData
from whytree.errors import InvalidInput
from whytree.learn.cutoff import goal_of
from whytree.learn.options import TrainingOptions
from whytree.model.nodes import MAX_AUTO_LEAVES
from whytree.model.policy import CutoffGoal, Wording
from whytree.model.scale import DEFAULT_SCALE, Scale
from whytree.model.training import Settings
from whytree.model.types import Direction

SIGNS: dict[Direction, int] = {"risk_rises": 1, "risk_falls": -1, "free": 0}
DEFAULT_FOLDS = 5
_OF_A_TREE = ("criterion", "max_depth", "max_leaves", "ccp_alpha")
_OF_A_SCORECARD = ("max_questions", "max_features", "min_score", *Scale.model_fields)


def check_options(options: TrainingOptions, has_test_file: bool) -> None:
    """What can be refused before the file is read."""
    goal_of(options, options.cutoff)
    if options.folds == 1:
        raise InvalidInput("invalid_option", "`folds` is 0 to skip validation, or 2 or more.")
    if options.holdout and has_test_file:
        raise _conflict("`holdout` and `test_file` both give test rows. Send one")
    if options.split_by and not options.holdout:
        raise _conflict("`split_by` needs `holdout`, the share of the latest rows to test on")
    if options.date_format and not options.split_by:
        raise _conflict("`date_format` needs `split_by`")
    given = options.model_dump(exclude_defaults=True)
    if options.method == "scorecard":
        for name in filter(given.__contains__, _OF_A_TREE):
            raise _conflict(
                f"`{name}` is for a single tree. A scorecard takes `max_questions` and "
                "`max_features`",
                name,
            )
    else:
        for name in filter(given.__contains__, _OF_A_SCORECARD):
            raise _conflict(f"`{name}` needs `method=scorecard`", name)
    if options.method == "auto" and (options.max_leaves or 0) > MAX_AUTO_LEAVES:
        raise _conflict(
            f"`max_leaves` is at most {MAX_AUTO_LEAVES} under `method=auto`. For more, use "
            "`method=cart`"
        )


def scale_of(options: TrainingOptions) -> Scale:
    given = options.model_dump(include=set(Scale.model_fields), exclude_none=True)
    return DEFAULT_SCALE.model_copy(update=given)


def settle(options: TrainingOptions, training: TrainingData) -> Settings:
    task, rows = training.task, len(training.rows.target)
    criterion = options.criterion or ("squared_error" if task == "regression" else "gini")
    if (criterion == "squared_error") != (task == "regression"):
        raise _conflict(f"`criterion={criterion}` does not fit `task={task}`. Change one of them")
    if task != "decision" and options.method == "scorecard":
        raise _conflict(
            f"`method=scorecard` makes a decision model, but the task is {task}. If the target has "
            "outcomes, name the bad ones with `adverse`; or else use `method=auto`",
            "method",
        )
    if task != "decision":
        of_policy = ("cutoff", "refer_from", *CutoffGoal.model_fields)
        given = [name for name in of_policy if getattr(options, name) is not None]
        for column in training.column_options.values():
            given += [
                name
                for name in ("direction", "order", *Wording.model_fields)
                if getattr(column, name)
            ]
        if given:
            raise _conflict(f"`{given[0]}` needs `task=decision`, but the task is {task}")
    for name in ("folds", "min_leaf_rows"):
        if (getattr(options, name) or 0) > rows:
            raise _conflict(
                f"`{name}={getattr(options, name)}` is more than the {rows:,} rows to train on"
            )
    default_folds = min(DEFAULT_FOLDS, rows) if rows > 1 else 0
    return Settings(
        **options.model_dump(
            include={
                "method",
                "thresholds",
                "max_depth",
                "max_leaves",
                "min_leaf_rows",
                "ccp_alpha",
                "holdout",
                "max_questions",
                "max_features",
            }
        ),
        criterion=criterion,
        folds=default_folds if options.folds is None else options.folds,
        weight=training.weight_name,
        split_by=training.split_by_name,
    )


def declared_directions(training: TrainingData) -> dict[int, int]:
    declared = {}
    for place, feature in enumerate(training.features):
        column = training.column_options.get(feature.name)
        if column and column.direction:
            if feature.type != "number" and (column.direction != "free" or column.order):
                raise _conflict(
                    f"`direction` needs a number column, and {shown(feature.name)} is a category"
                )
            declared[place] = SIGNS[column.direction]
        if feature.order:
            declared[place] = SIGNS["risk_rises"]
    return declared


def presumed_directions(training: TrainingData, settings: Settings) -> dict[int, int]:
    """Small loans may well fare worse, but nobody can be told to borrow more."""
    if settings.method == "cart" or training.task != "decision":
        return {}
    return {
        place: SIGNS["risk_rises"]
        for place, feature in enumerate(training.features)
        if feature.type == "number" and Name(feature.name).is_requested_amount
    }


def _conflict(fault: str, field: str | None = None) -> InvalidInput:
    return InvalidInput("conflicting_options", f"{fault}.", field)
