"""The lender's side of a decision model: cut-offs, knock-out rules and wording."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from whytree.answers import Decision
from whytree.model.features import Feature
from whytree.model.levels import BLANK
from whytree.model.types import Floats, Frozen, Ints, Share, Text

DECISIONS: tuple[Decision, ...] = ("approved", "referred", "declined")
APPROVED, REFERRED, DECLINED = range(3)
MOST_REASONS = 4  # more rarely help an applicant, though none that is needed is ever cut


def approval_limit(cutoff: Floats | float, refer_from: float | None) -> Floats | float:
    return cutoff if refer_from is None else np.minimum(cutoff, refer_from)


def decide(
    risk: Floats | float,
    worst_risk: Floats | float,
    cutoff: Floats | float,
    refer_from: float | None = None,
) -> Ints:
    """The one way from risks to places in `DECISIONS`, for applicants and for figures alike.

    `worst_risk` is the highest that an applicant could get by stating the values they left out.
    """
    is_not_approved = worst_risk >= approval_limit(cutoff, refer_from)
    return np.add(is_not_approved, risk >= cutoff, dtype=np.intp)


class Phrase(Frozen):
    reason: Text | None = Field(None, description="The lender's sentence for the reason.")
    code: Text | None = Field(None, description="The lender's code for the reason.")


class Wording(Phrase):
    """How one feature is spoken of. The most specific phrase that applies is used."""

    label: Text | None = Field(None, description="The feature's name in reasons and notices.")
    fixed: bool = Field(False, description="The applicant cannot change it, so recourse does not.")
    source: Literal["bureau"] | None = Field(
        None, description="For data from a credit bureau, which a notice must then name."
    )
    low: Phrase | None = Field(None, description="For an amount that is too low.")
    high: Phrase | None = Field(None, description="For an amount that is too high.")
    missing: Phrase | None = Field(None, description="For a blank.")
    amount: Phrase | None = Field(
        None, description="For any amount, where only a value with a meaning would pass."
    )
    blank_means: Text | None = Field(
        None, description="What a blank stands for. Only then may it earn an approval."
    )
    values: dict[str, Phrase] = Field({}, description="By category or special value.")


class KnockOut(Phrase):
    """Fires for whoever meets any one of its conditions."""

    feature: Text
    below: float | None = None
    at_least: float | None = None
    one_of: tuple[Text, ...] = Field((), description="Categories or special values that fire.")
    missing: Literal["decline", "refer", "pass"] = Field("refer", description="What a blank does.")
    action: Literal["decline", "refer"] = Field(
        "decline", description="Decline whatever the tree says, or refer whom it would approve."
    )

    @property
    def declines(self) -> bool:
        return self.action == "decline"

    @property
    def decision(self) -> Decision:
        return "declined" if self.declines else "referred"

    def codes(self, feature: Feature) -> list[int]:
        """The codes of the levels for which it fires."""
        codes = feature.codes_of(self.one_of)
        return [BLANK, *codes] if self.missing == "decline" else codes

    @model_validator(mode="after")
    def _can_fire_and_pass(self) -> Self:
        if (self.below, self.at_least, self.one_of) == (None, None, ()) and (
            self.missing != "decline"
        ):
            raise ValueError("a knock-out rule needs below, at_least, one_of or missing=decline")
        if self.below is not None and self.at_least is not None and self.below >= self.at_least:
            raise ValueError("below must be less than at_least, or it fires for every amount")
        if self.missing == "decline" and not self.declines:
            raise ValueError("a rule that refers cannot decline a blank; give that its own rule")
        return self


class CutoffGoal(Frozen):
    """Other ways to set the cut-off than to name it."""

    approval_rate: float | None = Field(
        None, gt=0, le=1, description="Set the cut-off that approves the nearest share."
    )
    max_adverse_rate: Share | None = Field(
        None, description="Set the highest cut-off at which no more of the approved are adverse."
    )
    loss_ratio: float | None = Field(
        None,
        ge=1e-6,
        le=1e6,
        description="What a bad loan loses over what a good one earns. Cut off at break-even.",
    )

    min_score: int | None = Field(
        None, ge=-100_000, le=100_000, description="For a scorecard: decline below this score."
    )

    @property
    def text(self) -> str:
        if self.min_score is not None:
            return f"a least score of {self.min_score}"
        if self.approval_rate is not None:
            return f"an approval rate near {100 * self.approval_rate:g}%"
        if self.max_adverse_rate is not None:
            return f"at most {100 * self.max_adverse_rate:g}% adverse among the approved"
        return f"break-even where a bad loan loses {self.loss_ratio:g} times what a good one earns"


class Policy(Frozen):
    cutoff: Share = Field(description="Decline at or above this risk.")
    cutoff_is_default: bool = False
    cutoff_goal: CutoffGoal | None = Field(None, description="What it was chosen for, at the time.")
    refer_from: Share | None = Field(None, description="Refer from this risk up to the cut-off.")
    knock_outs: tuple[KnockOut, ...] = ()
    features: tuple[Feature, ...] = Field(
        (), description="For knock-out rules: features the tree lacks, or its own with more levels."
    )
    wording: dict[str, Wording] = Field({})
    refers_unstated: bool = Field(
        False,
        description="An approval that rests on a blank or special value without a meaning is "
        "referred, if any value that training saw in its place would not be approved.",
    )
    rules_refer_codes: bool = Field(
        False, description="A knock-out rule cannot judge a special value without a meaning."
    )

    @model_validator(mode="after")
    def _band_is_below_cutoff(self) -> Self:
        if self.refer_from is not None and self.refer_from >= self.cutoff:
            raise ValueError(f"refer_from must be below the cutoff, which is {self.cutoff}")
        return self

    def decide(self, risk: Floats, worst_risk: Floats) -> Ints:
        return decide(risk, worst_risk, self.cutoff, self.refer_from)
