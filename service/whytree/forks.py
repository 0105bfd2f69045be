"""Calls that need polars, in a process that was forked.

polars starts its threads once. A forked child has none of them, and would wait for them for ever.
So a child sends such calls to a fresh interpreter, which it starts when it first needs one.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, cast


class _Helper:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.connection: Connection | None = None

    def call(self, *request: object) -> Any:
        with self.lock:
            # Taken while in use: after an interruption, its answer must not reach the next call.
            connection, self.connection = self.connection or _start(), None
            connection.send((Path.cwd(), *request))
            result, error = connection.recv()
            self.connection = connection
        if error:
            raise error
        return result


_helper: _Helper | None = None  # until a fork


def _after_fork() -> None:
    global _helper
    _helper = _Helper()


os.register_at_fork(after_in_child=_after_fork)


def fork_safe[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if _helper is None:
            return function(*arguments, **options)
        return cast(Result, _helper.call(call, arguments, options))

    return call


def _start() -> Connection:
    ours, theirs = Pipe()
    with theirs:
        subprocess.Popen(
            [sys.executable, "-c", f"import {__name__} as forks; forks.serve({theirs.fileno()})"],
            pass_fds=[theirs.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    return ours


def serve(descriptor: int) -> None:
    """Until the child that started it ends."""
    connection = Connection(descriptor)
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            folder, function, arguments, options = connection.recv()
            answer: tuple[object, Exception | None]
            try:
                os.chdir(folder)
                answer = function(*arguments, **options), None
            except Exception as error:
                answer = None, error
            connection.send(answer)
