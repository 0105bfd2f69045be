"""Commands that train, decide and export, on a running service."""

import csv
import io
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.table import Column, Table

import whytree
from whytree.answers import Check, ExportFormat, ModelSummary
from whytree.cli.terminal import (
    AsJson,
    DatasetId,
    ModelName,
    Names,
    Output,
    Url,
    name_values,
    printable,
    progress_bar,
    show,
    show_json,
    write,
)
from whytree.cli.texts import answer_lines, model_lines
from whytree.errors import InvalidInput


def train(
    target: Annotated[str, typer.Option(help="The column to predict.")],
    file: Annotated[
        Path | None, typer.Argument(help="Past applications: CSV, xlsx or Parquet.")
    ] = None,
    dataset: DatasetId = None,
    name: Annotated[str | None, typer.Option(help="What people will call the model.")] = None,
    adverse: Annotated[Names, typer.Option(help="A label that means decline. Repeat it.")] = None,
    ignore_label: Annotated[Names, typer.Option(help="Leave out rows with this label.")] = None,
    task: Literal["decision", "classification", "regression"] | None = None,
    method: Literal["auto", "cart", "scorecard"] | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    folds: int | None = None,
    test_file: Path | None = None,
    exclude: Annotated[Names, typer.Option(help="A column to leave out. Repeat it.")] = None,
    allow: Annotated[Names, typer.Option(help="A column to use despite a guard.")] = None,
    option: Annotated[
        Names, typer.Option(help="Any other field of POST /models, as NAME=VALUE.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Train a tree or a scorecard."""
    options: dict[str, Any] = {
        "adverse": adverse, "task": task, "method": method, "max_depth": max_depth,
        "max_leaves": max_leaves, "folds": folds, "exclude": exclude, "allow": allow,
        "ignore_labels": ignore_label, "dataset": dataset, "name": name,
    }  # fmt: skip
    with whytree.Client(url) as client, progress_bar() as on_progress:
        model = client.train(
            file,
            target,
            test_file=test_file,
            on_progress=on_progress,
            **options | name_values(option),
        )
        checks, rules = client.checks(model.id), [] if as_json else _policy_lines(client, model)
    _show_model(model, checks, rules, as_json)


def predict(
    model: ModelName,
    features: Annotated[Names, typer.Argument(help="NAME=VALUE. NAME= is a blank.")] = None,
    file: Annotated[
        Path | None, typer.Option(help="A table of applicants, in place of features.")
    ] = None,
    reference: str | None = None,
    record: Annotated[bool, typer.Option(help="--no-record asks for a what-if.")] = True,
    option: Annotated[
        Names, typer.Option(help="With --file: a field of POST /predict/batch, as NAME=VALUE.")
    ] = None,
    output: Output = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Decide on one applicant, or on a file of them. A decline is no error: it exits with 0."""
    if file is None:
        values = {name: value or None for name, value in name_values(features).items()}
        with whytree.Client(url) as client:
            answer = client.predict(model, values, reference=reference, record=record)
        return write(
            answer.model_dump_json(indent=2, exclude_unset=True) + "\n"
            if as_json
            else printable("\n".join([*answer_lines(answer), ""])),
            output,
        )
    if features or reference:
        raise typer.BadParameter("with --file, the features and `reference` are its columns")
    with whytree.Client(url) as client, progress_bar() as on_progress:
        options: dict[str, Any] = {"record": record, **name_values(option)}
        text = client.predict_batch(model, file, on_progress=on_progress, **options)
    write(
        json.dumps(list(csv.DictReader(io.StringIO(text))), indent=2) + "\n" if as_json else text,
        output,
    )
    if failed := sum(bool(row[-1]) for row in csv.reader(io.StringIO(text))) - 1:
        raise InvalidInput("invalid_rows", f"{failed:,} row(s) got an `error` and no answer.")


def models(
    model: Annotated[str | None, typer.Argument(help="Show this one.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the models, or show one."""
    with whytree.Client(url) as client:
        if model:
            summary = client.model(model)
            return _show_model(summary, client.checks(model), summary.rules, as_json)
        listed = list(client.models())
    if as_json:
        return show_json([each.model_dump(mode="json") for each in listed])
    table = Table(
        Column("id", min_width=24),
        "name",
        "task",
        "target",
        "rows",
        "leaves",
        "made",
        "aliases",
        box=None,
    )
    for each in listed:
        state = ", ".join(each.aliases) or ("(retired)" if each.retired_at else "")
        table.add_row(
            each.id,
            printable(each.name or ""),
            each.task,
            printable(each.target),
            f"{each.rows:,}",
            str(each.leaves),
            f"{each.created_at:%Y-%m-%d}",
            state,
        )
    Console(markup=False, emoji=False, highlight=False).print(table)


def export(
    model: ModelName,
    format: ExportFormat = "json",
    output: Output = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Write a model in another format."""
    if as_json and format != "json":
        raise typer.BadParameter("--json and --format disagree")
    with whytree.Client(url) as client:
        write(client.export(model, format), output)


def _show_model(model: ModelSummary, checks: list[Check], rules: list[str], as_json: bool) -> None:
    if as_json:
        show_json(
            model.model_dump(mode="json") | {"checks": [each.model_dump() for each in checks]}
        )
    else:
        show(model_lines(model, checks, rules))


def _policy_lines(client: whytree.Client, model: ModelSummary) -> list[str]:
    """Or the rule of each leaf, for a model that has no policy view."""
    try:
        return client.export(model.id, "policy").splitlines()
    except InvalidInput:
        return model.rules
