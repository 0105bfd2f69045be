"""The target: its task, its labels, and which label is adverse."""

from dataclasses import dataclass

import numpy as np

from whytree.errors import InvalidInput
from whytree.ingest.amounts import PLAIN
from whytree.ingest.cells import Cells
from whytree.ingest.conversion import Converter
from whytree.ingest.inference import Inference, TooManyCategories, category_feature
from whytree.ingest.names import listed, shown, words_of
from whytree.ingest.options import ColumnOptions, ReadingOptions
from whytree.tree.features import Feature
from whytree.tree.spelling import BLANK_IN_TARGET, TRUTH, is_truth, level_codes, text_key
from whytree.tree.types import Floats, Targets, Task

MOST_NUMBERED_LABELS = 10
ADVERSE_WORDS = frozenset(
    {"bad", "declined", "decline", "denied", "deny", "rejected", "reject", "refused", "default",
     "defaulted", "delinquent", "charged off", "chargeoff", "charge off", "written off"}
)  # fmt: skip
GOOD_WORDS = frozenset(
    {"good", "approved", "approve", "approval", "accepted", "accept", "granted", "repaid", "paid",
     "fully paid", "creditworthy"}
)  # fmt: skip
# Words that may stand beside those in a column's name without turning its sense.
NEUTRAL_WORDS = frozenset(
    {"is", "was", "has", "loan", "credit", "application", "flag", "status", "ind", "indicator",
     "payment", "next", "month"}
)  # fmt: skip


@dataclass(frozen=True)
class Target:
    task: Task
    labels: tuple[str, ...]
    values: Targets
    feature: Feature  # how a test file's target is read


def read_target(cells: Cells, inference: Inference, options: ReadingOptions) -> Target:
    """`cells` has no blanks."""
    task = options.task
    try:
        feature = (
            None
            if task == "regression"
            else category_feature(cells, ColumnOptions(), BLANK_IN_TARGET)
        )
    except TooManyCategories:
        if task or not _mostly_numbers(cells):
            raise InvalidInput(
                "too_many_labels",
                f"The target {shown(cells.name)} has over 1,000 labels. For amounts, use "
                "`task=regression`.",
            ) from None
        feature = None
    if feature is None or (task is None and _holds_amounts(feature, cells)):
        task = "regression"
    task = task or (
        "decision"
        if (feature and len(feature.levels) <= 2) or options.adverse
        else "classification"
    )
    if options.adverse is not None and task != "decision":
        raise InvalidInput(
            "conflicting_options", f"`adverse` needs `task=decision`, but the task is {task}."
        )
    if feature is None or task == "regression":
        feature, amounts = read_amounts(cells, inference, "target")
        return Target(task, (), amounts, feature)
    labels = list(feature.levels)
    if len(labels) == 1:
        raise InvalidInput(
            "one_label",
            f"The target {shown(cells.name)} has only one label, {shown(labels[0])}. Add rows with "
            "another outcome.",
        )
    if all(map(PLAIN.fullmatch, labels)):
        labels.sort(key=float)
    if task == "decision":
        adverse = _adverse(cells.name, labels, options.adverse)
        labels.sort(key=lambda label: label == adverse)
    feature = feature.model_copy(update={"levels": tuple(labels), "blanks": False})
    codes = Converter(feature).convert(cells, ".").levels
    assert codes is not None
    return Target(task, tuple(labels), codes - 1, feature)


def read_amounts(cells: Cells, inference: Inference, option: str) -> tuple[Feature, Floats]:
    """A column that must be a number in every row."""
    if cells.is_text and (words := ~(cells.readable["."] | cells.readable[","])).any():
        row = cells.first_row(words)
        raise not_an_amount(cells.name, option, cells.text(row), inference.table.line(row))
    feature, column = inference.typed(cells, ColumnOptions(type="number"))
    assert column.amounts is not None
    return feature, column.amounts


def not_an_amount(name: str, option: str, text: str, line: int) -> InvalidInput:
    return InvalidInput(
        "not_a_number",
        f"The `{option}` column {shown(name)} needs a number in every row, but line {line} has "
        f"{shown(text)}.",
    )


def _mostly_numbers(cells: Cells) -> bool:
    return bool(cells.counts @ (cells.readable["."] | cells.readable[","]) >= 0.9 * cells.rows)


def _holds_amounts(feature: Feature, cells: Cells) -> bool:
    if len(feature.levels) <= 2 or not _mostly_numbers(cells):
        return False
    fractions = (np.nan_to_num(cells.parsed("," if cells.marks == {","} else ".")[0]) % 1).any()
    return len(feature.levels) > min(MOST_NUMBERED_LABELS, cells.rows / 2) or bool(fractions)


def _adverse(name: str, labels: list[str], given: str | None) -> str:
    if len(labels) > 2:
        raise InvalidInput(
            "too_many_labels",
            f"A decision needs two labels, but {shown(name)} has {listed(labels)}. Merge them, or "
            "use `task=classification` without `adverse`.",
        )
    if given is not None:
        if code := level_codes(labels).get(text_key(given)):
            return labels[code - 1]
        raise InvalidInput(
            "unknown_label", f"`adverse` is {shown(given)}, but the labels are {listed(labels)}."
        )
    senses = [_sense(" ".join(words_of(label))) for label in labels]
    if is_truth([text_key(label) for label in labels]):
        sense = _sense(" ".join(word for word in words_of(name) if word not in NEUTRAL_WORDS))
        senses = [sense if TRUTH[text_key(label)] else -sense for label in labels]
    if senses[0] != senses[1]:
        return labels[senses[1] > senses[0]]
    raise InvalidInput(
        "adverse_needed",
        f"Which label of {shown(name)} means decline? Set `adverse` to one of {listed(labels)}, or "
        "use `task=classification` if neither does.",
    )


def _sense(phrase: str) -> int:
    return (phrase in ADVERSE_WORDS) - (phrase in GOOD_WORDS)
