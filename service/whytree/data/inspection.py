"""A dry run of reading: what each column is, and what the guards would do."""

from contextlib import suppress
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from whytree.data.columns.categories import category_feature
from whytree.data.options import ColumnOptions, ReadingOptions
from whytree.data.profiling import Finding, Survey
from whytree.errors import InvalidInput
from whytree.model.features import BLANK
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
    columns: list[InspectedColumn]
    warnings: list[str]
    problems: list[str] = Field(description="What would stop a training with these options.")


def inspect_file(data: bytes, options: ReadingOptions) -> Inspection:
    survey, target, problems = Survey(data, options), None, []
    try:
        target = survey.read_target()
    except InvalidInput as error:
        problems.append(error.detail)
    rows = next(iter(survey.cells.values())).rows
    findings = survey.findings(target)
    columns = {finding.name: _described(finding) for finding in findings}
    if name := survey.target_name:
        feature = target.feature if target else None
        with suppress(InvalidInput):  # its labels are what settles `adverse`
            feature = feature or category_feature(survey.cells[name], ColumnOptions())
        columns[name] = _described(Finding(name, feature))
        columns[name].role = "target"
    return Inspection(
        rows=rows,
        separator="tab" if survey.table.separator == "\t" else survey.table.separator,
        header_line=survey.table.header_line,
        task=target.task if target else None,
        labels=list(target.labels) if target else [],
        adverse=target.labels[1] if target and target.task == "decision" else None,
        columns=[columns[name] for name in survey.names],
        warnings=survey.warnings,
        problems=problems + [finding.fault.detail for finding in findings if finding.fault],
    )


def _described(finding: Finding) -> InspectedColumn:
    described = InspectedColumn(
        name=finding.name,
        role="unreadable" if finding.fault else "feature" if finding.used else "excluded",
        why=finding.fault.detail if finding.fault else finding.objection,
        warnings=finding.warnings,
    )
    if feature := finding.feature:
        levels = finding.column.levels if finding.column else None
        described.type, described.special = feature.type, feature.special
        described.minimum, described.maximum = feature.minimum, feature.maximum
        described.blanks = 0 if levels is None else int(np.count_nonzero(levels == BLANK))
        described.categories = list(feature.levels) if feature.type == "category" else []
    return described
