"""How the client reaches the service: keys, retries, errors, uploads and jobs."""

import json
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import httpx

from whytree.answers import Dataset, Job
from whytree.errors import Conflict, Unavailable, WhytreeError, error_for, unreadable_file

Table = Any  # a path, the bytes of a file, or a pandas or polars frame
OnProgress = Callable[[Job], None]
_WORTH_RETRYING = (429, 502, 503, 504)


class Transport:
    def __init__(self, url: str, key: str | None, retries: int, timeout: float | None) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._retries = retries
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)

    def close(self) -> None:
        self._http.close()

    def request(
        self, method: str, path: str, *, safe: bool = False, **arguments: Any
    ) -> httpx.Response:
        safe = safe or method in ("GET", "PUT") or "Idempotency-Key" in arguments.get("headers", {})
        attempt = 0
        while True:
            try:
                response = self._http.request(method, path, **arguments)
            except httpx.TransportError as fault:
                never_sent = isinstance(fault, httpx.ConnectError | httpx.ConnectTimeout)
                again, pause = safe or never_sent, 0.0
                error: WhytreeError = Unavailable(
                    "unreachable",
                    f"No answer from {self._http.base_url}: {fault}. Is `whytree serve` running?",
                )
            else:
                if response.is_success:
                    return response
                again = response.status_code == 429 or (
                    safe and response.status_code in _WORTH_RETRYING
                )
                asked = response.headers.get("retry-after", "")
                error, pause = _error(response), min(float(asked), 30) if asked.isdigit() else 0.0
            if not again or attempt >= self._retries:
                raise error
            time.sleep(max(pause, 0.1 * 2**attempt * random.uniform(1, 2)))
            attempt += 1

    def call(self, method: str, *parts: str, **arguments: Any) -> Any:
        """Gives the answer's JSON."""
        return self.request(method, path_of(*parts), **arguments).json()

    def pages(self, name: str, parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The items of a list, whose path and field are both `name`."""
        while True:
            page = self.call("GET", name, params=parameters)
            yield from page[name]
            if page["next"] is None:
                return
            parameters = parameters | {"after": page["next"]}

    def upload(
        self,
        path: str,
        tables: Mapping[str, Table],
        options: Mapping[str, object],
        headers: Mapping[str, str] | None = None,
        safe: bool = True,
    ) -> Any:
        """A second training makes the same model, and second outcomes replace the first."""
        if isinstance(tables.get("file"), Dataset):
            options, tables = {**options, "dataset": tables["file"]}, {**tables, "file": None}
        with ExitStack() as stack:
            present = {name: each for name, each in tables.items() if each is not None}
            parts = {name: (name, _as_file(each, stack)) for name, each in present.items()}
            return self.request(
                "POST", path, safe=safe, files=parts, data=fields(options), headers=headers or {}
            ).json()

    def job(
        self,
        path: str,
        tables: Mapping[str, Table],
        options: Mapping[str, object],
        headers: dict[str, str],
        on_progress: OnProgress | None,
    ) -> Job:
        job = Job(**self.upload(path, tables, options, headers | {"Prefer": "respond-async"}))
        started = time.monotonic()
        try:
            while job.state in ("queued", "running"):
                time.sleep(min(0.01 + (time.monotonic() - started) / 20, 0.5))
                job = Job(**self.call("GET", "jobs", job.id))
                if on_progress:
                    on_progress(job)
        except KeyboardInterrupt:
            self.call("DELETE", "jobs", job.id)
            raise
        if job.error:
            raise error_for(**job.error.model_dump(exclude={"type", "title"}))
        if job.state == "cancelled":
            raise Conflict("job_cancelled", "The job was cancelled.")
        return job


def path_of(*parts: str) -> str:
    return "".join("/" + quote(part, safe="") for part in parts)


def dataset_id(dataset: Dataset | str) -> str:
    return dataset.id if isinstance(dataset, Dataset) else dataset


def _as_file(table: Table, stack: ExitStack) -> bytes | BinaryIO:
    if isinstance(table, bytes):
        return table
    if isinstance(table, str | os.PathLike):
        try:
            return stack.enter_context(Path(table).open("rb"))
        except OSError as error:
            raise unreadable_file(error) from None
    csv: str = table.to_csv(index=False) if hasattr(table, "iloc") else table.write_csv()
    return csv.encode()


def fields(options: Mapping[str, object]) -> dict[str, Any]:
    def field(value: object) -> object:
        if isinstance(value, datetime):
            return value.isoformat()
        if isinstance(value, Dataset):
            return value.id
        return json.dumps(value) if isinstance(value, dict) else value

    return {name: field(value) for name, value in options.items() if value is not None}


def _error(response: httpx.Response) -> WhytreeError:
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem = response.json()
        return error_for(
            response.status_code, problem["code"], problem["detail"], problem.get("field")
        )
    return error_for(
        response.status_code,
        "unexpected_answer",
        f"{response.url} answered {response.status_code}.",
    )
