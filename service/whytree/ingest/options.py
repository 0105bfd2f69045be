"""The options that say how a training file is read."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from whytree.tree.policy import Wording
from whytree.tree.types import Direction, Frozen, Task, Text


class ColumnOptions(Wording):
    type: Literal["number", "category"] | None = None
    direction: Direction | None = Field(None, description="How risk may move as the amount rises.")
    special: dict[str, Text] = Field({}, description="Codes that are no amounts, with meanings.")
    order: tuple[Annotated[Text, Field(coerce_numbers_to_str=True)], ...] = Field(
        (), description="A category's values, from best to worst."
    )

    @model_validator(mode="after")
    def _only_categories_have_an_order(self) -> Self:
        if self.order and self.type == "number":
            raise ValueError("`order` is for categories; give a number a `direction`")
        return self

    @property
    def declares_category(self) -> bool:
        return self.type == "category" or bool(self.order)

    @property
    def declares_amounts(self) -> bool:
        """Whether it says something that could be said only of amounts."""
        return self.type == "number" or bool(
            self.direction or self.special or self.low or self.high
        )


class FileOptions(Frozen):
    """Settle what a file leaves ambiguous."""

    separator: Literal[",", ";", "|", "tab"] | None = Field(None, description="Between cells.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header_line: int | None = Field(None, ge=1, description="The line with the column names.")


class ReadingOptions(FileOptions):
    target: str | None = Field(None, description="The column to predict.")
    task: Task | None = Field(None, description="Inferred from the target if left out.")
    adverse: str | None = Field(None, description="The label that means decline.")
    weight: str | None = Field(None, description="A column of row weights.")
    split_by: str | None = Field(None, description="A date column; the latest rows are held out.")
    date_format: str | None = Field(None, description="For `split_by`, such as `%d/%m/%Y`.")
    exclude: list[str] = Field([], description="Columns to leave out.")
    allow: list[str] = Field([], description="Columns to use although a guard objects.")
    columns: dict[str, ColumnOptions] = Field({}, description="JSON, by column name.")
