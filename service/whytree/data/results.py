"""What reading gives to the rest."""

from dataclasses import dataclass

from whytree.answers import LeftOut, Period
from whytree.data.options import ColumnOptions
from whytree.errors import InvalidInput
from whytree.model.features import Column, Feature
from whytree.model.training import LabelGroups
from whytree.model.types import Floats, Ints, Targets, Task
from whytree.parallel import map_threads


@dataclass(frozen=True)
class LabelledRows:
    """Rows with a known target and a weight above zero."""

    columns: list[Column]  # one for each feature
    target: Targets  # positions in the labels, or amounts for regression
    weights: Floats | None
    warnings: list[str]

    def take(self, rows: Ints) -> LabelledRows:
        cells = len(rows) * len(self.columns)
        columns = map_threads(lambda column: column.take(rows), self.columns, cells)
        weights = None if self.weights is None else self.weights[rows]
        return LabelledRows(columns, self.target[rows], weights, self.warnings)


@dataclass(frozen=True)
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
    period: Period | None
    column_names: tuple[str, ...]
    column_options: dict[str, ColumnOptions]
    excluded: tuple[LeftOut, ...]
    allowed: tuple[LeftOut, ...]


@dataclass
class Applicants:
    """Rows to score. A row in `errors` holds placeholders and must not be decided."""

    count: int
    columns: list[Column]  # one for each feature asked for
    errors: dict[int, InvalidInput]  # by position; never echoes a value
