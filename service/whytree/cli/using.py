"""Commands that call a running service."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

import whytree
from whytree.answers import Answer, Check, Job, ModelSummary
from whytree.errors import InvalidInput, WhytreeError

Url = Annotated[
    str | None,
    typer.Option(
        help="Or WHYTREE_URL. The key is read from WHYTREE_KEY.",
        show_default="http://127.0.0.1:8000",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="A file, in place of standard output."),
]
Names = list[str] | None


def train(
    file: Annotated[Path, typer.Argument(help="Past applications: CSV, xlsx or Parquet.")],
    target: Annotated[str, typer.Option(help="The column to predict.")],
    adverse: Annotated[Names, typer.Option(help="A label that means decline. Repeat it.")] = None,
    ignore_label: Annotated[Names, typer.Option(help="Leave out rows with this label.")] = None,
    task: Literal["decision", "classification", "regression"] | None = None,
    method: Literal["auto", "cart"] | None = None,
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
    """Train a tree."""
    options: dict[str, Any] = {
        "adverse": adverse, "task": task, "method": method, "max_depth": max_depth,
        "max_leaves": max_leaves, "folds": folds, "exclude": exclude, "allow": allow,
        "ignore_labels": ignore_label,
    }  # fmt: skip
    with whytree.Client(url) as client, _progress_bar() as on_progress:
        model = client.train(
            file, target, test_file=test_file, on_progress=on_progress, **options | _pairs(option)
        )
        checks = client.checks(model.id)
    _show_model(model, checks, as_json)


def predict(
    model: Annotated[str, typer.Argument(help="A model's id or an alias.")],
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
        values = {name: value or None for name, value in _pairs(features).items()}
        with whytree.Client(url) as client:
            answer = client.predict(model, values, reference=reference, record=record)
        return _write(
            answer.model_dump_json(indent=2, exclude_unset=True) + "\n"
            if as_json
            else _answer_text(answer),
            output,
        )
    if features or reference:
        raise typer.BadParameter("with --file, the features and `reference` are its columns")
    with whytree.Client(url) as client, _progress_bar() as on_progress:
        options: dict[str, Any] = {"record": record, **_pairs(option)}
        text = client.predict_batch(model, file, on_progress=on_progress, **options)
    _write(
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
            return _show_model(client.model(model), client.checks(model), as_json)
        listed = list(client.models())
    if as_json:
        return print(json.dumps([each.model_dump(mode="json") for each in listed], indent=2))
    table = Table(
        Column("id", min_width=24), "task", "target", "rows", "leaves", "made", "aliases", box=None
    )
    for each in listed:
        state = ", ".join(each.aliases) or ("(retired)" if each.retired_at else "")
        table.add_row(
            each.id,
            each.task,
            _printable(each.target),
            f"{each.rows:,}",
            str(each.leaves),
            f"{each.created_at:%Y-%m-%d}",
            state,
        )
    Console(markup=False, emoji=False, highlight=False).print(table)


def export(
    model: Annotated[str, typer.Argument(help="A model's id or an alias.")],
    format: Literal["json", "text", "svg", "sql", "pmml"] = "json",
    output: Output = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Write a model in another format."""
    if as_json and format != "json":
        raise typer.BadParameter("--json and --format disagree")
    with whytree.Client(url) as client:
        _write(client.export(model, format), output)


def complain(error: WhytreeError) -> None:
    text = (
        json.dumps(error.problem())
        if "--json" in sys.argv
        else f"Error: {_printable(error.detail)}"
    )
    print(text, file=sys.stderr)


def _pairs(texts: Names) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    if not all(sign for _, sign, _ in pairs) or len({name for name, _, _ in pairs}) < len(pairs):
        raise typer.BadParameter("give each name once, as NAME=VALUE")
    return {name: value for name, _, value in pairs}


@contextmanager
def _progress_bar() -> Iterator[Callable[[Job], None]]:
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("uploading", total=1)
        yield lambda job: bar.update(task, description=job.stage, completed=job.progress)


def _show_model(model: ModelSummary, checks: list[Check], as_json: bool) -> None:
    if as_json:
        listed = {"checks": [check.model_dump() for check in checks]}
        return print(json.dumps(model.model_dump(mode="json") | listed, indent=2))
    lines = [
        f"Model {model.id}",
        f"{model.task} on {model.target}: {model.rows:,} rows, {model.leaves} leaves",
    ]
    if model.cutoff is not None:
        lines.append(f"Declines from a risk of {model.cutoff}, where {model.adverse!r} is adverse")
    lines += ["", *model.rules, ""]
    for label, metrics in model.metrics:
        if metrics:
            figures = [
                f"{name} {value:.4g}"
                for name in ("accuracy", "auc", "mse", "r2")
                if (value := metrics.get(name)) is not None
            ]
            lines.append(f"{label}: {', '.join(figures)}")
    lines += [f"Left out {each.name}: {each.why}" for each in model.excluded]
    lines += [f"Warning: {warning}" for warning in model.warnings]
    print(_printable("\n".join(lines + _check_lines(checks))))


def _check_lines(checks: list[Check]) -> list[str]:
    """Checks that share a remedy stand together above it."""
    groups: dict[tuple[str, str], list[str]] = {}
    for check in checks:
        groups.setdefault((check.severity, check.remedy), []).append(check.message)
    lines = ["", "Check before a release:"] if checks else []
    for (severity, remedy), messages in groups.items():
        lines += ["", *(f"[{severity}] {message}" for message in messages), f"  -> {remedy}"]
    return lines


def _answer_text(answer: Answer) -> str:
    lines = [
        str(answer.decision or answer.prediction)
        + ("" if answer.risk is None else f" (risk {answer.risk:.3f})")
    ]
    lines.append(f"Path: {answer.reason}")
    lines += [f"Reason: {reason.text}" for reason in answer.principal_reasons]
    for offer in answer.recourse:
        changes = (f"{offer.labels.get(name, name)}={to}" for name, to in offer.changes.items())
        lines.append(f"Approved with: {', '.join(changes)}")
    lines += [f"Warning: {warning}" for warning in answer.warnings]
    return _printable("\n".join([*lines, f"Record: {answer.id or 'none'}", ""]))


def _printable(text: str) -> str:
    """Names come from users' files, and must not reach a terminal as its commands."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def _write(text: str, output: Path | None) -> None:
    if output is None:
        sys.stdout.write(_printable(text) if sys.stdout.isatty() else text)
        return
    try:
        output.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InvalidInput(
            "unwritable_file", f"{output} cannot be written: {error.strerror}."
        ) from None
