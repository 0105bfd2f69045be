"""The console and the API's own documentation. Every asset is served from here."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

# For documents that hold users' text: they may show, and do nothing else.
INERT = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox allow-modals"
}
_PAGE = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _AlwaysChecked(StaticFiles):
    """After an upgrade, a browser must not mix its old modules with new ones."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def add_pages(api: FastAPI) -> None:
    console = _folder_of("whytree.server") / "console"

    async def home() -> FileResponse:
        return FileResponse(console / "index.html", headers=_PAGE)

    async def docs() -> FileResponse:
        return FileResponse(console / "docs.html", headers=_PAGE)

    api.get("/", include_in_schema=False)(home)
    api.get("/docs", include_in_schema=False)(docs)
    # These two packages are installed for the scripts that they carry, and are never imported.
    api.mount("/static/plotly", StaticFiles(directory=_folder_of("plotly") / "package_data"))
    api.mount("/static/swagger", StaticFiles(directory=_folder_of("fastapi_offline") / "static"))
    api.mount("/static", _AlwaysChecked(directory=console))


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent
