"""Reasons in words: the lender's where they were given and fit, and plain facts otherwise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from whytree.explain.reasons import ANY_AMOUNT, KINDS, KNOCK_OUT, TOO_HIGH, TOO_LOW, Reasoner
from whytree.tree.features import BLANK, number_text
from whytree.tree.policy import Phrase, Wording

Kind = Literal["low", "high", "value", "missing", "unseen", "amount", "knock_out"]


@dataclass(frozen=True)
class Reason:
    feature: str
    kind: Kind
    text: str
    notice_text: str  # without a threshold
    code: str | None
    own_wording: bool


class Wordings(dict[int, Reason]):
    """Each reason is put into words when it is first looked up."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.router = reasoner, reasoner.router
        assert self.router.model.policy is not None
        self.policy = self.router.model.policy

    @cached_property
    def two_way_features(self) -> set[str]:
        """Those that can be too low for one applicant and too high for another."""
        router, possible = self.router, self.reasoner.possible()
        low, high = (
            {
                router.features[router.cell_feature[r // KINDS]].name
                for r in possible
                if r % KINDS == kind
            }
            for kind in (TOO_LOW, TOO_HIGH)
        )
        return low & high

    def __missing__(self, reason: int) -> Reason:
        router, (cell, kind) = self.router, divmod(reason, KINDS)
        feature = router.features[router.cell_feature[cell]]
        wording = self.policy.wording.get(feature.name, Wording())
        label, bound = wording.label or feature.name, router.cell_low[cell]
        rule = (
            self.policy.knock_outs[self.reasoner.approvals.fired[cell]]
            if kind == KNOCK_OUT
            else None
        )
        if rule and bound == bound:  # an amount, beyond one of the rule's limits
            too_low = rule.below is not None and bound < rule.below
            kind, bound = (TOO_LOW, rule.below) if too_low else (TOO_HIGH, rule.at_least)
        code = router.cell_bit[cell] - 1
        name: Kind
        phrase, general_fits, plain = None, False, None
        if kind in (TOO_LOW, TOO_HIGH):
            name, phrase = ("low", wording.low) if kind == TOO_LOW else ("high", wording.high)
            fact = f"is {'below' if kind == TOO_LOW else 'at least'} {number_text(bound)}"
            plain = f"is too {name}"
            # One sentence cannot be trusted to be true of both too low and too high.
            general_fits = bool(
                wording.reason and not rule and feature.name not in self.two_way_features
            )
        elif kind == ANY_AMOUNT:
            name, fact = "amount", "is reported as an amount"
        elif code < BLANK:
            name, fact = "unseen", "has a value that the model does not know"
        elif code == BLANK:
            name, fact, phrase = "missing", "is missing", wording.missing
        else:
            name, fact = "value", f"is {feature.level_text(code)}"
            phrase, general_fits = (
                wording.values.get(feature.levels[code - 1]),
                feature.type == "category",
            )
        phrases = [
            rule,
            phrase,
            Phrase(reason=wording.reason if general_fits else None, code=wording.code),
        ]
        own = next((each.reason for each in phrases if each and each.reason), None)
        self[reason] = Reason(
            feature=feature.name,
            kind="knock_out" if rule else name,
            text=own or f"{label} {fact}",
            notice_text=own or f"{label} {plain or fact}",
            code=next((each.code for each in phrases if each and each.code), None),
            own_wording=own is not None,
        )
        return self[reason]
