"""The options that say how a table is read."""

import codecs
import re
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from whytree.data.names import suggestion
from whytree.errors import InvalidInput
from whytree.model.features import MAX_LEVELS
from whytree.model.policy import Wording
from whytree.model.types import Direction, Frozen, Task, Text


def _as_texts(given: Any) -> Any:
    """One or several; in Python a label may be 1 or True, and a column may be named 0."""
    several = given if isinstance(given, list | tuple | set) else [] if given is None else [given]
    return [each if isinstance(each, dict | list) else str(each) for each in several]


Labels = Annotated[list[Text], BeforeValidator(_as_texts), Field(max_length=MAX_LEVELS)]
Names = Annotated[list[str], BeforeValidator(_as_texts)]


class ColumnOptions(Wording):
    type: Literal["number", "category"] | None = None
    direction: Direction | None = Field(None, description="How risk may move as the amount rises.")
    special: dict[Annotated[str, Field(coerce_numbers_to_str=True)], Text] = Field(
        {}, description="Codes that are no amounts, with meanings."
    )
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

    separator: str | None = Field(
        None, pattern=r'^(tab|[^"\r\n\x00])$', description="Between cells: one character, or `tab`."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header_line: int | None = Field(
        None, ge=0, description="The line with the column names, or 0 if there is none."
    )
    encoding: str | None = Field(None, max_length=40, description="Such as cp1251 or shift_jis.")
    sheet: Text | None = Field(None, description="A workbook's sheet, by name.")

    @field_validator("encoding")
    @classmethod
    def _is_a_character_set(cls, encoding: str | None) -> str | None:
        """Python also has codecs that unpack or unescape."""
        try:
            name = codecs.lookup(encoding or "utf-8").name
            "".encode(name)  # refuses those that make no text
        except LookupError, ValueError:
            name = None
        if name is None or re.search("escape|idna|puny|utf-7", name):
            raise ValueError("it is no known encoding, such as utf-8, cp1251 or shift_jis")
        return encoding


class ReadingOptions(FileOptions):
    target: str | None = Field(None, description="The column to predict.")
    task: Task | None = Field(None, description="Inferred from the target if left out.")
    adverse: Labels = Field([], description="The labels that mean decline. The others are good.")
    ignore_labels: Labels = Field([], description="Rows with these labels are left out.")
    weight: str | None = Field(None, description="A column of row weights.")
    split_by: str | None = Field(None, description="A date column; the latest rows are held out.")
    date_format: str | None = Field(None, description="For `split_by`, such as `%d/%m/%Y`.")
    exclude: Names = Field([], description="Columns to leave out.")
    allow: Names = Field([], description="Columns to use although a guard objects.")
    columns: dict[str, ColumnOptions] = Field({}, description="JSON, by column name.")


class ApplicantOptions(FileOptions):
    reference_column: Text | None = Field(
        None,
        description="By default `reference`, or else the column that training left out as ids.",
    )


class OutcomeOptions(FileOptions):
    outcome: Text | None = Field(
        None, description="Its column, if not named as the model's target."
    )
    adverse: Labels = Field([], description="Beside the model's own. The other labels are good.")
    ignore_labels: Labels = Field(
        [], description="Beside the model's own. Their rows are left out."
    )


def checked[Options: BaseModel](kind: type[Options], given: object) -> Options:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise invalid_fields(error.errors(), kind.model_fields) from None


def invalid_fields(errors: Sequence[Any], known: Collection[str] = ()) -> InvalidInput:
    """From pydantic's errors. `known` are the fields to suggest for an unknown one."""
    faults, fields = [], []
    for error in errors[:5]:
        place = [str(part)[:80] for part in error["loc"] if part not in ("body", "query", "path")]
        message = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if error["type"] == "extra_forbidden":
            message = "There is no such field." + suggestion(place[-1], known)
        fields.append(".".join(place))
        faults.append(f"`{fields[-1] or 'body'}`: {message}")
    return InvalidInput("invalid_request", " ".join(faults), fields[0])
