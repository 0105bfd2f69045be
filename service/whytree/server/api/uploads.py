"""Multipart forms. Files go straight to a task's folder, and fields become checked options.

Starlette's own parser spools a file that must then be copied. Measured, a training on a million
rows takes 29% longer with it.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_origin
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from whytree.data.options import checked
from whytree.errors import InvalidInput, TooLarge
from whytree.server.api.bodies import feed_body, impatient, parse_json, read_body
from whytree.server.jobs.tasks import FILE, scratch_failed
from whytree.server.settings import Settings

_MOST_PARTS = 5000
_WITHOUT_FILES = (b"application/x-www-form-urlencoded", b"application/json")


class _Form:
    def __init__(
        self, folder: Path, files: tuple[str, ...], field_bytes: int, stack: ExitStack
    ) -> None:
        self.folder, self.files, self.stack = folder, files, stack
        self.field_bytes = self.bytes_left = field_bytes
        self.fields: list[tuple[str, bytearray]] = []
        self.ended = False
        self.on_part_begin()

    def on_part_begin(self) -> None:
        self._head = bytearray()

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._gather(self._head, data[start:end].lower())

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._gather(self._head, data[start:end])

    def on_header_end(self) -> None:
        self._head += b"\n"

    def on_headers_finished(self) -> None:
        field = b"content-disposition"
        value = next(
            (line[len(field) :] for line in self._head.split(b"\n") if line.startswith(field)), b""
        )
        name = parse_options_header(bytes(value))[1].get(b"name", b"").decode(errors="replace")
        if len(self.fields) >= _MOST_PARTS:
            raise TooLarge("body_too_large", f"The form has over {_MOST_PARTS:,} fields.")
        if name not in self.files:
            self._file = None
            self.fields.append((name, bytearray()))
        elif (self.folder / name).exists():
            raise _repeated(name)
        else:
            self._file = self.stack.enter_context((self.folder / name).open("wb"))

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._file.write(memoryview(data)[start:end])
        else:
            self._gather(self.fields[-1][1], data[start:end])

    def on_end(self) -> None:
        self.ended = True

    def _gather(self, into: bytearray, data: bytes) -> None:
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise TooLarge(
                "body_too_large",
                f"The form's options are over {self.field_bytes:,} bytes. The CSV goes in the "
                "field `file`.",
            )
        into += data


async def read_form[Options: BaseModel](
    request: Request, folder: Path, kind: type[Options], files: tuple[str, ...], settings: Settings
) -> Options:
    """The first of `files` is required, unless the options name another source of rows."""
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type == b"multipart/form-data" and parameters.get(b"boundary"):
        fields = await _multipart(request, parameters[b"boundary"], folder, files, settings)
        has_file = (folder / files[0]).exists()
        if not has_file and "dataset" not in kind.model_fields:
            raise _needs_file(files[0], kind)
        options = _options(fields, kind)
    elif "dataset" in kind.model_fields and media_type in _WITHOUT_FILES:
        has_file, options = False, await _plain_form(request, kind, settings)
    else:
        raise _needs_multipart(files[0])
    sources = [files[0]] * has_file + ["dataset"] * bool(getattr(options, "dataset", None))
    sources += ["recorded"] * getattr(options, "reads_records", False)
    if not sources:
        raise _needs_file(files[0], kind)
    if len(sources) > 1:
        raise InvalidInput(
            "conflicting_options",
            f"`{sources[0]}` and `{sources[1]}` both give the rows. Send one.",
            sources[1],
        )
    return options


def _needs_multipart(file: str) -> InvalidInput:
    return InvalidInput(
        "invalid_request",
        f"Send multipart/form-data, with the upload in `{file}` (curl: -F {file}=@name).",
    )


def _needs_file(file: str, kind: type[BaseModel]) -> InvalidInput:
    otherwise = " Or name a `dataset`." * ("dataset" in kind.model_fields)
    return InvalidInput(
        "invalid_request", f"`{file}`: Field required (curl: -F {file}=@name).{otherwise}", file
    )


async def _plain_form[Options: BaseModel](
    request: Request, kind: type[Options], settings: Settings
) -> Options:
    """With no file to send, most clients send one of these. `curl -d` labels JSON as a form."""
    receive = impatient(request.receive, settings.upload_silence_seconds)
    body = await read_body(receive, dict(request.scope["headers"]), settings.max_json_bytes)
    if body.lstrip().startswith(b"{"):
        given = parse_json(body)
        if not given or FILE in given:
            raise _needs_multipart(FILE)
        return checked(kind, given)
    pairs = parse_qsl(body.decode("latin-1"), encoding="latin-1")
    if not pairs or FILE in dict(pairs):
        raise _needs_multipart(FILE)
    return _options([(name, bytearray(value, "latin-1")) for name, value in pairs], kind)


async def _multipart(
    request: Request, boundary: bytes, folder: Path, files: tuple[str, ...], settings: Settings
) -> list[tuple[str, bytearray]]:
    try:
        with ExitStack() as stack:
            form = _Form(folder, files, settings.max_json_bytes, stack)
            callbacks: Any = {
                name: getattr(form, name) for name in dir(form) if name.startswith("on_")
            }
            parser = MultipartParser(boundary, callbacks)
            headers = dict(request.scope["headers"])
            receive = impatient(request.receive, settings.upload_silence_seconds)
            await feed_body(receive, headers, settings.max_upload_bytes, parser.write)
    except FormParserError:
        form.ended = False
    except OSError as error:
        raise scratch_failed(error) from None
    if not form.ended:
        raise InvalidInput(
            "invalid_request", "The multipart body is malformed or cut off. Send it again."
        )
    return form.fields


def _options[Options: BaseModel](
    fields: list[tuple[str, bytearray]], kind: type[Options]
) -> Options:
    """An empty field counts as left out."""
    given: dict[str, Any] = {}
    for name, data in fields:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            raise InvalidInput("invalid_request", f"`{name[:80]}` is not UTF-8 text.") from None
        shape = (
            get_origin(kind.model_fields[name].annotation) if name in kind.model_fields else None
        )
        if text and shape is list:
            given.setdefault(name, []).append(text)
        elif text and name in given:
            raise _repeated(name)
        elif text:
            given[name] = parse_json(bytes(data), f"`{name}`") if shape is dict else text
    return checked(kind, given)


def _repeated(name: str) -> InvalidInput:
    return InvalidInput("invalid_request", f"`{name[:80]}` was sent twice. Send it once.")


def form_body(kind: type[BaseModel], files: tuple[str, ...], **example: object) -> dict[str, Any]:
    """The OpenAPI request body for `read_form`."""
    schema = kind.model_json_schema(ref_template="#/components/schemas/{model}")
    binary = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    schema["properties"] = dict.fromkeys(files, binary) | schema["properties"]
    if others := [name for name in ("dataset", "recorded") if name in kind.model_fields]:
        schema["anyOf"] = [{"required": [name]} for name in (files[0], *others)]
    else:
        schema["required"] = [files[0], *schema.get("required", [])]
    schema.pop("description", None)
    for name, field in schema["properties"].items():  # a form has no null; the field is left out
        if choices := [each for each in field.pop("anyOf", []) if each != {"type": "null"}]:
            field |= choices[0]
            del field["default"]
        if name in example:
            field["examples"] = [example[name]]
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
