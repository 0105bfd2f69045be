"""A typed client with a method for every route. It imports no server code."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self

import httpx

from whytree.answers import (
    Alias,
    Answer,
    Check,
    Dataset,
    ExportFormat,
    Identity,
    Job,
    ListedModel,
    ModelSummary,
    Notice,
    Record,
    Release,
    Replay,
    Review,
)
from whytree.applicants import Applicant, plain_values
from whytree.errors import NotFound
from whytree.transport import OnProgress, Table, Transport, dataset_id, fields, path_of

Json = dict[str, Any]
_JSON = {"Content-Type": "application/json"}


class Client:
    """`url` and `key` default to `WHYTREE_URL` and `WHYTREE_KEY`.

    A failed call is tried again only where doing it twice does no harm: reads, calls that set a
    state, and decisions, which carry an idempotency key.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 4,
        timeout: float | None = 60,
    ) -> None:
        url = url or os.environ.get("WHYTREE_URL") or "http://127.0.0.1:8000"
        self._transport = Transport(url, key or os.environ.get("WHYTREE_KEY"), retries, timeout)
        self._call = self._transport.call
        self._last_moves: dict[str, Release] = {}  # by alias, as this client last saw it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def request(
        self, method: str, path: str, *, safe: bool = False, **arguments: Any
    ) -> httpx.Response:
        """Any route, with this client's key, retries and errors. `safe`: twice does no harm."""
        return self._transport.request(method, path, safe=safe, **arguments)

    # Datasets. Wherever a method takes a `file`, it takes a `Dataset` or `dataset=<id>` too.

    def inspect(self, file: Table = None, **options: object) -> Json:
        return self._study("/datasets/inspect", file, **options)

    def keep_dataset(self, file: Table, name: str | None = None, **options: object) -> Dataset:
        """The service keeps the table, applicant data and all, until `delete_dataset`."""
        fields = {"name": name, **options}
        return Dataset(**self._transport.upload("/datasets", {"file": file}, fields, safe=False))

    def datasets(self) -> list[Dataset]:
        """Newest first."""
        return [Dataset(**each) for each in self._call("GET", "datasets")]

    def dataset(self, dataset: str) -> Dataset:
        return Dataset(**self._call("GET", "datasets", dataset))

    def delete_dataset(self, dataset: Dataset | str) -> None:
        self.request("DELETE", path_of("datasets", dataset_id(dataset)))

    # Models

    def train(
        self,
        file: Table,
        target: str,
        *,
        test_file: Table = None,
        on_progress: OnProgress | None = None,
        **options: object,
    ) -> ModelSummary:
        """`options` are the fields of POST /models. It runs as a job, so it cannot time out."""
        tables = {"file": file, "test_file": test_file}
        job = self._transport.job("/models", tables, {"target": target, **options}, {}, on_progress)
        return self.model(job.model or "")

    def models(self) -> Iterator[ListedModel]:
        """Newest first."""
        return (ListedModel(**each) for each in self._transport.pages("models", {}))

    def model(self, model: str) -> ModelSummary:
        return ModelSummary(**self._call("GET", "models", model))

    def rename(self, model: str, name: str | None) -> ModelSummary:
        return ModelSummary(**self._call("PATCH", "models", model, safe=True, json={"name": name}))

    def report(self, model: str) -> Json:
        return dict(self._call("GET", "models", model, "report"))

    def checks(self, model: str) -> list[Check]:
        """The gravest first."""
        return [Check(**each) for each in self._call("GET", "models", model, "checks")]

    def export(self, model: str, format: ExportFormat = "json") -> str:
        return self._text("models", model, "export", format=format)

    def import_model(self, document: str | bytes, name: str | None = None) -> ModelSummary:
        """`document` is a model's JSON, such as `Model.export()` gives."""
        sent = {"content": document, "headers": _JSON, "params": fields({"name": name})}
        return ModelSummary(**self._call("POST", "model-imports", safe=True, **sent))

    def delete(self, model: str) -> None:
        self.request("DELETE", path_of("models", model))

    def retire(self, model: str) -> None:
        self.request("PUT", path_of("models", model, "retirement"))

    def reinstate(self, model: str) -> None:
        self.request("DELETE", path_of("models", model, "retirement"), safe=True)

    # The workbench

    def revise(self, model: str, **revision: object) -> ModelSummary:
        return ModelSummary(**self._revision(model, revision, preview=False))

    def preview(self, model: str, **revision: object) -> Json:
        """What `revise` would make, with its `report` and `checks`. Nothing is stored."""
        return self._revision(model, revision, preview=True)

    def _revision(self, model: str, revision: Json, preview: bool) -> Json:
        if revision.get("dataset"):
            revision = revision | {"dataset": dataset_id(revision["dataset"])}
        sent = {"json": revision, "params": {"preview": True} if preview else {}}
        return dict(self._call("POST", "models", model, "revisions", safe=True, **sent))

    def candidates(self, model: str, node: int, dataset: Dataset | str, **options: object) -> Json:
        parts = "models", model, "nodes", str(node), "candidates"
        return dict(self._call("GET", *parts, params=fields({"dataset": dataset, **options})))

    def policy(self, model: str) -> Json:
        return dict(self._call("GET", "models", model, "policy"))

    def document(self, model: str, dataset: Dataset | str | None = None, **options: object) -> str:
        """One printable HTML page."""
        return self._text("models", model, "document", dataset=dataset, **options)

    def evaluate(self, model: str, file: Table = None, **options: object) -> Json:
        return self._study("/evaluations", file, model=model, **options)

    def compare(self, model: str, other: str, file: Table = None, **options: object) -> Json:
        """On a table; or with `since`, `until` or `recorded`, on the decisions of `model`."""
        return self._study("/comparisons", file, model=model, other=other, **options)

    def group_rates(self, model: str, file: Table, group: str, **options: object) -> Json:
        return self._study("/group-rates", file, model=model, group=group, **options)

    # Deciding

    def predict(
        self,
        model: str,
        features: Applicant,
        *,
        reference: str | None = None,
        record: bool = True,
        idempotency_key: str | None = None,
    ) -> Answer:
        sent = {
            "model": model,
            "features": plain_values(features),
            "reference": reference,
            "record": record,
        }
        headers = _JSON | _idempotent(idempotency_key)
        # An infinity is sent as it is, so that the service's refusal names the feature.
        return Answer(**self._call("POST", "predict", content=json.dumps(sent), headers=headers))

    def predict_batch(
        self,
        model: str,
        file: Table,
        *,
        record: bool = True,
        idempotency_key: str | None = None,
        on_progress: OnProgress | None = None,
        **options: object,
    ) -> str:
        """The answers as CSV."""
        options = {"model": model, "record": record, **options}
        headers = _idempotent(idempotency_key)
        job = self._transport.job("/predict/batch", {"file": file}, options, headers, on_progress)
        return self.job_result(job.id)

    def job(self, job_id: str) -> Job:
        return Job(**self._call("GET", "jobs", job_id))

    def cancel_job(self, job_id: str) -> Job:
        return Job(**self._call("DELETE", "jobs", job_id, safe=True))

    def job_result(self, job_id: str) -> str:
        return self._text("jobs", job_id, "result")

    # Releases

    def aliases(self) -> list[Alias]:
        return [Alias(**each) for each in self._call("GET", "aliases")]

    def alias(self, alias: str) -> Alias:
        return Alias(**self._call("GET", "aliases", alias))

    def history(self, alias: str) -> list[Release]:
        """Newest first."""
        moves = [Release(**each) for each in self._call("GET", "aliases", alias, "history")]
        self._last_moves[alias] = moves[0]
        return moves

    def release(
        self,
        alias: str,
        model: str,
        why: str | None = None,
        *,
        from_number: int | None = None,
        force: bool = False,
    ) -> Release:
        """`from_number` is the last move that you saw. By default it is the alias's last now."""
        if from_number is None:
            from_number = self._last_number(alias)
        body = {"model": model, "why": why, "from_number": from_number, "force": force}
        return self._move("PUT", path_of("aliases", alias), body)

    def roll_back(
        self, alias: str, why: str | None = None, *, from_number: int | None = None
    ) -> Release:
        """Undo move `from_number`, or raise `Conflict` if it is no longer the last.

        By default that is the last release that this client saw, so a repeat undoes nothing.
        """
        if from_number is None:
            last = self._last_moves.get(alias) or self.history(alias)[0]
            from_number = last.undoes or last.number
        body = {"why": why, "from_number": from_number}
        return self._move("POST", path_of("aliases", alias, "rollback"), body)

    def remove_alias(self, alias: str, *, from_number: int | None = None) -> None:
        seen = self._last_number(alias) if from_number is None else from_number
        self.request("DELETE", path_of("aliases", alias), params={"from_number": seen})
        self._last_moves.pop(alias, None)

    def _last_number(self, alias: str) -> int:
        try:
            return self.history(alias)[0].number
        except NotFound:
            return 0

    def _move(self, method: str, path: str, body: Mapping[str, object]) -> Release:
        move = Release(**self.request(method, path, json=body).json())
        self._last_moves[move.alias] = move
        return move

    # Records and notices

    def decision(self, decision_id: str) -> Record:
        return Record(**self._call("GET", "decisions", decision_id))

    def decisions(self, **filters: str | bool | datetime) -> Iterator[Record]:
        """Newest first. `filters` are the parameters of GET /decisions."""
        return (Record(**each) for each in self._transport.pages("decisions", fields(filters)))

    def export_decisions(self, **filters: str | bool | datetime) -> str:
        """As CSV, oldest first."""
        return self._text("decisions", "export", **filters)

    def replay(self, decision_id: str) -> Replay:
        return Replay(**self._call("GET", "decisions", decision_id, "replay"))

    def review(
        self,
        decision_id: str,
        decision: Literal["approved", "declined"],
        reasons: Sequence[str] = (),
        *,
        after_review: int = 0,
        **more: str,
    ) -> Review:
        """To overrule a review, give its number as `after_review`."""
        body = {"decision": decision, "reasons": reasons, "after_review": after_review, **more}
        return Review(**self._call("POST", "decisions", decision_id, "reviews", json=body))

    def erase(self, decision_id: str, why: str) -> Record:
        return Record(
            **self._call("POST", "decisions", decision_id, "erasure", safe=True, json={"why": why})
        )

    def notice(
        self,
        decision_id: str,
        format: Literal["text", "html"] = "text",
        form: Literal["us", "eu"] | None = None,
    ) -> str:
        return self._text("decisions", decision_id, "notice", format=format, form=form)

    def issue_notice(self, decision_id: str, **details: object) -> Notice:
        return Notice(**self._call("POST", "decisions", decision_id, "notices", json=details))

    def notices(self, decision_id: str) -> list[Notice]:
        return [Notice(**each) for each in self._call("GET", "decisions", decision_id, "notices")]

    def sample_notice(self, reasons: Sequence[str]) -> str:
        """As HTML."""
        body = {"reasons": [{"text": text} for text in reasons]}
        return self.request("POST", "/notice-samples", safe=True, json=body).text

    def notice_settings(self) -> Json | None:
        return self._call("GET", "notice-settings") or None

    def set_notice_settings(self, **settings: object) -> Json:
        return dict(self._call("PUT", "notice-settings", json=settings))

    # Watching

    def monitoring(self, model: str, **period: str | datetime) -> Json:
        return dict(self._call("GET", "models", model, "monitoring", params=fields(period)))

    def upload_outcomes(self, model: str, file: Table, **options: object) -> Json:
        return self._study("/outcomes", file, model=model, **options)

    def me(self) -> Identity:
        return Identity(**self._call("GET", "me"))

    def health(self) -> Json:
        return dict(self._call("GET", "health"))

    def liveness(self) -> Json:
        return dict(self._call("GET", "health", "live"))

    def metrics(self) -> str:
        return self._text("metrics")

    def _study(self, path: str, file: Table, **options: object) -> Json:
        return dict(self._transport.upload(path, {"file": file}, options))

    def _text(self, *parts: str, **parameters: object) -> str:
        return self.request("GET", path_of(*parts), params=fields(parameters)).text


def _idempotent(key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": key or str(uuid.uuid4())}
