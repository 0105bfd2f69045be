"""Logs as JSON lines, and Prometheus metrics. Neither holds a path, a query or a body."""

import asyncio
import logging
import os
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache

import orjson
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"})
_BYTES_A_WRITE = 3500  # a pipe keeps up to 4,096 bytes together, so workers' lines do not mix
_unwritten = bytearray()
_registry = CollectorRegistry()
_seconds = Histogram(
    "whytree_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 15, 120),
    registry=_registry,
)
_decisions = Counter(
    "whytree_decisions", "Recorded answers of POST /predict.", ["decision"], registry=_registry
)
_timer, decision_counter = cache(_seconds.labels), cache(_decisions.labels)


def observe(
    request_id: str,
    method: str,
    route: str,
    status: int,
    caller: str | None,
    seconds: float,
    log: bool,
) -> None:
    method = method if method in _METHODS else "OTHER"
    _timer(method, route, status).observe(seconds)
    if log:  # not by the logging module: measured, this gives 15% more decisions a second
        line = {
            "time": datetime.now(UTC), "level": "info", "request_id": request_id, "method": method,
            "route": route, "status": status, "ms": round(seconds * 1000, 2), "caller": caller,
        }  # fmt: skip
        if not _unwritten:
            asyncio.get_running_loop().call_soon(_write_lines)
        _unwritten.extend(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        if len(_unwritten) > _BYTES_A_WRITE:
            _write_lines()


def _write_lines() -> None:
    with suppress(OSError):
        os.write(2, _unwritten)
    _unwritten.clear()


def metrics_text() -> bytes:
    """With several workers, the sum over all of them."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_registry)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "request_id": REQUEST_ID.get(),
            "message": super().format(record),
        }
        return orjson.dumps(line).decode()


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"whytree": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
}
