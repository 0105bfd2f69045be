"""The application, put together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from whytree.errors import WhytreeError
from whytree.server.api import pages, problems
from whytree.server.api.gate import Gate
from whytree.server.api.openapi import describe
from whytree.server.api.routes import (
    aliases,
    datasets,
    decisions,
    jobs,
    models,
    monitoring,
    operations,
    scoring,
    workbench,
)
from whytree.server.settings import Settings


def create_api() -> FastAPI:
    api = FastAPI(
        title="Whytree",
        version=version("whytree"),
        summary="Small decision trees for lending: a decision, its exact path and its reasons.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    building = (datasets, models, workbench)
    for subject in (*building, scoring, decisions, aliases, jobs, monitoring, operations):
        api.include_router(subject.router)
    api.include_router(operations.public)
    pages.add_pages(api)
    for kind in (WhytreeError, RequestValidationError, HTTPException, Exception):
        api.add_exception_handler(kind, problems.handle)
    generate = api.openapi
    api.openapi = lambda: api.openapi_schema or describe(generate())  # type: ignore[method-assign]
    return api


def create_app(settings: Settings | None = None) -> Gate:
    return Gate(create_api(), settings or Settings())
