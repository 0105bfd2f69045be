"""Work that runs away from the serving process. Only text and files cross over to it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from whytree.data.files.containers import unpacked
from whytree.data.inspection import inspect_file
from whytree.errors import TooLarge, Unavailable
from whytree.learn.fit import train
from whytree.learn.revise.candidates import candidates_at
from whytree.server.runtime import settle_garbage_collector
from whytree.server.services import options as requests
from whytree.server.services.batches import Batch
from whytree.server.services.catalog import Catalog
from whytree.server.services.monitoring import monitor
from whytree.server.services.outcomes import store_outcomes
from whytree.server.services.recorded_comparison import compare_on_records
from whytree.server.services.workbench import keep_dataset, model_document, revise_model
from whytree.server.storage.batches import Finished
from whytree.server.storage.jobs import job_cancelled
from whytree.server.storage.models import Tag
from whytree.server.storage.store import Store
from whytree.study.comparison import compare_on_table
from whytree.study.evaluation import evaluate
from whytree.study.group_rates import group_rates

Kind = Literal[
    "training", "batch", "inspection", "new_dataset", "revision", "candidates", "evaluation",
    "document", "comparison", "group_rates", "outcomes", "monitoring",
]  # fmt: skip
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
    work = _Work(task, uploads, catalog or _catalog(task.store))
    try:
        if task.kind == "batch":
            return work.batch(out)
        answer: BaseModel | str = getattr(work, task.kind)()
        out.write(
            (answer if isinstance(answer, str) else answer.model_dump_json(by_alias=True)).encode()
        )
    except MemoryError:
        raise TooLarge(
            "out_of_memory",
            "The job ran out of memory. Send fewer rows or columns, or give its worker more.",
        ) from None
    return Finished(getattr(answer, "id", None))


class _Work:
    """One method for each kind of task."""

    def __init__(self, task: Task, uploads: Uploads, catalog: Catalog) -> None:
        self.task, self.uploads, self.catalog = task, uploads, catalog
        self.dataset: str | None = None

    def _options[Options: BaseModel](self, kind: type[Options]) -> Options:
        """A dataset is read as it was when it was uploaded, unless they say otherwise."""
        options = kind.model_validate_json(self.task.options)
        self.dataset = getattr(options, "dataset", None)
        stored = self.catalog.store.datasets.get(self.dataset).reading if self.dataset else {}
        unset = {name: value for name, value in stored.items() if getattr(options, name) is None}
        return options.model_copy(update=unset)

    def _table(self) -> bytes:
        store = self.catalog.store
        packed = store.datasets.data(self.dataset) if self.dataset else self.uploads[FILE]()
        return unpacked(packed, self.task.most_bytes)

    def batch(self, out: BinaryIO) -> Finished:
        task, options = self.task, self._options(requests.BatchOptions)
        assert task.model is not None
        batch = Batch(self.catalog, options, task.caller, task.id, _reporter(task, self.catalog))
        return batch.run(self._table(), out, task.idempotency_key, task.model)

    def training(self) -> BaseModel:
        options, progress = (
            self._options(requests.TrainingRequest),
            _reporter(self.task, self.catalog),
        )
        test_file = self.uploads.get(TEST_FILE)
        test_data = unpacked(test_file(), self.task.most_bytes) if test_file else None
        model = train(self._table(), options, test_data, progress)
        progress("saving", 0.99)
        return self.catalog.keep(model, self.task.caller, options.name, Tag())

    def inspection(self) -> BaseModel:
        options = self._options(requests.InspectionRequest)
        return inspect_file(self._table(), options)

    def new_dataset(self) -> BaseModel:
        task, options = self.task, self._options(requests.DatasetRequest)
        return keep_dataset(
            self.catalog, self.uploads[FILE](), options, task.caller, task.most_bytes
        )

    def revision(self) -> BaseModel:
        request = self._options(requests.RevisionRequest)
        return revise_model(self.catalog, request, self._table(), self.task.caller)

    def candidates(self) -> BaseModel:
        request = self._options(requests.CandidatesRequest)
        model = self.catalog.find(request.model).model
        return candidates_at(model, request.node, self._table(), request)

    def evaluation(self) -> BaseModel:
        request = self._options(requests.EvaluationRequest)
        return evaluate(self.catalog.find(request.model).decider, self._table(), request)

    def document(self) -> str:
        request = self._options(requests.DocumentRequest)
        return model_document(self.catalog, request, self._table())

    def comparison(self) -> BaseModel:
        request, find = self._options(requests.ComparisonRequest), self.catalog.find
        if request.reads_records:
            return compare_on_records(self.catalog, request)
        return compare_on_table(find(request.model), find(request.other), self._table(), request)

    def group_rates(self) -> BaseModel:
        request = self._options(requests.GroupRequest)
        return group_rates(self.catalog.find(request.model), self._table(), request)

    def outcomes(self) -> BaseModel:
        request = self._options(requests.OutcomeRequest)
        return store_outcomes(self.catalog, self._table(), request)

    def monitoring(self) -> BaseModel:
        return monitor(self.catalog, self._options(requests.Period))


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
