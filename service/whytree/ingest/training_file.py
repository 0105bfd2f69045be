"""Training and test files, as the learner needs them."""

import numpy as np

from whytree.errors import InvalidInput
from whytree.ingest.applicant_file import convert_columns
from whytree.ingest.dates import times
from whytree.ingest.names import find_name, shown
from whytree.ingest.options import ReadingOptions
from whytree.ingest.results import LabelledRows, TrainingData
from whytree.ingest.survey import Survey, drop_unlabelled, read_weights
from whytree.ingest.table import read_table
from whytree.tree.features import Feature
from whytree.tree.spelling import text_key
from whytree.tree.training import Exclusion


def read_training_file(data: bytes, options: ReadingOptions) -> TrainingData:
    survey = Survey(data, options)
    target = survey.read_target()
    assert target is not None
    findings = sorted(survey.findings(target), key=lambda finding: text_key(finding.name))
    for finding in findings:
        if finding.fault:
            raise finding.fault
    used = [finding for finding in findings if finding.used]
    objections = [
        (f.used, Exclusion(name=f.name, why=f.objection)) for f in findings if f.objection
    ]
    if not used:
        reasons = " ".join(f"{shown(each.name)}: {each.why}" for _, each in objections[:8])
        raise InvalidInput(
            "no_features",
            f"No column is left to learn from. {reasons} Name a column in `allow` to use it anyway."
            if reasons
            else "The file has no column but the target. If it has more, set `separator`.",
        )
    split_by = survey.split_by_name
    warnings = [*survey.warnings, *(warning for finding in used for warning in finding.warnings)]
    columns = [finding.column for finding in used if finding.column is not None]
    return TrainingData(
        task=target.task,
        target=target.feature,
        labels=target.labels,
        features=[finding.feature for finding in used if finding.feature],
        rows=LabelledRows(columns, target.values, survey.weights, warnings),
        weight_name=survey.weight_name,
        split_by_name=split_by,
        times=times(survey.cells[split_by], survey.table, options.date_format)
        if split_by
        else None,
        column_names=tuple(sorted(survey.names, key=text_key)),
        column_options=survey.column_options,
        excluded=tuple(each for is_used, each in objections if not is_used),
        allowed=tuple(each for is_used, each in objections if is_used),
    )


def read_test_file(
    data: bytes, options: ReadingOptions, training: TrainingData, features: list[Feature]
) -> LabelledRows:
    """Read with the training file's conversions. One column comes for each of `features`."""
    wanted = [*features, training.target]
    as_text = [f.name for f in wanted if f.type == "category"] + [
        training.target.name,
        training.weight_name or "",
    ]
    try:
        # `header_line` describes the training file; this one is found by its names.
        file_options = options.model_copy(update={"header_line": None})
        table = read_table(data, file_options, [feature.name for feature in wanted], as_text)
        names = table.layout.names
        warnings = drop_unlabelled(table, find_name(training.target.name, names, "target"))
        weight = training.weight_name and find_name(training.weight_name, names, "weight")
        weights = read_weights(table, weight, warnings)
        applicants = convert_columns(table, wanted)
        *columns, target = applicants.columns
        if applicants.errors:
            row, error = min(applicants.errors.items())
            raise InvalidInput(error.code, f"Line {table.line(row)}: {error.detail}")
        if (
            target.levels is not None
            and (unknown := target.levels < (1 if training.labels else -1)).any()
        ):
            raise InvalidInput(
                "unknown_label",
                f"Line {table.line(int(unknown.argmax()))} has a target that the training file "
                "lacks.",
            )
    except InvalidInput as error:
        raise InvalidInput(error.code, f"In `test_file`: {error.detail}") from None
    values = target.amounts if target.amounts is not None else np.asarray(target.levels) - 1
    return LabelledRows(columns, values, weights, [f"In `test_file`: {each}" for each in warnings])
