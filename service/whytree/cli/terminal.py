"""What every command shares: its usual options, and writing to a terminal or a file."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from whytree.answers import Job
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
ModelName = Annotated[str, typer.Argument(help="A model's id or an alias.")]
DatasetId = Annotated[str | None, typer.Option(help="A stored dataset's id, in place of a file.")]


def complain(error: WhytreeError) -> None:
    text = (
        json.dumps(error.problem()) if "--json" in sys.argv else f"Error: {printable(error.detail)}"
    )
    print(text, file=sys.stderr)


def name_values(texts: Names) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    if not all(sign for _, sign, _ in pairs) or len({name for name, _, _ in pairs}) < len(pairs):
        raise typer.BadParameter("give each name once, as NAME=VALUE")
    return {name: value for name, _, value in pairs}


@contextmanager
def progress_bar() -> Iterator[Callable[[Job], None]]:
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("uploading", total=1)
        yield lambda job: bar.update(task, description=job.stage, completed=job.progress)


def printable(text: str) -> str:
    """Names come from users' files, and must not reach a terminal as its commands."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def write(text: str, output: Path | None) -> None:
    if output is None:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        return
    try:
        output.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InvalidInput(
            "unwritable_file", f"{output} cannot be written: {error.strerror}."
        ) from None


def show(lines: list[str]) -> None:
    print(printable("\n".join(lines)))


def show_json(answer: object) -> None:
    print(json.dumps(answer, indent=2))
