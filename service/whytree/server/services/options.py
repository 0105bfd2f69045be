"""The options that come with an uploaded file."""

from typing import Annotated

import orjson
from pydantic import Field

from whytree.data.options import ApplicantOptions, Labels
from whytree.model.types import Text

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


ModelName = Annotated[
    str, Field(pattern=f"^{NAME_PATTERN}$", description="A model's id or an alias.")
]


class ScoringOptions(ApplicantOptions):
    model: ModelName


class BatchOptions(ScoringOptions):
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
