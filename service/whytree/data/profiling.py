"""A training file, read and judged column by column."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from whytree.data.columns.categories import TooManyCategories
from whytree.data.columns.cells import Cells
from whytree.data.columns.dates import looks_like_dates
from whytree.data.columns.inference import Inference, blank_words_in, typing_note
from whytree.data.files import Source, read_table
from whytree.data.guards import leakage, objections
from whytree.data.guards.naming import Name
from whytree.data.names import find_name, shown
from whytree.data.options import ColumnOptions, ReadingOptions
from whytree.data.table import Table, Wanted
from whytree.data.target import Target, drop_unlabelled, read_amounts, read_target
from whytree.errors import InvalidInput
from whytree.model.features import Column, Feature
from whytree.model.types import Floats
from whytree.parallel import map_threads


@dataclass
class ColumnProfile:
    """One column that is on offer to the tree."""

    name: str
    feature: Feature | None = None
    column: Column | None = None
    objection: str | None = None
    allowed: bool = False
    fault: InvalidInput | None = None  # it cannot be read, and no guard leaves it out
    warnings: list[str] = field(default_factory=list)
    dates: Cells | None = None  # if it holds dates

    @property
    def used(self) -> bool:
        return self.feature is not None and (self.objection is None or self.allowed)


class TableProfile:
    """Options are matched to the header, and rows without a target or weight are left out."""

    def __init__(self, data: Source, options: ReadingOptions) -> None:
        self.options = options
        named = [name for name in (options.target, options.weight, options.split_by) if name]
        as_text = [name for name, column in options.columns.items() if column.declares_category]
        self.table = read_table(
            data, options, Wanted(named, [*named, *as_text], is_code=objections.named_as_code)
        )
        self.names = names = self.table.names
        self.target_name, self.weight_name, self.split_by_name = (
            None if name is None else find_name(name, names, option)
            for option, name in (
                ("target", options.target),
                ("weight", options.weight),
                ("split_by", options.split_by),
            )
        )
        self.exclude = {find_name(name, names, "exclude") for name in options.exclude}
        self.allow = {find_name(name, names, "allow") for name in options.allow}
        self.column_options = {
            find_name(name, names, "columns"): each for name, each in options.columns.items()
        }
        self._check_roles()
        dropped, self._absent_ignored = drop_unlabelled(
            self.table, self.target_name, options.ignore_labels
        )
        self.warnings = [*self.table.notes, *dropped]
        self.weights = read_weights(self.table, self.weight_name, self.warnings)
        frame = self.table.frame
        self._size = size = frame.height * frame.width
        self.cells = dict(zip(names, map_threads(Cells, frame.get_columns(), size), strict=True))
        self.table.frame = pl.DataFrame()
        offered = [self.cells[name] for name in names if name not in self.exclude]
        marks = map_threads(lambda cells: cells.marks, offered, size)
        blank_words = frozenset[str]().union(*map_threads(blank_words_in, offered, size))
        self.inference = Inference(self.table, set().union(*marks), blank_words)

    def _check_roles(self) -> None:
        roles = {
            "target": {self.target_name},
            "weight": {self.weight_name},
            "split_by": {self.split_by_name},
        }
        roles |= {"exclude": set(self.exclude), "allow": set(self.allow)}
        for name in self.names:
            given = [option for option, names in roles.items() if name in names]
            if len(given) > 1:
                raise InvalidInput(
                    "conflicting_options",
                    f"Column {shown(name)} is named by both `{given[0]}` and `{given[1]}`. Drop "
                    "one.",
                )

    def read_target(self) -> Target | None:
        if self.target_name is None:
            return None
        cells = self.cells[self.target_name]
        target = read_target(cells, self.inference, self.options, self._absent_ignored)
        self.warnings += target.warnings
        return target

    def columns(self, target: Target | None) -> list[ColumnProfile]:
        """Every column but the target, in the file's order."""
        roles = dict.fromkeys(self.exclude, "It is listed in `exclude`.")
        for name, role in ((self.weight_name, "weight"), (self.split_by_name, "split_by")):
            if name is not None:
                roles[name] = f"It is the `{role}` column."
        offered = [name for name in self.names if name != self.target_name]
        alone = len(offered) - len(roles) == 1

        def examine(name: str) -> ColumnProfile:
            if name in roles:
                return ColumnProfile(name, objection=roles[name])
            # Dropping the cells as they are converted keeps peak memory down.
            found = self._examine(cells := self.cells.pop(name), target, alone)
            found.dates = cells if found.objection == objections.DATE else None
            return found

        return map_threads(examine, offered, self._size)

    def _examine(self, cells: Cells, target: Target | None, alone: bool) -> ColumnProfile:
        name = cells.name
        found = ColumnProfile(name, allowed=name in self.allow)
        options = self.column_options.get(name, ColumnOptions())
        is_decision = (target.task if target else self.options.task or "decision") == "decision"
        unnamed = name in self.table.unnamed
        if unnamed and cells.is_text and 0 < cells.counts @ cells.are_filled < 0.2 * cells.rows:
            found.objection = objections.SIDE_NOTES
        elif looks_like_dates(cells):
            found.objection = objections.DATE
        if options.type is None and (found.objection or objections.named_as_code(name)):
            options = options.model_copy(update={"type": "category"})
        try:
            found.feature, found.column = self.inference.typed(cells, options)
        except InvalidInput as fault:
            if isinstance(fault, TooManyCategories) and name not in self.column_options:
                found.objection = found.objection or objections.too_many_objection(name)
            found.fault = fault
        feature, column = found.feature, found.column
        found.objection = objections.protected_objection(name, feature) or found.objection
        hindsight = objections.hindsight_objection(name)
        if feature is None or column is None:
            found.objection = found.objection or hindsight
            if found.objection and not found.allowed:
                found.fault = None
            return found
        found.objection = found.objection or objections.objection(feature, column, unnamed, alone)
        if found.used and target:
            strength = leakage.strength(column, target.values, len(target.labels))
            if strength >= leakage.LEAK:
                found.objection = found.objection or objections.LEAK
            elif leakage.is_filled_for_one_label(feature, column, target.values, target.labels):
                found.objection = found.objection or objections.ONE_LABEL
            elif strength >= leakage.STRONG:
                found.warnings.append(
                    f"Column {shown(name)} alone predicts the target very well. Check that it is "
                    "known before the decision."
                )
        found.objection = found.objection or hindsight
        if is_decision and Name(name).is_postcode:
            found.warnings.append(
                f"Column {shown(name)} looks like a postcode, which can be a proxy for race or "
                "national origin. Consider leaving it out with `exclude`."
            )
        if note := typing_note(cells, feature, options):
            found.warnings.append(note)
        return found


def read_weights(table: Table, name: str | None, warnings: list[str]) -> Floats | None:
    """Rows of weight 0 are left out, as if they were not in the file."""
    if name is None:
        return None
    cells = Cells(table.frame[name])
    _, weights = read_amounts(cells, Inference(table, cells.marks), "weight")
    if (bad := (weights != 0) & ~((weights >= 1e-9) & (weights <= 1e15))).any():
        row = int(bad.argmax())
        raise InvalidInput(
            "invalid_weight",
            f"The `weight` column {shown(name)} has {shown(cells.text(row))} on line "
            f"{table.line(row)}. A weight cannot be negative: it is 0, or from 1e-9 to 1e15.",
        )
    if not weights.any():
        raise InvalidInput(
            "invalid_weight", f"The `weight` column {shown(name)} is 0 in every row."
        )
    if not weights.all():
        warnings.append(f"{np.count_nonzero(weights == 0):,} row(s) of weight 0 were left out.")
        table.keep(np.flatnonzero(weights))
    return weights[weights > 0]
