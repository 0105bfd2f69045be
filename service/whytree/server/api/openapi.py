"""Completes FastAPI's description of the API. Run it to write the files in `openapi/`."""

import json
import sys
from pathlib import Path
from typing import Any

from whytree.answers import Problem
from whytree.model.json_form import model_schema
from whytree.server.api.problems import MEDIA_TYPE

_ERRORS = {
    "4XX": "The request was refused; `code` says why.",
    "503": "The store or a worker failed, and nothing was decided.",
}


def describe(document: dict[str, Any]) -> dict[str, Any]:
    """Changes the document in place: one error shape, keys, and the schemas of forms."""
    components = document["components"]
    schemas = components["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        del schemas[name]
    schemas["Problem"] = Problem.model_json_schema()
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                status: {"description": text, "content": problem}
                for status, text in _ERRORS.items()
            }
            if "x-roles" in operation:
                operation["security"] = [{"key": []}, {}]  # a service without keys needs none
            for content in operation.get("requestBody", {}).get("content", {}).values():
                content["schema"] = schema = dict(content["schema"])
                for name, part in schema.pop("$defs", {}).items():
                    schemas.setdefault(name, part)
    components["schemas"] = dict(sorted(schemas.items()))
    return document


def published_files() -> dict[str, str]:
    from whytree.server.api.app import create_api

    documents = {"openapi.json": create_api().openapi(), "model.schema.json": model_schema()}
    return {name: json.dumps(document, indent=1) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for file, text in published_files().items():
        Path(sys.argv[1], file).write_text(text)
