"""Commands that work on a store directly. Server code is imported only when one of them runs."""

import os
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whytree.errors import InvalidInput

if TYPE_CHECKING:
    from whytree.server.settings import Settings

keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
StoreFolder = Annotated[
    Path | None, typer.Option("--store", help="The data folder.", show_default="model_store")
]
DatabaseUrl = Annotated[str | None, typer.Option(help="A PostgreSQL URL, in place of the folder.")]


def _settings(**flags: object) -> Settings:
    """Flags go through the environment, which worker processes inherit."""
    from pydantic import ValidationError

    from whytree.server.settings import Settings

    os.environ.update(
        {
            f"WHYTREE_{name.upper()}": str(value)
            for name, value in flags.items()
            if value is not None
        }
    )
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(
            "invalid_setting", f"WHYTREE_{str(first['loc'][0]).upper()}: {first['msg']}."
        ) from None


def serve(
    host: Annotated[
        str | None, typer.Option(help="Any but loopback needs a key.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    store: StoreFolder = None,
    workers: Annotated[
        int | None, typer.Option(help="Serving processes.", show_default="1")
    ] = None,
    database_url: DatabaseUrl = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler to run jobs on.")] = None,
) -> None:
    """Run the service. Each flag is also a WHYTREE_* setting."""
    settings = _settings(
        host=host,
        port=port,
        store=store,
        workers=workers,
        database_url=database_url,
        scheduler=scheduler,
    )
    with (
        tempfile.TemporaryDirectory(prefix="whytree-metrics-")
        if settings.workers > 1
        else nullcontext() as shared
    ):
        if shared:  # before the metrics library is imported
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        from whytree.server.api.server import run

        run(settings)


@keys.command("create")
def create_key(
    name: Annotated[str, typer.Argument(help="Records and histories show it.")],
    role: Annotated[
        list[str], typer.Option(help="decide, review, train, release or audit. Repeat it.")
    ],
    store: StoreFolder = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print a new key, once. From the first key on, every call needs one."""
    from whytree.server.services import administration

    print(
        administration.create_key(
            _settings(store=store, database_url=database_url).location, name, role
        )
    )


@keys.command("list")
def list_keys(store: StoreFolder = None, database_url: DatabaseUrl = None) -> None:
    """Names and roles. The keys themselves are not stored."""
    from whytree.server.services import administration

    for key in administration.list_keys(_settings(store=store, database_url=database_url).location):
        state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else "live"
        print(key.name, ",".join(key.roles), f"made {key.created_at:%Y-%m-%d}", state, sep="\t")


@keys.command("revoke")
def revoke_key(name: str, store: StoreFolder = None, database_url: DatabaseUrl = None) -> None:
    """When it returns, no server accepts the key."""
    from whytree.server.services import administration

    administration.revoke_key(_settings(store=store, database_url=database_url).location, name)


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder. It becomes a store of its own.")],
    store: StoreFolder = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Copy the store as it is at one moment, while the service runs."""
    from whytree.server.services import administration

    location = _settings(store=store, database_url=database_url).location
    _show_copied(administration.back_up(location, str(folder)))


def restore(
    folder: Annotated[Path, typer.Argument(help="A backup, or any store's folder.")],
    store: StoreFolder = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Copy a folder into an empty store. With --database-url, this moves it to PostgreSQL."""
    from whytree.server.services import administration

    location = _settings(store=store, database_url=database_url).location
    _show_copied(administration.restore(str(folder), location))


def _show_copied(rows: dict[str, int]) -> None:
    print(f"Copied {rows['models']:,} model(s) and {rows['decisions']:,} decision(s).")
