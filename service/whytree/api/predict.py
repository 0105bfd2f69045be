"""POST /predict. It is plain ASGI, because FastAPI's routing costs more than a decision does."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.types import Receive

from whytree.api.bodies import parse_json, read_body
from whytree.api.problems import invalid_fields
from whytree.api.telemetry import decision_counter
from whytree.errors import InvalidInput, WhytreeError
from whytree.faults import unexpected
from whytree.tree.types import Text
from whytree.workflows.deciding import Application, Result
from whytree.workflows.options import ModelName
from whytree.workflows.service import Service

ROLES = ["decide"]
_MOST_AT_ONCE = 256
_PATIENCE_SECONDS = 0.02


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    model: ModelName
    features: dict[str, Any] = Field(description="By name. Null is a blank.")
    reference: Text | None = Field(
        None, max_length=250, description="The lender's own number for the application."
    )
    record: bool = Field(True, description="False asks for a what-if that leaves no record.")


def idempotency_key(headers: Mapping[bytes, bytes]) -> str | None:
    key = headers.get(b"idempotency-key")
    if key is not None and not 0 < len(key) <= 255:
        raise InvalidInput("invalid_request", "`Idempotency-Key` must be 1 to 255 characters.")
    return None if key is None else key.decode("latin-1")


class Predictor:
    """While one group of requests is being decided, the next gathers."""

    def __init__(self, service: Service) -> None:
        self._decisions, self._limit = service.decisions, service.settings.max_json_bytes
        self._waiting: list[tuple[Application, asyncio.Future[bytes]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "whytree-decide")

    async def answer(self, receive: Receive, headers: Mapping[bytes, bytes], caller: str) -> bytes:
        body = await read_body(receive, headers, self._limit)
        try:
            sent = PredictRequest.model_validate(parse_json(body))
        except ValidationError as error:
            raise invalid_fields(error.errors(), PredictRequest.model_fields) from None
        application = Application(
            sent.model, sent.features, sent.reference, sent.record, caller, idempotency_key(headers)
        )
        answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._waiting.append((application, answer))
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        recorded: Counter[str] = Counter()
        try:
            while group := self._waiting[:_MOST_AT_ONCE]:
                del self._waiting[:_MOST_AT_ONCE]
                deciding = self._thread.submit(self._decide, [each for each, _ in group])
                try:
                    # Serving meanwhile would only fight the thread for the interpreter lock.
                    results = deciding.result(_PATIENCE_SECONDS)
                except TimeoutError:  # a slow store must not stop the other routes
                    results = await asyncio.wrap_future(deciding)
                for (_, answer), result in zip(group, results, strict=True):
                    if answer.done():  # its request was cancelled
                        continue
                    if isinstance(result, WhytreeError):
                        answer.set_exception(result)
                    else:
                        answer.set_result(orjson.dumps(result))
                        if "id" in result:
                            recorded[result.get("decision", "prediction")] += 1
                while recorded:
                    decision, count = recorded.popitem()
                    decision_counter(decision).inc(count)
        finally:
            self._draining = None

    def _decide(self, applications: list[Application]) -> list[Result]:
        try:
            return self._decisions.decide(applications)
        except Exception as error:
            return [error if isinstance(error, WhytreeError) else unexpected(error)] * len(
                applications
            )
