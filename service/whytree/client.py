"""A typed client for the service. It imports no server code."""

import json
import os
import random
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self, cast
from urllib.parse import quote

import httpx

from whytree.answers import (
    Answer,
    Check,
    Job,
    ListedModel,
    ModelPage,
    ModelSummary,
    Record,
    RecordPage,
    Release,
    Replay,
    Review,
    Value,
)
from whytree.errors import Conflict, InvalidInput, NotFound, Unavailable, WhytreeError, error_for

File = str | os.PathLike[str] | bytes
OnProgress = Callable[[Job], None]
_WORTH_RETRYING = (429, 502, 503, 504)


class Client:
    """`url` and `key` default to `WHYTREE_URL` and `WHYTREE_KEY`.

    A failed call is tried again only where doing it twice does no harm: reads, calls that set a
    state, and decisions, which carry an idempotency key.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 4,
        timeout: float = 60,
    ) -> None:
        key = key or os.environ.get("WHYTREE_KEY")
        self._retries = retries
        self._last_moves: dict[str, Release] = {}  # by alias, as this client last saw it
        self._http = httpx.Client(
            base_url=url or os.environ.get("WHYTREE_URL") or "http://127.0.0.1:8000",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def train(
        self,
        file: File,
        target: str,
        *,
        test_file: File | None = None,
        on_progress: OnProgress | None = None,
        **options: object,
    ) -> ModelSummary:
        """`options` are the fields of POST /models. It runs as a job, so it cannot time out."""
        files = {"file": file} | ({} if test_file is None else {"test_file": test_file})
        job = self._job("/models", files, {"target": target, **options}, {}, on_progress)
        return self.model(job.model or "")

    def inspect(self, file: File, **options: object) -> dict[str, Any]:
        return cast(
            dict[str, Any], self._upload("/datasets/inspect", {"file": file}, options).json()
        )

    def predict(
        self,
        model: str,
        features: Mapping[str, Value],
        *,
        reference: str | None = None,
        record: bool = True,
        idempotency_key: str | None = None,
    ) -> Answer:
        # NaN is sent as it is, so that the service's refusal names the feature.
        body = json.dumps(
            {"model": model, "features": dict(features), "reference": reference, "record": record}
        )
        headers = {"Content-Type": "application/json", **_idempotent(idempotency_key)}
        return Answer.model_validate_json(
            self.request("POST", "/predict", content=body, headers=headers).content
        )

    def predict_batch(
        self,
        model: str,
        file: File,
        *,
        record: bool = True,
        idempotency_key: str | None = None,
        on_progress: OnProgress | None = None,
        **options: object,
    ) -> str:
        """The answers as CSV."""
        fields = {"model": model, "record": record, **options}
        job = self._job(
            "/predict/batch", {"file": file}, fields, _idempotent(idempotency_key), on_progress
        )
        return self.request("GET", job.result or "").text

    def models(self) -> Iterator[ListedModel]:
        """Newest first."""
        for page in self._pages("/models", {}):
            yield from ModelPage(**page).models

    def model(self, model: str) -> ModelSummary:
        return ModelSummary(**self._get("models", model))

    def report(self, model: str) -> dict[str, Any]:
        return self._get("models", model, "report")

    def checks(self, model: str) -> list[Check]:
        """The gravest first."""
        found = self.request("GET", _path("models", model, "checks")).json()
        return [Check(**each) for each in found]

    def export(
        self, model: str, format: Literal["json", "text", "svg", "sql", "pmml"] = "json"
    ) -> str:
        return self.request("GET", _path("models", model, "export"), params={"format": format}).text

    def import_model(self, document: str | bytes) -> ModelSummary:
        headers = {"Content-Type": "application/json"}
        return ModelSummary(
            **self.request(
                "POST", "/model-imports", safe=True, content=document, headers=headers
            ).json()
        )

    def revise(self, model: str, **revision: object) -> ModelSummary:
        return ModelSummary(
            **self.request(
                "POST", _path("models", model, "revisions"), safe=True, json=revision
            ).json()
        )

    def delete(self, model: str) -> None:
        self.request("DELETE", _path("models", model))

    def history(self, alias: str) -> list[Release]:
        """Newest first."""
        found = self.request("GET", _path("aliases", alias, "history")).json()
        moves = [Release(**each) for each in found]
        self._last_moves[alias] = moves[0]
        return moves

    def release(
        self,
        alias: str,
        model: str,
        why: str | None = None,
        *,
        from_number: int | None = None,
        force: bool = False,
    ) -> Release:
        """`from_number` is the last move that you saw. By default it is the alias's last now."""
        if from_number is None:
            try:
                from_number = self.history(alias)[0].number
            except NotFound:
                from_number = 0
        body = {"model": model, "why": why, "from_number": from_number, "force": force}
        return self._move("PUT", _path("aliases", alias), body)

    def roll_back(
        self, alias: str, why: str | None = None, *, from_number: int | None = None
    ) -> Release:
        """Undo move `from_number`, or raise `Conflict` if it is no longer the last.

        By default that is the last release that this client saw, so a repeat undoes nothing.
        """
        if from_number is None:
            last = self._last_moves.get(alias) or self.history(alias)[0]
            from_number = last.undoes or last.number
        body = {"why": why, "from_number": from_number}
        return self._move("POST", _path("aliases", alias, "rollback"), body)

    def _move(self, method: str, path: str, body: Mapping[str, object]) -> Release:
        move = Release(**self.request(method, path, json=body).json())
        self._last_moves[move.alias] = move
        return move

    def decision(self, decision_id: str) -> Record:
        return Record(**self._get("decisions", decision_id))

    def decisions(self, **filters: str | bool | datetime) -> Iterator[Record]:
        """Newest first. `filters` are the parameters of GET /decisions."""
        for page in self._pages("/decisions", _fields(filters)):
            yield from RecordPage(**page).decisions

    def replay(self, decision_id: str) -> Replay:
        return Replay(**self._get("decisions", decision_id, "replay"))

    def review(
        self,
        decision_id: str,
        decision: Literal["approved", "declined"],
        reasons: Sequence[str] = (),
        *,
        after_review: int = 0,
        **fields: str,
    ) -> Review:
        """To overrule a review, give its number as `after_review`."""
        body = {"decision": decision, "reasons": reasons, "after_review": after_review, **fields}
        return Review(
            **self.request("POST", _path("decisions", decision_id, "reviews"), json=body).json()
        )

    def notice(self, decision_id: str, format: Literal["text", "html"] = "text") -> str:
        return self.request(
            "GET", _path("decisions", decision_id, "notice"), params={"format": format}
        ).text

    def monitoring(self, model: str, **period: str | datetime) -> dict[str, Any]:
        return cast(
            dict[str, Any],
            self.request(
                "GET", _path("models", model, "monitoring"), params=_fields(period)
            ).json(),
        )

    def request(
        self, method: str, path: str, *, safe: bool = False, **arguments: Any
    ) -> httpx.Response:
        """Any route, with this client's key, retries and errors. `safe`: twice does no harm."""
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

    def _get(self, *parts: str) -> dict[str, Any]:
        return cast(dict[str, Any], self.request("GET", _path(*parts)).json())

    def _pages(self, path: str, parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
        while True:
            yield (page := self.request("GET", path, params=parameters).json())
            if page["next"] is None:
                return
            parameters = parameters | {"after": page["next"]}

    def _upload(
        self,
        path: str,
        files: Mapping[str, File],
        fields: Mapping[str, object],
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        with ExitStack() as stack:
            try:
                parts = {
                    name: (
                        name,
                        file
                        if isinstance(file, bytes)
                        else stack.enter_context(Path(file).open("rb")),
                    )
                    for name, file in files.items()
                }
            except OSError as error:
                raise InvalidInput(
                    "unreadable_file", f"{error.filename} cannot be read: {error.strerror}."
                ) from None
            # A second training makes the same model, and an inspection stores nothing.
            return self.request(
                "POST", path, safe=True, files=parts, data=_fields(fields), headers=headers or {}
            )

    def _job(
        self,
        path: str,
        files: Mapping[str, File],
        fields: Mapping[str, object],
        headers: dict[str, str],
        on_progress: OnProgress | None,
    ) -> Job:
        job = Job(**self._upload(path, files, fields, headers | {"Prefer": "respond-async"}).json())
        started = time.monotonic()
        try:
            while job.state in ("queued", "running"):
                time.sleep(min(0.01 + (time.monotonic() - started) / 20, 0.5))
                job = Job(**self._get("jobs", job.id))
                if on_progress:
                    on_progress(job)
        except KeyboardInterrupt:
            self.request("DELETE", _path("jobs", job.id))
            raise
        if job.error:
            raise error_for(job.error.status, job.error.code, job.error.detail)
        if job.state == "cancelled":
            raise Conflict("job_cancelled", "The job was cancelled.")
        return job


def _path(*parts: str) -> str:
    return "".join("/" + quote(part, safe="") for part in parts)


def _idempotent(key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": key or str(uuid.uuid4())}


def _fields(options: Mapping[str, object]) -> dict[str, Any]:
    def field(value: object) -> object:
        if isinstance(value, datetime):
            return value.isoformat()
        return json.dumps(value) if isinstance(value, dict) else value

    return {name: field(value) for name, value in options.items() if value is not None}


def _error(response: httpx.Response) -> WhytreeError:
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem = response.json()
        return error_for(response.status_code, problem["code"], problem["detail"])
    return error_for(
        response.status_code,
        "unexpected_answer",
        f"{response.url} answered {response.status_code}.",
    )
