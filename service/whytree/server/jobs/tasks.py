"""Work that runs away from the serving process. Only text and files cross over to it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from whytree.data.files.containers import unpacked
from whytree.data.inspection import inspect_file
from whytree.data.options import ReadingOptions
from whytree.decide.decider import Decider
from whytree.errors import TooLarge, Unavailable
from whytree.evaluate.summary import summarise
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions
from whytree.server.runtime import settle_garbage_collector
from whytree.server.services.batches import Batch
from whytree.server.services.catalog import Catalog
from whytree.server.services.monitoring import Period, monitor
from whytree.server.services.options import (
    BatchOptions,
    ComparisonOptions,
    GroupOptions,
    OutcomeOptions,
)
from whytree.server.services.outcomes import store_outcomes
from whytree.server.services.studies import compare, group_rates
from whytree.server.storage.batches import Finished
from whytree.server.storage.jobs import job_cancelled
from whytree.server.storage.store import Store

Kind = Literal[
    "training", "batch", "inspection", "comparison", "group_rates", "outcomes", "monitoring"
]
Uploads = Mapping[str, Callable[[], bytes]]  # read on demand, so that none is held for longer
FILE, TEST_FILE, OUTPUT = "file", "test_file", "output"  # their names in a task's folder
_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass(frozen=True)
class Task:
    kind: Kind
    options: str  # JSON
    store: str
    caller: str
    id: str
    most_bytes: int  # of a file, unpacked
    is_tracked: bool = False  # it has a row among the jobs
    model: str | None = None  # a batch's model, fixed when the batch arrived
    idempotency_key: str | None = None


def uploads_in(folder: Path) -> Uploads:
    return {path.name: path.read_bytes for path in folder.iterdir() if path.name != OUTPUT}


def run_in_folder(task: Task, folder: Path, catalog: Catalog | None = None) -> Finished:
    """Writes the answer to the folder's output file."""
    try:
        with (folder / OUTPUT).open("wb") as out:
            return run_task(task, uploads_in(folder), out, catalog)
    except OSError as error:
        raise scratch_failed(error) from None


def scratch_failed(error: OSError) -> Unavailable:
    cause = error.strerror or str(error)
    return Unavailable("upload_failed", f"The temporary folder could not be used: {cause}.")


def run_task(
    task: Task, uploads: Uploads, out: BinaryIO, catalog: Catalog | None = None
) -> Finished:
    catalog = catalog or _catalog(task.store)
    try:
        if task.kind == "batch":
            assert task.model is not None
            options = BatchOptions.model_validate_json(task.options)
            batch = Batch(catalog, options, task.caller, task.id, _reporter(task, catalog))
            return batch.run(_read(task, uploads, FILE), out, task.idempotency_key, task.model)
        answer = _answer(task, uploads, catalog)
        out.write(answer.model_dump_json().encode())
    except MemoryError:
        raise TooLarge(
            "out_of_memory",
            "The job ran out of memory. Send fewer rows or columns, or give its worker more.",
        ) from None
    return Finished(getattr(answer, "id", None))


def _read(task: Task, uploads: Uploads, name: str) -> bytes:
    return unpacked(uploads[name](), task.most_bytes)


def _answer(task: Task, uploads: Uploads, catalog: Catalog) -> BaseModel:
    read, options = partial(_read, task, uploads, FILE), task.options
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
    progress = _reporter(task, catalog)
    test_data = _read(task, uploads, TEST_FILE) if TEST_FILE in uploads else None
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
                raise job_cancelled()

    return report
