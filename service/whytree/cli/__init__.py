"""The `whytree` command."""

import sys

import typer

from whytree.cli import operating, reviewing, using
from whytree.cli.terminal import complain
from whytree.errors import Forbidden, Unauthorized, WhytreeError

app = typer.Typer(
    help="Small decision trees for lending: a decision, its exact path and its reasons.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so applicant data
)
for command in (
    operating.serve,
    using.train,
    using.predict,
    using.models,
    using.export,
    reviewing.evaluate,
    reviewing.checks,
    reviewing.document,
    reviewing.compare,
    reviewing.release,
    operating.backup,
    operating.restore,
):
    app.command()(command)
app.add_typer(operating.keys, name="keys")


def main() -> None:
    try:
        app()
    except WhytreeError as error:
        complain(error)
        denied = isinstance(error, Unauthorized | Forbidden)
        sys.exit(4 if denied else 3 if error.status == 429 or error.status >= 500 else 1)
