"""Logging a bug without the applicant data that its message may hold."""

import logging
import traceback

from whytree.errors import WhytreeError


def unexpected(error: BaseException) -> WhytreeError:
    places = [
        f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)
    ]
    # A worker's traceback arrives as text, in the cause.
    places += [
        line.strip() for line in str(error.__cause__).splitlines() if line.startswith('  File "')
    ]
    logging.getLogger("whytree").error(
        "Unexpected %s at %s", type(error).__name__, " > ".join(places)
    )
    return WhytreeError(
        "internal_error", "Whytree met a fault of its own. The server's log has its place."
    )
