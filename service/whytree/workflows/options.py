"""The options that come with an uploaded file."""

from typing import Annotated, Literal

from pydantic import Field

from whytree.ingest.options import FileOptions, Labels, ReadingOptions
from whytree.tree.nodes import MAX_DEPTH
from whytree.tree.training import CriterionName, ThresholdStyle
from whytree.tree.types import Share, Text

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class TrainingOptions(ReadingOptions):
    target: str = Field(description="The column to predict.")
    method: Literal["auto", "cart"] = Field(
        "auto", description="`auto` finds the best small tree; `cart` is the textbook greedy tree."
    )
    criterion: CriterionName | None = Field(None, description="`gini` or `squared_error` if unset.")
    max_depth: int | None = Field(None, ge=1, le=MAX_DEPTH)
    max_leaves: int | None = Field(None, ge=2, le=10**9, description="The best splits come first.")
    min_leaf_rows: int | None = Field(None, ge=1, le=10**9)
    ccp_alpha: float = Field(0.0, ge=0, description="The price of a leaf, in impurity.")
    thresholds: ThresholdStyle = Field("round", description="Where in a gap a threshold lies.")
    folds: int | None = Field(
        None, ge=0, le=20, description="Cross-validation folds: 5 if unset, 0 to skip."
    )
    holdout: float | None = Field(None, gt=0, lt=1, description="The share of rows to test on.")
    cutoff: Share | None = Field(None, description="Decline at or above this risk.")
    refer_from: Share | None = Field(None, description="Refer from this risk up to the cut-off.")


ModelName = Annotated[
    str, Field(pattern=f"^{NAME_PATTERN}$", description="A model's id or an alias.")
]


class ScoringOptions(FileOptions):
    model: ModelName
    reference_column: Text | None = Field(
        None,
        description="By default `reference`, or else the column that training left out as ids.",
    )


class BatchOptions(ScoringOptions):
    record: bool = Field(True, description="False asks for a what-if that leaves no record.")

    def fingerprint(self) -> bytes:
        """Stored with an idempotency key, so options that came later count only if they are set."""
        later = ("encoding", "sheet", "reference_column")
        unset = {name for name in later if getattr(self, name) is None}
        return self.model_dump_json(exclude=unset).encode()


class ComparisonOptions(ScoringOptions):
    other: ModelName


class GroupOptions(ScoringOptions):
    group: Text = Field(description="A column that the model does not read.")


class OutcomeOptions(ScoringOptions):
    outcome: Text | None = Field(
        None, description="Its column, if not named as the model's target."
    )
    adverse: Labels = Field([], description="Beside the model's own. The other labels are good.")
    ignore_labels: Labels = Field(
        [], description="Beside the model's own. Their rows are left out."
    )
