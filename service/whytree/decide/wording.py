"""Reasons in words: the lender's where they were given and fit, and plain facts otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from whytree.decide.reasons import KINDS, KNOCK_OUT, NO_AMOUNT, TOO_HIGH, TOO_LOW
from whytree.decide.rules import NO_RULE, Rules
from whytree.model.features import Feature, number_text
from whytree.model.levels import BLANK, UNSEEN
from whytree.model.policy import KnockOut, Phrase, Policy, Wording
from whytree.model.routing import Router
from whytree.model.spelling import in_words

Kind = Literal["low", "high", "value", "missing", "unseen", "amount", "knock_out"]
UNKNOWN_VALUE = "has a value that the model does not know"


@dataclass(frozen=True)
class Reason:
    feature: str
    kind: Kind
    level: str | None  # the category or special value that it names
    text: str
    notice_text: str  # with the name in words, and without a threshold
    notice_text_with_threshold: str
    code: str | None
    own_wording: bool
    needs_wording: bool  # a notice would show a raw name, or a blank or code without a meaning


@dataclass(frozen=True)
class _Fact:
    """What is true of a value, and the lender's phrase for just that."""

    kind: Kind
    text: str
    phrase: Phrase | None = None
    general_reason_fits: bool = False
    notice_text: str | None = None
    level: str | None = None


def notice_label(policy: Policy, name: str) -> str:
    return policy.wording.get(name, Wording()).label or in_words(name)


class Wordings(dict[int, Reason]):
    """Each reason is put into words when it is first looked up."""

    def __init__(self, router: Router, rules: Rules, possible: Callable[[], list[int]]) -> None:
        self.router, self._rules, self._find_possible = router, rules, possible
        assert self.router.model.policy is not None
        self.policy = self.router.model.policy

    @cached_property
    def _possible(self) -> list[int]:
        return self._find_possible()

    @property
    def possible(self) -> list[Reason]:
        return list(dict.fromkeys(self[reason] for reason in self._possible))

    @cached_property
    def two_way_features(self) -> set[str]:
        """Those that can be too low for one applicant and too high for another."""
        cell, kind = np.divmod(np.array(self._possible, np.intp), KINDS)
        place = self.router.cell_feature[cell]
        both = np.intersect1d(place[kind == TOO_LOW], place[kind == TOO_HIGH])
        return {self.router.features[at].name for at in both}

    def _rule_of(self, cell: int) -> KnockOut:
        declining, referring = self._rules.fired[cell], self._rules.referred[cell]
        return self.policy.knock_outs[int(referring if declining == NO_RULE else declining)]

    def __missing__(self, reason: int) -> Reason:
        router, (cell, kind) = self.router, divmod(reason, KINDS)
        feature = router.features[router.cell_feature[cell]]
        wording = router.model.wording(feature.name)
        bound, code = router.cell_low[cell], router.cell_code[cell]
        rule = self._rule_of(cell) if kind == KNOCK_OUT else None
        if rule and not np.isnan(bound):  # an amount, beyond one of the rule's limits
            too_low = rule.below is not None and bound < rule.below
            kind, bound = (TOO_LOW, rule.below) if too_low else (TOO_HIGH, rule.at_least)
        if kind in (TOO_LOW, TOO_HIGH):
            # One sentence cannot be trusted to be true of both too low and too high.
            fits = bool(wording.reason and not rule and feature.name not in self.two_way_features)
            fact = _bound_fact(kind, bound, wording, fits)
        elif kind == NO_AMOUNT:
            meaning = feature.special[feature.level(code)] if code else wording.blank_means
            fact = _Fact("amount", f'is not "{meaning}"', wording.amount)
        else:
            fact = _level_fact(feature, code, wording)
            fact = replace(fact, level=feature.level(code)) if code > BLANK else fact
        general = Phrase(
            reason=wording.reason if fact.general_reason_fits else None, code=wording.code
        )
        phrases = [each for each in (rule, fact.phrase, general) if each]
        own = next((each.reason for each in phrases if each.reason), None)
        label = notice_label(self.policy, feature.name)
        on_notice = f"{label} {fact.notice_text or fact.text}"
        has_threshold = kind in (TOO_LOW, TOO_HIGH)
        self[reason] = Reason(
            feature=feature.name,
            kind="knock_out" if rule else fact.kind,
            level=fact.level,
            text=own or f"{wording.label or feature.name} {fact.text}",
            notice_text=own or on_notice,
            notice_text_with_threshold=own
            or (f"{label} {fact.text}" if has_threshold else on_notice),
            code=next((each.code for each in phrases if each.code), None),
            own_wording=own is not None,
            needs_wording=own is None and not _is_clear(feature, wording, fact),
        )
        return self[reason]


def _bound_fact(kind: int, bound: float, wording: Wording, general_fits: bool) -> _Fact:
    if kind == TOO_LOW:
        return _Fact(
            "low", f"is below {number_text(bound)}", wording.low, general_fits, "is too low"
        )
    text = f"is at least {number_text(bound)}"
    return _Fact("high", text, wording.high, general_fits, "is too high")


def _level_fact(feature: Feature, code: int, wording: Wording) -> _Fact:
    if code == UNSEEN:
        return _Fact("unseen", UNKNOWN_VALUE)
    if code == BLANK:
        meaning = f" ({wording.blank_means})" if wording.blank_means else ""
        return _Fact("missing", f"is missing{meaning}", wording.missing)
    level = feature.level(code)
    phrase = wording.values.get(level)
    if level in feature.meaningless_levels:
        return _Fact("value", f"is not available (reported as {level})", phrase)
    text, is_category = f"is {feature.level_text(code)}", feature.type == "category"
    if feature.is_zero_or_one and level not in feature.special:
        return _Fact("value", text, phrase, is_category, "is yes" if level == "1" else "is no")
    return _Fact("value", text, phrase, is_category)


def _is_clear(feature: Feature, wording: Wording, fact: _Fact) -> bool:
    """A label is enough, but for a blank or a code that has no meaning."""
    is_bare_code = fact.level in feature.meaningless_levels or (
        feature.coded and not feature.is_zero_or_one and fact.level not in feature.special
    )
    is_bare_blank = fact.kind == "missing" and not wording.blank_means
    return bool(wording.label) and not is_bare_blank and not (fact.level and is_bare_code)
