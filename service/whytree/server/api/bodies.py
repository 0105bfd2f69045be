"""Reading request bodies, within their limits."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import jiter
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from whytree.errors import InvalidInput, TooLarge, TooSlow

_LEAST_BYTES_IN_TIME = 1024


def impatient(receive: Receive, seconds: float) -> Receive:
    """Gives up on a body that stops, or that only trickles."""
    clock = asyncio.get_running_loop().time
    deadline, received = clock() + seconds, 0

    async def receive_in_time() -> Message:
        nonlocal deadline, received
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise TooSlow(
                "upload_stalled",
                f"The upload brought under {_LEAST_BYTES_IN_TIME:,} bytes in {seconds:g} seconds. "
                "Send it again.",
            ) from None
        received += len(message.get("body", b""))
        if received >= _LEAST_BYTES_IN_TIME:
            deadline, received = clock() + seconds, 0
        return message

    return receive_in_time


async def feed_body(
    receive: Receive, headers: Mapping[bytes, bytes], limit: int, take: Callable[[bytes], object]
) -> None:
    """Hands over each chunk. A body that says it is too large is refused unread."""
    size, fits = 0, int(headers.get(b"content-length", 0)) <= limit
    while fits:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        size += len(chunk := message.get("body", b""))
        if size > limit:
            break
        take(chunk)
        if not message.get("more_body"):
            return
    raise TooLarge("body_too_large", f"The body is over this route's limit of {limit:,} bytes.")


async def read_body(receive: Receive, headers: Mapping[bytes, bytes], limit: int) -> bytes:
    parts: list[bytes] = []
    await feed_body(receive, headers, limit, parts.append)
    return b"".join(parts)


def parse_json(text: bytes, what: str = "The body") -> Any:
    """NaN is let through, so that its refusal can name the field."""
    try:
        return jiter.from_json(text, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise InvalidInput(
            "invalid_json", f"{what} is not valid JSON: {str(error)[:200]}."
        ) from None
