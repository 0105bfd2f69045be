"""The stored form of a model: one JSON document that carries its own id."""

from typing import Any

import orjson
from pydantic import ValidationError

from whytree.errors import InvalidInput
from whytree.model.document import ID_PATTERN, ModelDocument
from whytree.model.nodes import MAX_LEAVES, Node, tree_too_large

MAX_MODEL_BYTES = 64 << 20
_MOST_ROWS = 10**12  # so that the sum over all leaves fits in 64 bits


def dump_model(model: ModelDocument) -> bytes:
    document = {"id": model.id, **model.content()}
    return orjson.dumps(document, Node.content, orjson.OPT_INDENT_2) + b"\n"


def check_new_model(model: ModelDocument, document: bytes) -> None:
    """The limits for a new model, be it trained, revised or imported."""
    if len(model.leaves) > MAX_LEAVES:
        raise tree_too_large(f"has over {MAX_LEAVES:,} leaves")
    if len(document) > MAX_MODEL_BYTES:
        raise tree_too_large(f"takes over {MAX_MODEL_BYTES >> 20} MiB as JSON")
    if max(node.rows for node in model.nodes) > _MOST_ROWS:
        raise _invalid(f"a node has over {_MOST_ROWS:,} rows")
    if "\0" in model.target:  # PostgreSQL cannot list it
        raise _invalid("the name of its target holds a NUL character")


def load_model(data: bytes) -> ModelDocument:
    """Check the whole document, and that its content still gives its id."""
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:  # orjson has no error of its own for that
            raise MemoryError from None
        raise _invalid(f"it is not JSON ({error})") from None
    if not isinstance(document, dict) or "format_version" not in document:
        raise _invalid("it has no format_version")
    if document["format_version"] not in (1, 2):
        raise _invalid("this release reads format_version 1 and 2 only; upgrade Whytree")
    stated_id = document.pop("id", None)
    try:
        model = ModelDocument.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise _invalid(f"{place}: {cause}" if place else cause) from None
    if stated_id != model.id:
        raise _invalid("its content does not match its id, so it was changed after it was made")
    return model


def model_schema() -> dict[str, Any]:
    schema = ModelDocument.model_json_schema()
    schema["description"] = "A Whytree model. A field that holds its default is left out."
    schema["properties"]["id"] = {"type": "string", "pattern": f"^{ID_PATTERN}$"}
    schema["required"].append("id")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _invalid(cause: str) -> InvalidInput:
    return InvalidInput("invalid_model", f"The model cannot be read: {cause}.")
