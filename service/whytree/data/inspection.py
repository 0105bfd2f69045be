"""A dry run of reading: what each column is, and what the guards would do."""

from contextlib import suppress
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from whytree.data.columns.categories import category_feature
from whytree.data.options import ColumnOptions, ReadingOptions
from whytree.data.profiling import ColumnProfile, TableProfile
from whytree.errors import InvalidInput
from whytree.model.levels import BLANK
from whytree.model.types import Task


class InspectedColumn(BaseModel):
    name: str
    role: Literal["feature", "target", "excluded", "unreadable"]
    why: str | None = Field(None, description="A guard's objection, or why it cannot be read.")
    type: Literal["number", "category"] | None = None
    blanks: int | None = None
    minimum: float | None = None
    maximum: float | None = None
    categories: list[str] = []
    special: dict[str, str] = {}
    warnings: list[str] = []


class Inspection(BaseModel):
    rows: int
    separator: str | None = Field(description="Null for a workbook or Parquet.")
    header_line: int | None = Field(description="0 if there is no header; null for Parquet.")
    task: Task | None = None
    labels: list[str] = []
    adverse: str | None = None
    adverse_labels: list[str] = []
    columns: list[InspectedColumn]
    warnings: list[str]
    problems: list[str] = Field(description="What would stop a training with these options.")


def inspect_file(data: bytes, options: ReadingOptions) -> Inspection:
    profile, target, problems = TableProfile(data, options), None, []
    try:
        target = profile.read_target()
    except InvalidInput as error:
        problems.append(error.detail)
    rows = next(iter(profile.cells.values())).rows
    profiled = profile.columns(target)
    columns = {found.name: _described(found) for found in profiled}
    if name := profile.target_name:
        feature = target.feature if target else None
        with suppress(InvalidInput):  # its labels are what settles `adverse`
            feature = feature or category_feature(profile.cells[name], ColumnOptions())
        columns[name] = _described(ColumnProfile(name, feature))
        columns[name].role = "target"
    return Inspection(
        rows=rows,
        separator="tab" if profile.table.separator == "\t" else profile.table.separator,
        header_line=profile.table.header_line,
        task=target.task if target else None,
        labels=list(target.labels) if target else [],
        adverse=target.labels[1] if target and target.task == "decision" else None,
        adverse_labels=list(target.groups.adverse) if target and target.groups else [],
        columns=[columns[name] for name in profile.names],
        warnings=profile.warnings,
        problems=problems + [found.fault.detail for found in profiled if found.fault],
    )


def _described(found: ColumnProfile) -> InspectedColumn:
    described = InspectedColumn(
        name=found.name,
        role="unreadable" if found.fault else "feature" if found.used else "excluded",
        why=found.fault.detail if found.fault else found.objection,
        warnings=found.warnings,
    )
    if feature := found.feature:
        levels = found.column.levels if found.column else None
        described.type, described.special = feature.type, feature.special
        described.minimum, described.maximum = feature.minimum, feature.maximum
        described.blanks = 0 if levels is None else int(np.count_nonzero(levels == BLANK))
        described.categories = list(feature.levels) if feature.type == "category" else []
    return described
