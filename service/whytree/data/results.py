"""What reading gives to the rest of the service."""

from dataclasses import dataclass

from whytree.data.options import ColumnOptions
from whytree.errors import InvalidInput
from whytree.model.features import Column, Feature
from whytree.model.training import Exclusion, LabelGroups
from whytree.model.types import Floats, Targets, Task


@dataclass
class LabelledRows:
    """Rows with a known target and a weight above zero."""

    columns: list[Column]  # one for each feature
    target: Targets  # positions in the labels, or amounts for regression
    weights: Floats | None
    warnings: list[str]


@dataclass
class TrainingData:
    """Names are spelled as in the header and sorted, so no order of rows or columns shows."""

    task: Task
    target: Feature
    labels: tuple[str, ...]  # for a decision: (good, adverse)
    label_groups: LabelGroups | None
    features: list[Feature]
    rows: LabelledRows
    weight_name: str | None
    split_by_name: str | None
    times: Floats | None  # the `split_by` column, as numbers that rise with time
    column_names: tuple[str, ...]
    column_options: dict[str, ColumnOptions]
    excluded: tuple[Exclusion, ...]
    allowed: tuple[Exclusion, ...]


@dataclass
class Applicants:
    """Rows to score. A row in `errors` holds placeholders and must not be decided."""

    count: int
    columns: list[Column]  # one for each feature asked for
    errors: dict[int, InvalidInput]  # by position; never echoes a value
