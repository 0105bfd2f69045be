"""The bodies that the service answers with. The client shares them: import only pydantic."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Value = bool | int | float | str | None
Decision = Literal["approved", "referred", "declined"]
Method = Literal["auto", "cart", "scorecard"]
Metrics = dict[str, float | None]
ExportFormat = Literal["json", "text", "policy", "table", "svg", "sql", "pmml"]


class Problem(BaseModel):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the way out.")
    field: str | None = Field(
        None, description="The field at fault, if one is.", exclude_if=lambda field: not field
    )


class Step(BaseModel):
    feature: str
    question: str
    threshold: float | None
    value: Value
    answer: bool | None = Field(description="Null if the question cannot judge the value.")
    points: int | None = Field(
        None,
        description="On the last question of each tree of a scorecard.",
        exclude_if=lambda points: points is None,
    )
    note: str | None = Field(None, exclude_if=lambda note: note is None)


class PrincipalReason(BaseModel):
    feature: str
    value: Value
    text: str
    code: str | None
    on_path: bool


class Recourse(BaseModel):
    changes: dict[str, Value]
    labels: dict[str, str] = Field(
        {}, description="Those that the lender gave.", exclude_if=lambda labels: not labels
    )


class Answer(BaseModel):
    """Decision models give `decision` and `risk`; the others give `prediction`."""

    id: str | None = Field(None, description="The record's id. Absent under `record: false`.")
    model: str
    reference: str | None = None
    decision: Decision | None = None
    risk: float | None = None
    score: int | None = Field(None, description="A scorecard's: the sum of the path's points.")
    prediction: str | float | None = None
    probabilities: dict[str, float] | None = None
    leaf: int | None
    reason: str = Field(description="The exact path of questions.")
    path: list[Step]
    principal_reasons: list[PrincipalReason] = []
    recourse: list[Recourse] = []
    warnings: list[str]


class ReviewReason(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Text
    code: Text | None = None


class Review(BaseModel):
    number: int
    at: datetime
    by: str
    reviewer: str | None
    decision: Decision
    reasons: list[ReviewReason]
    note: str | None


class Erasure(BaseModel):
    at: datetime
    by: str
    why: str
    completed_at: datetime | None = Field(
        description="When the values had left the store's files. Null until then."
    )


class Release(BaseModel):
    """One move of an alias. `model` is null where the alias was removed."""

    alias: str
    number: int
    model: str | None
    previous: str | None
    at: datetime
    by: str
    why: str | None
    undoes: int | None = Field(description="For a rollback, the number of the move that it undid.")
    forced: bool = Field(description="Whether `force` overrode the check that the model fits.")


class Record(Answer):
    """The answer as it was issued, and what has happened since."""

    id: str
    at: datetime
    caller: str
    alias: str | None
    release: Release | None = Field(
        None, description="The move that had put the model behind the alias."
    )
    inputs: dict[str, Value] | None = Field(description="Null once they are erased.")
    final_decision: Decision | None = Field(description="After the last review.")
    reviews: list[Review]
    erasure: Erasure | None


class RecordPage(BaseModel):
    decisions: list[Record]
    next: str | None = Field(description="Send it as `after` for the next page.")


class Replay(BaseModel):
    matches: bool = Field(description="On the outcome, the risk, the score and the path.")
    differences: list[str] = Field(description="Those of their fields that differ.")
    reasons_then: list[PrincipalReason] = Field(description="As they were issued.")
    reasons_now: list[PrincipalReason] = Field(description="A later release may improve them.")
    replayed: Answer


class Notice(BaseModel):
    number: int
    at: datetime
    by: str
    form: Literal["us", "eu"]
    review: int = Field(description="The last review that it tells of, or 0.")
    details: dict[str, Any] = Field(description="As sent. The next notice starts from them.")
    text: str
    html: str


class OfferedFeature(BaseModel):
    name: str
    type: Literal["number", "category"]


class Input(OfferedFeature):
    """A feature that every applicant must have."""

    label: str | None
    blanks: bool = Field(description="Whether training saw a blank.")
    blank_means: str | None
    categories: list[str]
    order: list[str] = Field(description="Categories from best to worst, if that was declared.")
    values: list[float] = Field(description="The amounts in training, if they were few.")
    special: dict[str, str]
    minimum: float | None
    maximum: float | None
    typical: Value


class LeftOut(BaseModel):
    """A column, and a guard's objection to it."""

    model_config = ConfigDict(frozen=True)

    name: str
    why: str


class Period(BaseModel):
    """The earliest and the latest date of a column."""

    model_config = ConfigDict(frozen=True)

    column: str
    first: str
    last: str


class DataFacts(BaseModel):
    """Which table it was, without any of its rows."""

    model_config = ConfigDict(frozen=True)

    rows: int = Field(ge=0)
    fingerprint: str | None = Field(
        None, description="Of the model's columns, whatever the file's form or order."
    )
    period: Period | None = None


class LabelledMetrics(BaseModel):
    train: Metrics
    validation: Metrics | None
    test: Metrics | None


class ScorecardFacts(BaseModel):
    """A score of `base_score` stands for `base_odds` good to 1 adverse."""

    base_score: int
    base_odds: float
    points_to_double: int
    questions: int
    lowest_score: int
    highest_score: int
    declines_below: int = Field(description="The cut-off, as a score.")
    approves_from: int = Field(description="Higher than that where there is a referral band.")


class ModelSummary(BaseModel):
    id: str
    name: str | None = Field(None, description="What people call it. It is no part of the id.")
    imported: bool = Field(False, description="If so, its figures are its file's own claim.")
    task: Literal["decision", "classification", "regression"]
    method: Method
    target: str
    labels: list[str]
    adverse: str | None = Field(description="Several labels are joined by ` or `.")
    adverse_labels: list[str]
    ignored_labels: list[str]
    cutoff: float | None
    refer_from: float | None
    scorecard: ScorecardFacts | None = None
    revises: str | None
    data: DataFacts | None = Field(None, description="What it was trained or recounted on.")
    rows: int
    leaves: int
    features: list[OfferedFeature]
    inputs: list[Input]
    excluded: list[LeftOut]
    allowed: list[LeftOut] = Field(description="Guards that `allow` overrode.")
    directions: dict[str, dict[str, str]]
    rules: list[str]
    importances: dict[str, float]
    metrics: LabelledMetrics
    warnings: list[str]


class Check(BaseModel):
    """Something that a person should look at before a release."""

    code: str = Field(description="Stable, for programs.")
    severity: Literal["error", "warning", "info"]
    feature: str | None
    message: str
    remedy: str


class Headline(BaseModel):
    """What tells models apart in a list. All null for a damaged one."""

    method: Method | None = None
    auc: float | None = Field(None, description="On rows that it was not fitted to, if any were.")
    cutoff: float | None = None
    min_score: int | None = Field(None, description="A scorecard's cut-off, as a score.")


class ListedModel(Headline):
    id: str
    name: str | None = None
    imported: bool = False
    task: str
    target: str
    rows: int
    leaves: int
    revises: str | None
    created_at: datetime
    retired_at: datetime | None
    retired_by: str | None
    aliases: list[str]


class Identity(BaseModel):
    name: str = Field(description="The key's; or `local`, where the service has no keys.")
    roles: list[str]


class ModelPage(BaseModel):
    models: list[ListedModel]
    next: str | None = Field(description="Send it as `after` for the next page.")


class Dataset(BaseModel):
    """A table that is kept. It holds applicant data, and no call gives it back."""

    id: str
    name: str | None
    created_at: datetime
    created_by: str
    bytes: int
    rows: int
    columns: list[str]
    reading: dict[str, str | int] = Field(description="The options that it is read with.")


class Alias(BaseModel):
    name: str
    model: str


class Job(BaseModel):
    id: str
    kind: Literal["training", "batch"]
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    stage: str
    progress: float
    model: str | None = Field(description="The model that a finished training made.")
    result: str | None = Field(description="Where to get the result, once the job is done.")
    error: Problem | None
