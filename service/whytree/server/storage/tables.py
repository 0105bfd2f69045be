"""The current schema. A change here needs a migration; a test compares the two."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)  # fmt: skip

metadata = MetaData()
# Ids sort by their bytes. PostgreSQL's usual collation would be slower, and no more right.
Id = Text().with_variant(Text(collation="C"), "postgresql")


def _text(name: str, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable)


def _time(name: str, nullable: bool = False) -> Column[int]:
    """Microseconds since 1970, in UTC."""
    return Column(name, BigInteger, nullable=nullable)


def _partial_index(name: str, *columns: str, unique: bool = False) -> Index:
    present = text(f"{columns[0]} IS NOT NULL")
    return Index(name, *columns, unique=unique, sqlite_where=present, postgresql_where=present)


models = Table(
    "models",
    metadata,
    Column("id", Id, primary_key=True),
    _time("created_at"),
    _text("task"),
    _text("target"),
    Column("rows", BigInteger, nullable=False),
    Column("leaves", Integer, nullable=False),
    _text("revises", nullable=True),
    _time("retired_at", nullable=True),
    _text("retired_by", nullable=True),
    Column("document", LargeBinary),  # empty where models are files
    _text("name", nullable=True),
    Column("imported", Boolean, nullable=False, server_default=false()),
)
model_authors = Table(
    "model_authors",
    metadata,
    Column("model", Id, primary_key=True),  # outlives the model, which may be imported again
    Column("name", Text, primary_key=True),
)
aliases = Table(
    "aliases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("model", Id, ForeignKey("models.id"), nullable=False),
)
alias_moves = Table(
    "alias_moves",
    metadata,
    Column("alias", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    _time("at"),
    _text("by"),
    _text("previous", nullable=True),
    _text("model", nullable=True),
    _text("why", nullable=True),
    Column("undoes", Integer),  # for a rollback, the number of the move that it undid
    Column("forced", Boolean, nullable=False, server_default=false()),
)
# An answer without the applicant's values, or a scorecard's phrasebook. Many decisions share one.
explanations = Table("explanations", metadata, Column("id", Id, primary_key=True), _text("body"))
decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),  # see `ids`
    Column("model", Id, ForeignKey("models.id"), nullable=False),
    _text("alias", nullable=True),
    _text("caller"),
    _text("reference", nullable=True),
    _text("decision", nullable=True),
    Column("explanation", Id, nullable=False),
    _text("inputs", nullable=True),
    _text("recourse", nullable=True),
    _text("warnings", nullable=True),
    _text("idempotency_key", nullable=True),
    _text("request_hash", nullable=True),
    _text("parts", nullable=True),
    Index("decisions_by_model", "model", "id"),
    Index("decisions_by_decision", "decision", "id"),
    Index(
        "decisions_by_reference",
        text("lower(reference)"),
        "id",
        sqlite_where=text("reference IS NOT NULL"),
        postgresql_where=text("reference IS NOT NULL"),
    ),
    _partial_index("decisions_by_key", "idempotency_key", "caller", unique=True),
)
batches = Table(
    "batches",
    metadata,
    Column("id_prefix", Id, primary_key=True),
    _text("task", nullable=True),
    _text("caller"),
    _text("model"),
    _text("state"),
    _time("seen_at"),
    Column("position", Id),  # once it is recorded; the ids of a batch of 0.1.0 hold their own time
    _text("idempotency_key", nullable=True),
    _text("request_hash", nullable=True),
    Index("batches_by_state", "state"),
    _partial_index("batches_by_position", "position"),
    _partial_index("batches_by_key", "idempotency_key", "caller"),
)
erasures = Table(
    "erasures",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    _time("at"),
    _text("by"),
    _text("why"),
    _time("completed_at", nullable=True),
    Index("erasures_by_completion", "completed_at"),
)
reviews = Table(
    "reviews",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    _time("at"),
    _text("by"),
    _text("reviewer", nullable=True),
    _text("decision"),
    _text("reasons"),
    _text("note", nullable=True),
)
notices = Table(
    "notices",
    metadata,
    Column("decision_id", Id, ForeignKey("decisions.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    _time("at"),
    _text("by"),
    _text("form"),
    Column("review", Integer, nullable=False),  # the last review that it tells of, or 0
    _text("text"),
    _text("html"),
    _text("details", nullable=True),  # JSON
    # What an erasure leaves of the three above. Empty where they name nobody.
    _text("erased_text", nullable=True),
    _text("erased_html", nullable=True),
    _text("erased_details", nullable=True),
)
outcomes = Table(
    "outcomes",
    metadata,
    Column("reference", Text, primary_key=True),
    Column("adverse", Boolean, nullable=False),
    _time("at"),
)
datasets = Table(
    "datasets",
    metadata,
    Column("id", Id, primary_key=True),
    _time("seen_at"),
    _text("facts", nullable=True),  # JSON; empty until it is whole, and once it is deleted
)
dataset_parts = Table(
    "dataset_parts",
    metadata,
    Column("dataset", Id, ForeignKey("datasets.id"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
preferences = Table("preferences", metadata, Column("name", Text, primary_key=True), _text("body"))
write_checks = Table("write_checks", metadata, Column("filler", LargeBinary, nullable=False))
keys = Table(
    "keys",
    metadata,
    Column("name", Text, primary_key=True),
    _text("hash"),
    _text("roles"),
    _time("created_at"),
    _time("revoked_at", nullable=True),
)
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    _text("kind"),
    _text("caller"),
    _text("state"),
    _text("stage"),
    Column("progress", Double, nullable=False),
    _time("seen_at"),
    _text("model", nullable=True),
    _text("error", nullable=True),
)
job_outputs = Table(
    "job_outputs",
    metadata,
    Column("job", Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
