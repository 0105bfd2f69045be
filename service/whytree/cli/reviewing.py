"""Commands for the way to a release, on a running service."""

from pathlib import Path
from typing import Annotated, Any

import typer

import whytree
from whytree.cli.terminal import (
    AsJson,
    DatasetId,
    ModelName,
    Names,
    Output,
    Url,
    name_values,
    show,
    show_json,
    write,
)
from whytree.cli.texts import check_lines, comparison_lines, evaluation_lines

File = Annotated[Path | None, typer.Argument(help="A table: CSV, xlsx or Parquet.")]
By = Annotated[str | None, typer.Option(help="A column. Each of its groups gets the figures.")]
Amount = Annotated[str | None, typer.Option(help="A column with the size of each loan.")]
Option = Annotated[Names, typer.Option(help="Any other field of the call, as NAME=VALUE.")]
Moment = Annotated[
    str | None, typer.Option(help="Compare on recorded decisions, such as 2026-03-01.")
]


def evaluate(
    model: ModelName,
    file: File = None,
    dataset: DatasetId = None,
    by: By = None,
    amount: Amount = None,
    option: Option = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Try a model on a table with known outcomes, exactly as it decides."""
    options: dict[str, Any] = {"dataset": dataset, "by": by, "amount": amount}
    with whytree.Client(url, timeout=None) as client:
        evaluation = client.evaluate(model, file, **options | name_values(option))
    return show_json(evaluation) if as_json else show(evaluation_lines(evaluation))


def checks(model: ModelName, url: Url = None, as_json: AsJson = False) -> None:
    """List what a person should look at before a release."""
    with whytree.Client(url) as client:
        found = client.checks(model)
    if as_json:
        return show_json([check.model_dump() for check in found])
    show(check_lines(found) or ["Nothing was found, which proves nothing."])


def document(
    model: ModelName,
    dataset: Annotated[str | None, typer.Option(help="A stored dataset for its figures.")] = None,
    by: By = None,
    amount: Amount = None,
    purpose: Annotated[str | None, typer.Option(help="What the model is for.")] = None,
    option: Option = None,
    output: Output = None,
    url: Url = None,
) -> None:
    """Write one printable HTML page about a model, for a committee."""
    options: dict[str, Any] = {"by": by, "amount": amount, "purpose": purpose}
    with whytree.Client(url, timeout=None) as client:
        write(client.document(model, dataset, **options | name_values(option)), output)


def compare(
    model: ModelName,
    other: Annotated[str, typer.Argument(help="The model that would take its place.")],
    file: File = None,
    dataset: DatasetId = None,
    since: Moment = None,
    until: Moment = None,
    option: Option = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Show who would get another decision: in a table, or else among the recorded decisions."""
    options: dict[str, Any] = {"dataset": dataset, "since": since, "until": until}
    options["recorded"] = file is None and dataset is None
    with whytree.Client(url, timeout=None) as client:
        comparison = client.compare(model, other, file, **options | name_values(option))
    return show_json(comparison) if as_json else show(comparison_lines(comparison))


def release(
    alias: Annotated[str, typer.Argument(help="Such as production.")],
    model: ModelName,
    why: Annotated[str | None, typer.Option(help="For the alias's history.")] = None,
    from_number: Annotated[int | None, typer.Option(help="The last move that you saw.")] = None,
    force: Annotated[bool, typer.Option(help="Even if it does not fit the live model.")] = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Put a model behind an alias."""
    with whytree.Client(url) as client:
        move = client.release(alias, model, why, from_number=from_number, force=force)
        errors = [check for check in client.checks(alias) if check.severity == "error"]
    if as_json:
        return show_json(move.model_dump(mode="json"))
    before = f", in place of {move.previous}" if move.previous else ""
    lines = [f"Warning: {check.message}" for check in errors]
    show([*lines, f"Since move {move.number}, {move.alias} is model {move.model}{before}."])
