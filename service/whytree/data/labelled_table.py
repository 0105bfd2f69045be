"""A table with known outcomes, read as a finished model reads its applicants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whytree.answers import Period
from whytree.data.applicant_file import (
    column_named,
    convert_columns,
    read_applicant_table,
    required_column,
)
from whytree.data.columns.cells import Cells
from whytree.data.columns.dates import period_of
from whytree.data.columns.inference import Inference
from whytree.data.files import Source
from whytree.data.names import find_name, listed, shown
from whytree.data.options import OutcomeOptions
from whytree.data.outcomes import LabelFinder
from whytree.data.profiling import read_weights
from whytree.data.table import Table
from whytree.data.target import read_amounts
from whytree.errors import InvalidInput
from whytree.model.document import ModelDocument
from whytree.model.features import Column, Feature
from whytree.model.levels import UNSEEN
from whytree.model.spelling import BLANK_IN_TARGET, text_key
from whytree.model.types import Floats, Ints, Targets

NO_OUTCOME, IGNORED, UNKNOWN = -1, -2, -3  # in place of a label's position


@dataclass(frozen=True)
class Outcomes:
    """By row. `amounts` are those of a regression, whose known rows are all at position 0."""

    position: Ints
    warnings: list[str]
    amounts: Floats | None = None


def read_outcomes(table: Table, model: ModelDocument, options: OutcomeOptions) -> Outcomes:
    """The labels that `options` name come before the model's own."""
    series = required_column(table, options.outcome or model.target)
    if (options.adverse or options.ignore_labels) and model.policy is None:
        raise InvalidInput("conflicting_options", "`adverse` and `ignore_labels` need a decision.")
    if not model.labels:
        (column,) = convert_columns(table, [Feature(name=series.name, type="number")]).columns
        assert column.amounts is not None
        is_word = False if column.levels is None else column.levels == UNSEEN
        position = np.where(is_word, UNKNOWN, np.isnan(column.amounts) * NO_OUTCOME)
        return Outcomes(position, [], column.amounts)
    lists: list[tuple[int, Sequence[str]]] = [(at, [each]) for at, each in enumerate(model.labels)]
    if groups := model.label_groups:
        lists = [(IGNORED, options.ignore_labels), (1, options.adverse)]
        lists += [(IGNORED, groups.ignored), (1, groups.adverse), (0, groups.good)]
    finders = [(position, LabelFinder(labels)) for position, labels in lists]

    def position_of(text: str) -> int:
        otherwise = NO_OUTCOME if text_key(text) in BLANK_IN_TARGET else UNKNOWN
        return next((position for position, find in finders if find(text)), otherwise)

    cells = Cells(series)
    position = cells.by_row(cells.each_distinct(position_of).astype(np.intp))
    if not options.adverse or UNKNOWN not in position:
        return Outcomes(position, [])
    # If a named label is absent, one of the others may be its true spelling.
    is_present = LabelFinder(cells.entries.unique().to_list())
    if not all(map(is_present, options.adverse + options.ignore_labels)):
        return Outcomes(position, [])
    others = series.filter(position == UNKNOWN).unique().sort().to_list()
    warning = f"These labels count as good: {listed(others)}."
    return Outcomes(np.where(position == UNKNOWN, 0, position), [warning])


def outcomes_if_known(table: Table, model: ModelDocument, options: OutcomeOptions) -> Outcomes:
    """For a study that can do without them. Only an option makes them a must."""
    are_required = bool(options.outcome or options.adverse or options.ignore_labels)
    if not are_required and column_named(table, model.target) is None:
        return Outcomes(np.full(len(table.frame), NO_OUTCOME), [])
    outcomes = read_outcomes(table, model, options)
    try:
        refuse_unknown_outcomes(table, model, outcomes)
    except InvalidInput as error:
        if are_required:
            raise
        # To count the others alone would leave out just the labels that may be the adverse ones.
        return Outcomes(np.full(len(table.frame), NO_OUTCOME), [f"No outcome was used. {error}"])
    return outcomes


def refuse_unknown_outcomes(table: Table, model: ModelDocument, outcomes: Outcomes) -> None:
    if not (is_unknown := outcomes.position == UNKNOWN).any():
        return
    fault = f"none of {listed(model.labels)}" if model.labels else "no number"
    if groups := model.label_groups:
        known = listed([*groups.good, *groups.adverse])
        fault = f"none of {known}. Name it in `ignore_labels` or `adverse`"
    raise InvalidInput(
        "invalid_outcome",
        f"Line {table.line(int(is_unknown.argmax()))} has an outcome for {shown(model.target)} "
        f"that is {fault}.",
    )


class LabelledTable:
    """Rows without an outcome, or that a batch would refuse, are left out and counted.

    `texts` are more columns that are wanted, by the option that names each.
    """

    def __init__(
        self,
        model: ModelDocument,
        data: Source,
        options: OutcomeOptions,
        texts: dict[str, str | None],
    ) -> None:
        self.model, training = model, model.training
        period = training.data.period if training.data else None
        self._period_name = period.column if period else None
        wanted = [options.outcome or model.target, training.settings.weight, self._period_name]
        wanted += texts.values()
        features = list(model.feature_by_name.values())
        self.table = table = read_applicant_table(data, options, features, [*filter(None, wanted)])
        self.names = {
            option: find_name(name, table.names, option) for option, name in texts.items() if name
        }
        # A rule may read a column that past applications lack, and the tree can do without it.
        inputs = [each for each in model.inputs if each.name in model.asked or self.has(each)]
        applicants, outcomes = convert_columns(table, inputs), read_outcomes(table, model, options)
        refuse_unknown_outcomes(table, model, outcomes)
        self.warnings = [*table.notes, *outcomes.warnings]
        rows = self._usable_rows(outcomes.position, applicants.errors)
        table.keep(rows)
        table.faults, records = {}, np.asarray(table.records)
        self.weights = self._weights()
        if self.weights is not None:  # rows of weight 0 have gone
            rows = rows[np.isin(records, np.asarray(table.records))]
        self._converted = {
            feature.name: (feature, column.take(rows))
            for feature, column in zip(inputs, applicants.columns, strict=True)
        }
        target: Targets = outcomes.position if outcomes.amounts is None else outcomes.amounts
        self.target, self.rows = target[rows], len(rows)
        self.has_misread = False  # see `columns`

    def _usable_rows(self, position: Ints, errors: dict[int, InvalidInput]) -> Ints:
        is_read = np.ones(len(position), bool)
        is_read[list(errors)] = False
        self.left_out = {
            "unreadable": len(errors),
            "blank": int(np.count_nonzero(is_read & (position == NO_OUTCOME))),
            "ignored": int(np.count_nonzero(is_read & (position == IGNORED))),
        }
        causes = {"blank": "had no outcome", "ignored": "had an ignored label"}
        notes = [f"{n:,} row(s) {causes[kind]}." for kind in causes if (n := self.left_out[kind])]
        if errors:
            row, error = min(errors.items())
            first = f"Line {self.table.line(row)}: {error.detail}"
            notes.append(f"{len(errors):,} row(s) could not be read. {first}")
        rows = np.flatnonzero(is_read & (position >= 0))
        if not len(rows):
            cause = " ".join(notes) or "The table has only a header."
            raise InvalidInput("no_rows", f"No row has a known {shown(self.model.target)}. {cause}")
        self.warnings += [f"Left out: {note}" for note in notes]
        return rows

    def _weights(self) -> Floats | None:
        name = self.model.training.settings.weight
        if name and (series := column_named(self.table, name)) is not None:
            return read_weights(self.table, series.name, self.warnings)
        if name:
            self.warnings.append(
                f"There is no weight column {shown(name)}, so each row counts once."
            )
        return None

    def has(self, feature: Feature) -> bool:
        return column_named(self.table, feature.name) is not None

    def columns(self, features: Sequence[Feature]) -> list[Column]:
        """Beyond the model's inputs, a cell that cannot be read counts as an unseen value."""
        new = [each for each in features if each.name not in self._converted]
        applicants = convert_columns(self.table, new)
        self.has_misread |= bool(applicants.errors)
        for feature, column in zip(new, applicants.columns, strict=True):
            self._converted[feature.name] = feature, column
        pairs = [(each, *self._converted[each.name]) for each in features]
        return [column.recoded(read_as, feature) for feature, read_as, column in pairs]

    @property
    def period(self) -> Period | None:
        series = column_named(self.table, self._period_name) if self._period_name else None
        return None if series is None else period_of(Cells(series))

    def named_column(self, option: str) -> pl.Series | None:
        return self.table.frame[self.names[option]] if option in self.names else None

    @cached_property
    def amounts(self) -> Floats | None:
        if (series := self.named_column("amount")) is None:
            return None
        cells = Cells(series)
        _, amounts = read_amounts(cells, Inference(self.table, cells.marks), "amount")
        if (is_negative := amounts < 0).any():
            raise InvalidInput(
                "invalid_amount",
                f"The `amount` column {shown(series.name)} is negative on line "
                f"{self.table.line(int(is_negative.argmax()))}. It is the size of each loan.",
                "amount",
            )
        return amounts
