"""The stored form of a model: one JSON document that carries its own id."""

from typing import Any

import orjson
from pydantic import ValidationError

from whytree.errors import InvalidInput
from whytree.tree.model import ID_PATTERN, Model


def dump_model(model: Model) -> bytes:
    return orjson.dumps({"id": model.id, **model.content()}, option=orjson.OPT_INDENT_2) + b"\n"


def load_model(data: bytes) -> Model:
    """Check the whole document, and that its content still gives its id."""
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise _invalid(f"it is not JSON ({error})") from None
    if not isinstance(document, dict) or "format_version" not in document:
        raise _invalid("it has no format_version")
    if document["format_version"] != 1:
        raise _invalid("this release reads format_version 1 only; upgrade Whytree")
    stated_id = document.pop("id", None)
    try:
        model = Model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _invalid(f"{place}: {first['msg']}" if place else first["msg"]) from None
    if stated_id != model.id:
        raise _invalid("its content does not match its id, so it was changed after it was made")
    return model


def model_schema() -> dict[str, Any]:
    schema = Model.model_json_schema()
    schema["description"] = "A Whytree model. A field that holds its default is left out."
    schema["properties"]["id"] = {"type": "string", "pattern": f"^{ID_PATTERN}$"}
    schema["required"].append("id")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _invalid(cause: str) -> InvalidInput:
    return InvalidInput("invalid_model", f"The model cannot be read: {cause}.")
