"""Work that runs away from the serving process. Only text and files cross over to it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from whytree.errors import Conflict, TooLarge
from whytree.explain.decider import Decider
from whytree.ingest.files.containers import unpacked
from whytree.ingest.inspection import inspect_file
from whytree.ingest.options import ReadingOptions
from whytree.runtime import settle_garbage_collector
from whytree.storage.store import Store
from whytree.workflows.batches import Batch
from whytree.workflows.catalog import Catalog
from whytree.workflows.monitoring import Period, monitor
from whytree.workflows.options import (
    BatchOptions,
    ComparisonOptions,
    GroupOptions,
    OutcomeOptions,
    TrainingOptions,
)
from whytree.workflows.outcomes import store_outcomes
from whytree.workflows.studies import compare, group_rates
from whytree.workflows.summary import summarise
from whytree.workflows.training import train

Kind = Literal[
    "training", "batch", "inspection", "comparison", "group_rates", "outcomes", "monitoring"
]
FILE, TEST_FILE, OUTPUT = "file", "test_file", "output"  # their names in a task's folder
_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass(frozen=True)
class Task:
    kind: Kind
    options: str  # JSON
    store: str
    caller: str
    id: str  # also the prefix of a batch's record ids, so that a retry adds none twice
    most_bytes: int  # of a file, unpacked
    is_tracked: bool = False  # it has a row among the jobs
    model: str | None = None  # a batch's model, fixed when the batch arrived
    idempotency_key: str | None = None


def run_task(task: Task, folder: Path, catalog: Catalog | None = None) -> str | None:
    """Writes the answer to the folder's output file. Gives the model that was made or used."""
    catalog = catalog or _catalog(task.store)
    try:
        if task.kind == "batch":
            assert task.model is not None
            batch = Batch(
                catalog, BatchOptions.model_validate_json(task.options), task.caller, task.id
            )
            with (folder / OUTPUT).open("wb") as out:
                return batch.run(
                    _upload(task, folder / FILE),
                    out,
                    task.idempotency_key,
                    task.model,
                    _reporter(task, catalog),
                )
        answer = _answer(task, folder, catalog)
    except MemoryError:
        raise TooLarge(
            "out_of_memory",
            "The job ran out of memory. Send fewer rows or columns, or give its worker more.",
        ) from None
    (folder / OUTPUT).write_bytes(answer.model_dump_json().encode())
    return getattr(answer, "id", None)


def _upload(task: Task, file: Path) -> bytes:
    return unpacked(file.read_bytes(), task.most_bytes)


def _answer(task: Task, folder: Path, catalog: Catalog) -> BaseModel:
    read, options = partial(_upload, task, folder / FILE), task.options
    match task.kind:
        case "inspection":
            return inspect_file(read(), ReadingOptions.model_validate_json(options))
        case "comparison":
            return compare(catalog, read(), ComparisonOptions.model_validate_json(options))
        case "group_rates":
            return group_rates(catalog, read(), GroupOptions.model_validate_json(options))
        case "outcomes":
            return store_outcomes(catalog, read(), OutcomeOptions.model_validate_json(options))
        case "monitoring":
            return monitor(catalog, Period.model_validate_json(options))
    progress, test_file = _reporter(task, catalog), folder / TEST_FILE
    test_data = _upload(task, test_file) if test_file.exists() else None
    model = train(read(), TrainingOptions.model_validate_json(options), test_data, progress)
    summary = summarise(Decider(model))
    progress("saving", 0.99)
    catalog.add(model, task.caller)
    return summary


@lru_cache(maxsize=4)
def _catalog(location: str) -> Catalog:
    return Catalog(Store(location, create=False))


def warm_up(location: str) -> None:
    """Pay for imports and the first connection before the first job does."""
    _catalog(location)
    settle_garbage_collector()


def _reporter(task: Task, catalog: Catalog) -> Callable[[str, float], None]:
    """Reporting progress is also how a worker on any machine learns that it was cancelled."""
    last = ("", 0.0)

    def report(stage: str, progress: float) -> None:
        nonlocal last
        if task.is_tracked and (stage != last[0] or time.monotonic() > last[1]):
            last = stage, time.monotonic() + _SECONDS_BETWEEN_REPORTS
            if not catalog.store.jobs.update(
                task.id, state="running", stage=stage, progress=progress
            ):
                raise Conflict("job_cancelled", "The job was cancelled.")

    return report
