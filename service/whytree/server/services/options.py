"""The options of each task: the library's, and the names of what is stored."""

from datetime import datetime
from typing import Annotated

import orjson
from pydantic import Field, StringConstraints

from whytree.data.options import ApplicantOptions, FileOptions, OutcomeOptions, ReadingOptions
from whytree.learn.options import TrainingOptions
from whytree.learn.revise.options import Revision
from whytree.model.types import Frozen, Text
from whytree.study.options import (
    ComparisonOptions,
    DocumentOptions,
    EvaluationOptions,
    GroupOptions,
)

ID_PATTERN = "^[A-Za-z0-9_-]{1,64}$"
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


ModelName = Annotated[
    str, Field(pattern=f"^{NAME_PATTERN}$", description="A model's id or an alias.")
]
Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$"
    ),
    Field(description="What people call it."),
]


class OfModel(Frozen):
    model: ModelName


class OnDataset(FileOptions):
    dataset: str | None = Field(None, pattern=ID_PATTERN, description="A stored dataset's id.")


class Named(Frozen):
    name: Name | None = None


class Period(OfModel):
    since: datetime | None = None
    until: datetime | None = None


class BatchOptions(OfModel, ApplicantOptions):
    record: bool = Field(True, description="False asks for a what-if that leaves no record.")

    def fingerprint(self) -> bytes:
        """Stored with an idempotency key, so options that came later count only if they are set."""
        order = (
            "separator",
            "decimal",
            "header_line",
            "encoding",
            "sheet",
            "model",
            "reference_column",
            "record",
        )
        later = ("encoding", "sheet", "reference_column")
        values = {name: getattr(self, name) for name in order}
        return orjson.dumps({n: value for n, value in values.items() if value or n not in later})


class DatasetRequest(Named, FileOptions):
    pass


class InspectionRequest(OnDataset, ReadingOptions):
    pass


class TrainingRequest(Named, OnDataset, TrainingOptions):
    pass


class RevisionBody(Named, OnDataset, Revision):
    """What is left out stays as it was."""


class RevisionRequest(OfModel, RevisionBody):
    preview: bool = False


class _InAQuery(OnDataset, OutcomeOptions):
    """A URL has less room than a form."""

    adverse: list[Text] = Field([], max_length=20, description="Beside the model's own.")
    ignore_labels: list[Text] = Field([], max_length=20, description="Beside the model's own.")


class CandidatesQuery(_InAQuery):
    dataset: str = Field(pattern=ID_PATTERN, description="A stored dataset's id.")


class CandidatesRequest(OfModel, CandidatesQuery):
    node: int


class DocumentQuery(_InAQuery, DocumentOptions):
    pass


class DocumentRequest(OfModel, DocumentQuery):
    pass


class EvaluationRequest(OfModel, OnDataset, EvaluationOptions):
    pass


class GroupRequest(OfModel, OnDataset, GroupOptions):
    pass


class ComparisonRequest(Period, OnDataset, ComparisonOptions):
    other: ModelName
    recorded: bool = Field(
        False, description="In place of a table: the decisions of `model`. A period implies it."
    )

    @property
    def reads_records(self) -> bool:
        return self.recorded or bool(self.since or self.until)


class OutcomeRequest(OfModel, OutcomeOptions, ApplicantOptions):
    pass
