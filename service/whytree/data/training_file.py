"""Training and test files, as the learner needs them."""

import numpy as np

from whytree.answers import LeftOut, Period
from whytree.data.applicant_file import convert_columns
from whytree.data.columns.cells import Cells
from whytree.data.columns.dates import period_of, times
from whytree.data.files import Source, read_table
from whytree.data.guards.naming import Name
from whytree.data.names import find_name, shown
from whytree.data.options import ReadingOptions
from whytree.data.profiling import ColumnProfile, TableProfile, read_weights
from whytree.data.results import LabelledRows, TrainingData
from whytree.data.table import Wanted
from whytree.data.target import drop_unlabelled, label_positions
from whytree.errors import InvalidInput
from whytree.model.features import Feature
from whytree.model.spelling import text_key
from whytree.model.types import Targets


def read_training_file(data: Source, options: ReadingOptions) -> TrainingData:
    profile = TableProfile(data, options)
    target = profile.read_target()
    assert target is not None
    profiled = sorted(profile.columns(target), key=lambda found: text_key(found.name))
    for found in profiled:
        if found.fault:
            raise found.fault
    used = [found for found in profiled if found.used]
    objections = [(f.used, LeftOut(name=f.name, why=f.objection)) for f in profiled if f.objection]
    if not used:
        reasons = " ".join(f"{shown(each.name)}: {each.why}" for _, each in objections[:8])
        raise InvalidInput(
            "no_features",
            f"No column is left to learn from. {reasons} Name a column in `allow` to use it anyway."
            if reasons
            else "The file has no column but the target. If it has more, set `separator`.",
        )
    split_by = profile.split_by_name
    warnings = [*profile.warnings, *(warning for found in used for warning in found.warnings)]
    columns = [found.column for found in used if found.column is not None]
    return TrainingData(
        task=target.task,
        target=target.feature,
        labels=target.labels,
        label_groups=target.groups,
        features=[found.feature for found in used if found.feature],
        rows=LabelledRows(columns, target.values, profile.weights, warnings),
        weight_name=profile.weight_name,
        split_by_name=split_by,
        times=times(profile.cells[split_by], profile.table, options.date_format)
        if split_by
        else None,
        period=_period(profile, profiled),
        column_names=tuple(sorted(profile.names, key=text_key)),
        column_options=profile.column_options,
        excluded=tuple(each for is_used, each in objections if not is_used),
        allowed=tuple(each for is_used, each in objections if is_used),
    )


def _period(profile: TableProfile, profiled: list[ColumnProfile]) -> Period | None:
    """By `split_by`, or by the only column of dates, or by the only one named for the loan."""
    if profile.split_by_name:
        return period_of(profile.cells[profile.split_by_name], profile.options.date_format)
    dates = [found.dates for found in profiled if found.dates]
    if len(dates) > 1:
        dates = [each for each in dates if Name(each.name).has("event")]
    return period_of(dates[0]) if len(dates) == 1 else None


def read_test_file(
    data: Source, options: ReadingOptions, training: TrainingData, features: list[Feature]
) -> LabelledRows:
    """Read with the training file's conversions. One column comes for each of `features`."""
    target = training.target
    wanted = [*features, target]
    as_text = [f.name for f in wanted if f.type == "category"]
    as_text += [target.name, training.weight_name or ""]
    # A line or a sheet describes the training file alone. This one is found by its names.
    own = {"header_line": None if options.header_line else options.header_line, "sheet": None}
    try:
        names = [feature.name for feature in wanted]
        table = read_table(data, options.model_copy(update=own), Wanted(names, as_text))
        target_name = find_name(target.name, table.names, "target")
        warnings = table.notes + drop_unlabelled(table, target_name, options.ignore_labels)[0]
        weight = training.weight_name and find_name(training.weight_name, table.names, "weight")
        weights = read_weights(table, weight, warnings)
        applicants = convert_columns(table, features if training.labels else wanted)
        if applicants.errors:
            row, error = min(applicants.errors.items())
            raise InvalidInput(error.code, f"Line {table.line(row)}: {error.detail}")
        values: Targets
        if training.labels:
            cells = Cells(table.frame[target_name])
            values = label_positions(cells, training.labels, training.label_groups)
            is_unknown = values < 0
        else:
            values = np.asarray(applicants.columns.pop().amounts)
            is_unknown = np.isnan(values)
        if is_unknown.any():
            raise InvalidInput(
                "unknown_label",
                f"Line {table.line(int(is_unknown.argmax()))} has a target that the training file "
                "lacks. Name it in `ignore_labels` or `adverse`.",
            )
    except InvalidInput as error:
        raise InvalidInput(error.code, f"In `test_file`: {error.detail}") from None
    warnings = [f"In `test_file`: {each}" for each in warnings]
    return LabelledRows(applicants.columns, values, weights, warnings)
