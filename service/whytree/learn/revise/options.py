"""What a revision may ask for."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from whytree.data.options import OutcomeOptions
from whytree.errors import InvalidInput
from whytree.model.features import MAX_AMOUNT, MAX_LEVELS
from whytree.model.nodes import MAX_LEAVES
from whytree.model.policy import CutoffGoal, KnockOut, Wording
from whytree.model.types import Frozen, Share, Text

MAX_EDITS = 200


class NewKnockOut(KnockOut):
    otherwise: tuple[Text, ...] = Field(
        (),
        description="For a category that the tree lacks: the values that pass.",
    )


class ColumnRevision(Wording):
    special: dict[str, Text] = Field({}, description="Meanings for the values that it already has.")


class Ask(Frozen):
    """Yes for an amount under `below`, for the values in `one_of`, and for a blank if `missing`."""

    feature: Text
    below: float | None = Field(None, ge=-MAX_AMOUNT, le=MAX_AMOUNT, strict=True)
    one_of: tuple[Annotated[Text, Field(coerce_numbers_to_str=True)], ...] = Field(
        (), max_length=MAX_LEVELS, description="Categories or special values."
    )
    missing: bool = False

    @model_validator(mode="after")
    def _can_be_yes(self) -> Self:
        if self.below is None and not self.one_of and not self.missing:
            raise ValueError("a question needs `below`, `one_of` or `missing`")
        return self


class Edit(Frozen):
    node: int | None = Field(
        None,
        ge=0,
        strict=True,
        description="As numbered in the model that is revised. Without it, `ask` adds a step to a "
        "scorecard.",
    )
    prune: bool = Field(False, description="Make it a leaf.")
    remove: bool = Field(False, description="In a scorecard, take out this one step.")
    ask: Ask | None = Field(None, description="Its question. What lies below is kept.")
    grow: int | None = Field(
        None, ge=2, le=MAX_LEAVES, description="Search below it anew, for at most these leaves."
    )

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.prune + self.remove + bool(self.ask or self.grow) != 1:
            raise ValueError("an edit has `prune`, or `remove`, or one or both of `ask` and `grow`")
        return self


class Revision(CutoffGoal, OutcomeOptions):
    """What is left out stays as it was."""

    cutoff: Share | None = None
    refer_from: Share | None = Field(None, description="Null removes the referral band.")
    knock_outs: list[NewKnockOut] | None = Field(
        None, max_length=100, description="Replaces them all."
    )
    columns: dict[str, ColumnRevision] = Field(
        {}, description="Only the fields that are sent change."
    )
    allow: list[Text] = Field([], description="Protected attributes that a rule may read.")
    edits: list[Edit] = Field(
        [], max_length=MAX_EDITS, description="In order. They need a dataset."
    )
    amount: Text | None = Field(None, description="The dataset's column with each loan's size.")


def invalid_edit(index: int, edit: Edit, fault: str) -> InvalidInput:
    field = f"edits.{index}"
    place = "" if edit.node is None else f", on node {edit.node}"
    return InvalidInput("invalid_edit", f"`{field}`{place}: {fault}.", field)
