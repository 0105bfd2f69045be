"""The options of each study."""

from typing import Annotated

from pydantic import Field

from whytree.data.options import ApplicantOptions, OutcomeOptions
from whytree.model.types import Text

Bands = Annotated[
    list[float], Field(max_length=100, description="For numbers: where each new band starts.")
]


class EvaluationOptions(OutcomeOptions):
    amount: Text | None = Field(None, description="A column with the size of each loan.")
    margin: float | None = Field(
        None, gt=0, le=1000, description="What a good loan earns, as a share of its amount."
    )
    by: Text | None = Field(None, description="Any column. Each of its groups gets the figures.")
    bands: Bands = Field([])
    loss_ratio: float | None = Field(
        None, gt=0, le=1e6, description="With `margin`. By default, that of the model's cut-off."
    )


class ComparisonOptions(OutcomeOptions, ApplicantOptions):
    """Outcomes are used where the table has them."""


class GroupOptions(ComparisonOptions):
    group: Text = Field(description="A column that the model does not read.")
    bands: Bands = Field([])
    reference_group: Text | None = Field(None, description="By default, the largest.")


class DocumentOptions(EvaluationOptions):
    purpose: Text | None = Field(None, description="What the model is for, in your own words.")
