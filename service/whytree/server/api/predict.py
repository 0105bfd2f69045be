"""Reading a request for one decision, and finding it a lane."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

import orjson
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import Receive

from whytree.data.options import checked
from whytree.errors import InvalidInput
from whytree.model.types import Text
from whytree.server.api.bodies import parse_json, read_body
from whytree.server.api.lanes import Lane
from whytree.server.api.routing import require_to_record
from whytree.server.service import Service
from whytree.server.services.access import Caller
from whytree.server.services.deciding import Application, Decisions, Slow
from whytree.server.services.options import ModelName

_SLOW_THREADS = 4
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
    """Models that are large or not yet loaded get a lane each, so that no other waits for them."""

    def __init__(self, service: Service) -> None:
        self._catalog, self._limit = service.catalog, service.settings.max_json_bytes
        quick = Decisions(self._catalog, quick_only=True)
        self._quick_lane = Lane(quick, ThreadPoolExecutor(1, "whytree-decide"), _PATIENCE_SECONDS)
        self._slow_lanes: WeakValueDictionary[str, Lane] = WeakValueDictionary()
        self._slow_threads = ThreadPoolExecutor(_SLOW_THREADS, "whytree-decide-slowly")

    async def answer(
        self, receive: Receive, headers: Mapping[bytes, bytes], caller: Caller
    ) -> bytes:
        body = await read_body(receive, headers, self._limit)
        sent = checked(PredictRequest, parse_json(body))
        if sent.record:
            require_to_record(caller)
        application = Application(
            sent.model,
            sent.features,
            sent.reference,
            sent.record,
            caller.name,
            idempotency_key(headers),
        )
        result = await self._quick_lane.decide(application)
        if isinstance(result, Slow):
            result = await self._slow_lane(result.model).decide(application)
        return orjson.dumps(result)

    def _slow_lane(self, model_id: str) -> Lane:
        """It lasts while somebody waits in it."""
        new = Lane(Decisions(self._catalog), self._slow_threads)
        return self._slow_lanes.setdefault(model_id, new)
