"""The lender's side of a decision model: cut-offs, knock-out rules and wording."""

from typing import Literal, Self

from pydantic import Field, model_validator

from whytree.answers import Decision
from whytree.tree.features import BLANK, Feature
from whytree.tree.types import Frozen, Share, Text


class Phrase(Frozen):
    reason: Text | None = Field(None, description="The lender's sentence for the reason.")
    code: Text | None = Field(None, description="The lender's code for the reason.")


class Wording(Phrase):
    """How one feature is spoken of. The most specific phrase that applies is used."""

    label: Text | None = Field(None, description="The feature's name in reasons and notices.")
    fixed: bool = Field(False, description="The applicant cannot change it, so recourse does not.")
    low: Phrase | None = Field(None, description="For an amount that is too low.")
    high: Phrase | None = Field(None, description="For an amount that is too high.")
    missing: Phrase | None = Field(None, description="For a blank.")
    values: dict[str, Phrase] = Field({}, description="By category or special value.")


class KnockOut(Phrase):
    """Declines whoever meets any one of its conditions, whatever the tree says."""

    feature: Text
    below: float | None = None
    at_least: float | None = None
    one_of: tuple[Text, ...] = Field((), description="Categories or special values that decline.")
    missing: Literal["decline", "refer", "pass"] = Field("refer", description="What a blank does.")

    def codes(self, feature: Feature) -> list[int]:
        """The codes of the levels that it declines."""
        codes = [feature.levels.index(level) + 1 for level in self.one_of]
        return [BLANK, *codes] if self.missing == "decline" else codes

    @model_validator(mode="after")
    def _can_fire_and_pass(self) -> Self:
        if (self.below, self.at_least, self.one_of) == (None, None, ()) and (
            self.missing != "decline"
        ):
            raise ValueError("a knock-out rule needs below, at_least, one_of or missing=decline")
        if self.below is not None and self.at_least is not None and self.below >= self.at_least:
            raise ValueError("below must be less than at_least, or every amount is declined")
        return self


class Policy(Frozen):
    cutoff: Share = Field(description="Decline at or above this risk.")
    cutoff_is_default: bool = False
    refer_from: Share | None = Field(None, description="Refer from this risk up to the cut-off.")
    knock_outs: tuple[KnockOut, ...] = ()
    features: tuple[Feature, ...] = Field(
        (), description="For knock-out rules: features the tree lacks, or its own with more levels."
    )
    wording: dict[str, Wording] = Field({})

    @model_validator(mode="after")
    def _band_is_below_cutoff(self) -> Self:
        if self.refer_from is not None and self.refer_from >= self.cutoff:
            raise ValueError(f"refer_from must be below the cutoff, which is {self.cutoff}")
        return self

    def decision(self, risk: float) -> Decision:
        if risk >= self.cutoff:
            return "declined"
        return "referred" if self.refer_from is not None and risk >= self.refer_from else "approved"
