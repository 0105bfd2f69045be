"""The target: its task, its labels and each row's value."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from whytree.data.columns.amounts import PLAIN
from whytree.data.columns.categories import TooManyCategories, category_feature
from whytree.data.columns.cells import Cells
from whytree.data.columns.inference import Inference
from whytree.data.names import listed, shown
from whytree.data.options import ColumnOptions, ReadingOptions
from whytree.data.outcomes import LabelFinder, label_groups, label_key, refuse_unsettled_outcomes
from whytree.data.table import Table
from whytree.errors import InvalidInput
from whytree.model.features import Feature
from whytree.model.spelling import BLANK_IN_TARGET, text_key
from whytree.model.training import LabelGroups
from whytree.model.types import Floats, Ints, Targets, Task

MOST_NUMBERED_LABELS = 10


@dataclass(frozen=True)
class Target:
    task: Task
    labels: tuple[str, ...]
    values: Targets
    feature: Feature  # how a test file's amounts are read
    groups: LabelGroups | None = None  # for a decision
    warnings: list[str] = field(default_factory=list)


def read_target(
    cells: Cells, inference: Inference, options: ReadingOptions, absent_ignored: Sequence[str]
) -> Target:
    """`cells` has no blank or ignored label. `absent_ignored` are those that no row had."""
    labels = _labels(cells, options.task)
    task = options.task or _inferred_task(cells, labels, options)
    if options.adverse and task != "decision":
        raise InvalidInput(
            "conflicting_options", f"`adverse` needs `task=decision`, but the task is {task}."
        )
    if task == "regression":
        feature, amounts = read_amounts(cells, inference, "target")
        return Target(task, (), amounts, feature)
    if len(labels) == 1:
        raise InvalidInput(
            "one_label",
            f"The target {shown(cells.name)} has only one label, {shown(labels[0])}. Add rows with "
            "another outcome.",
        )
    feature = Feature(name=cells.name, type="category", levels=tuple(labels))
    groups, warnings = None, []
    if task == "decision":
        groups = label_groups(cells.name, labels, options.adverse, options.ignore_labels)
        if len(groups.good) > 1:
            warnings.append(f"These labels all count as good: {listed(groups.good)}.")
    if absent_ignored:
        fault = (
            f"`ignore_labels` has {listed(absent_ignored)}, but the labels are {listed(labels)}."
        )
        if warnings:  # a mistyped label would count the real one as good
            raise InvalidInput("unknown_label", fault)
        warnings.append(fault)
    names = groups.names if groups else tuple(labels)
    return Target(task, names, label_positions(cells, names, groups), feature, groups, warnings)


def label_positions(cells: Cells, labels: Sequence[str], groups: LabelGroups | None) -> Ints:
    """Each row's place among the model's labels, or -1."""
    members = (groups.good, groups.adverse) if groups else [[label] for label in labels]
    place = {label: place for place, each in enumerate(members) for label in each}
    find = LabelFinder(list(place))
    found = cells.each_distinct(lambda text: place.get(find(text) or "", -1))
    return cells.by_row(found.astype(np.int16))


def _labels(cells: Cells, task: Task | None) -> list[str]:
    """Empty if it has too many, but they are amounts."""
    if task == "regression":
        return []
    try:
        spellings = category_feature(cells, ColumnOptions(), BLANK_IN_TARGET).levels
    except TooManyCategories:
        if not task and _mostly_numbers(cells):
            return []
        raise InvalidInput(
            "too_many_labels",
            f"The target {shown(cells.name)} has over 1,000 labels. For amounts, use "
            "`task=regression`.",
        ) from None
    by_key: dict[str, str] = {}
    for label in spellings:
        is_decimal = "." in label and PLAIN.fullmatch(label)
        by_key.setdefault(label_key(label), label_key(label) if is_decimal else label)
    labels = list(by_key.values())
    return sorted(labels, key=float) if all(map(PLAIN.fullmatch, labels)) else labels


def _inferred_task(cells: Cells, labels: list[str], options: ReadingOptions) -> Task:
    if not labels or (_holds_amounts(labels, cells) and not options.adverse):
        return "regression"
    if len(labels) <= 2 or options.adverse:
        return "decision"
    refuse_unsettled_outcomes(cells.name, labels)
    return "classification"


def drop_unlabelled(
    table: Table, target: str | None, ignored: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """Leaves out rows with a blank or ignored label. Gives warnings, and labels that no row had."""
    rows, warnings, absent = len(table.frame), [], list(ignored)
    if target is not None and rows:
        texts = table.frame[target].unique().fill_null("")
        candidates = texts.filter((texts.str.len_bytes() < 16) & ~texts.str.contains("[0-9]"))
        blanks = [text for text in candidates if text_key(text) in BLANK_IN_TARGET]
        find = LabelFinder(ignored)
        found = {text: label for text in texts if (label := find(text))} if ignored else {}
        absent = [label for label in ignored if label not in found.values()]
        for kind, labels in (("a blank target", blanks), ("an ignored label", list(found))):
            if labels and (is_out := table.frame[target].fill_null("").is_in(labels)).any():
                table.keep((~is_out).arg_true().to_numpy())
                warnings.append(f"{is_out.sum():,} row(s) with {kind} were left out.")
    if not len(table.frame):
        cause = "The file has a header but no rows"
        if rows:
            cause = "Every row's target is blank" + " or ignored" * bool(ignored)
        raise InvalidInput("no_rows", f"{cause}. Send rows with known outcomes.")
    return warnings, absent


def read_amounts(cells: Cells, inference: Inference, option: str) -> tuple[Feature, Floats]:
    """A column that must be a number in every row."""
    if cells.is_text and (words := ~(cells.are_numbers | cells.zero_dashes)).any():
        row = cells.first_row(words)
        raise InvalidInput(
            "not_a_number",
            f"The `{option}` column {shown(cells.name)} needs a number in every row, but line "
            f"{inference.table.line(row)} has {shown(cells.text(row))}.",
        )
    feature, column = inference.typed(cells, ColumnOptions(type="number"))
    assert column.amounts is not None
    return feature, column.amounts


def _mostly_numbers(cells: Cells) -> bool:
    return bool(cells.counts @ (cells.are_numbers | cells.zero_dashes) >= 0.9 * cells.rows)


def _holds_amounts(labels: list[str], cells: Cells) -> bool:
    if len(labels) <= 2 or not _mostly_numbers(cells):
        return False
    fractions = (np.nan_to_num(cells.parsed("," if cells.marks == {","} else ".")[0]) % 1).any()
    return len(labels) > min(MOST_NUMBERED_LABELS, cells.rows / 2) or bool(fractions)
