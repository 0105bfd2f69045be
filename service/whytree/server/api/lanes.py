"""Gathering single requests into groups, which share one walk and one commit."""

import asyncio
from collections import Counter
from concurrent.futures import Executor

from whytree.errors import WhytreeError
from whytree.score.explanations import Json
from whytree.server.api.telemetry import decision_counter
from whytree.server.faults import unexpected
from whytree.server.services.deciding import Application, Decisions, Result, Slow

_MOST_AT_ONCE = 256


class Lane:
    """While one group is being decided, the next gathers.

    For up to `patience` seconds the event loop just waits: serving meanwhile would only fight the
    thread for the interpreter lock. Measured at 32 connections, it gives 17% more decisions.
    """

    def __init__(self, decisions: Decisions, threads: Executor, patience: float = 0) -> None:
        self._decisions, self._threads, self._patience = decisions, threads, patience
        self._waiting: list[tuple[Application, asyncio.Future[Json | Slow]]] = []
        self._draining: asyncio.Task[None] | None = None

    def decide(self, application: Application) -> asyncio.Future[Json | Slow]:
        answer: asyncio.Future[Json | Slow] = asyncio.get_running_loop().create_future()
        self._waiting.append((application, answer))
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        return answer

    async def _drain(self) -> None:
        try:
            while group := self._waiting[:_MOST_AT_ONCE]:
                del self._waiting[:_MOST_AT_ONCE]
                deciding = self._threads.submit(self._decide, [each for each, _ in group])
                try:
                    results = deciding.result(self._patience)
                except TimeoutError:  # a slow store must not stop the other routes
                    results = await asyncio.wrap_future(deciding)
                for (_, answer), result in zip(group, results, strict=True):
                    if answer.done():  # its request was cancelled
                        continue
                    if isinstance(result, WhytreeError):
                        answer.set_exception(result)
                    else:
                        answer.set_result(result)
                _count_recorded(results)
        finally:
            self._draining = None

    def _decide(self, applications: list[Application]) -> list[Result]:
        try:
            return self._decisions.decide(applications)
        except Exception as error:
            problem = error if isinstance(error, WhytreeError) else unexpected(error)
            return [problem] * len(applications)


def _count_recorded(results: list[Result]) -> None:
    recorded = [each for each in results if isinstance(each, dict) and "id" in each]
    for decision, count in Counter(each.get("decision", "prediction") for each in recorded).items():
        decision_counter(decision).inc(count)
