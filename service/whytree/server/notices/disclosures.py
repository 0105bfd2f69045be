"""What a lender supplies for a notice, and whether it is enough for the form."""

import re
from typing import Literal

from pydantic import Field

from whytree.model.types import Frozen, Text

Form = Literal["us", "eu"]
ERASED = "[erased]"
_MOST_KEY_FACTORS = 4  # 15 U.S.C. 1681g(f): and a fifth, if one is the number of inquiries


class BureauContact(Frozen):
    name: Text
    address: Text
    phone: Text | None = Field(None, description="The US form needs it.")


class NoticeSettings(Frozen):
    creditor_name: Text
    creditor_address: Text
    creditor_contact: Text | None = Field(None, description="A phone number or email address.")
    agency_name: Text | None = Field(None, description="The federal agency; the US form needs it.")
    agency_address: Text | None = None
    bureau: BureauContact | None = Field(None, description="The credit bureau that is consulted.")
    debt_advice: Text | None = Field(None, description="Where to get it, for the EU form.")
    form: Form = "us"
    show_thresholds: bool = False
    show_recourse: bool = False
    show_reason_codes: bool = False


class CreditScore(Frozen):
    score: Text
    date: Text
    range: Text
    key_factors: list[Text] = Field([], description="One to four, or five if one is inquiries.")
    provider: Text | None = Field(None, description="Who supplied the score, if not the bureau.")


class Bureau(Frozen):
    """Without a `name`, it is the bureau of the last notice or of the settings."""

    name: Text | None = None
    address: Text | None = None
    phone: Text | None = None
    credit_score: CreditScore | None = None
    result: Text | None = Field(None, description="What the check showed, for the EU form.")

    def over(self, earlier: Bureau | BureauContact | None) -> Bureau:
        """What it leaves out stays as it was. One bureau never gets another's address."""
        kept = earlier.model_dump(exclude_unset=True) if earlier else {}
        if earlier and earlier.name and self.name not in (None, earlier.name):
            kept = {name: kept[name] for name in kept.keys() - BureauContact.model_fields}
        return Bureau(**kept | self.model_dump(exclude_unset=True))


class NoticeDetails(Frozen):
    """What is left out stays as on the last notice. Null removes it."""

    form: Form | None = None
    applicant_name: Text | None = None
    applicant_address: Text | None = None
    bureau: Bureau | None = None

    def over(self, earlier: NoticeDetails) -> NoticeDetails:
        fields = earlier.model_dump(exclude_unset=True) | self.model_dump(exclude_unset=True)
        if self.bureau:
            fields["bureau"] = self.bureau.over(earlier.bureau)
        return NoticeDetails(**fields)

    @property
    def addressee(self) -> set[str]:
        """The fields that name the applicant, of those that are filled."""
        return {name for name in ("applicant_name", "applicant_address") if getattr(self, name)}


def settings_faults(settings: NoticeSettings, form: Form) -> list[str]:
    needed = ["creditor_name", "creditor_address"]
    if form == "us":
        needed += ["agency_name", "agency_address"]
    return _absent(settings, needed)


def bureau_faults(bureau: Bureau | BureauContact, form: Form) -> list[str]:
    needed = ["name", "address", "phone"] if form == "us" else ["name", "address"]
    faults = _absent(bureau, needed, "bureau.")
    if isinstance(bureau, Bureau) and (score := bureau.credit_score):
        faults += _absent(score, ["score", "date", "range"], "bureau.credit_score.")
        if form == "us" and not _has_its_key_factors(score):
            faults.append(
                "one to four `bureau.credit_score.key_factors`, or five if one of them is inquiries"
            )
    return faults


def what_is_needed(form: Form, faults: list[str]) -> str:
    return f"The {form.upper()} notice needs {' and '.join(faults)}."


def _has_its_key_factors(score: CreditScore) -> bool:
    factors = score.key_factors
    has_inquiries = any(re.search("(?i)[ie]nquir", factor) for factor in factors)
    return 0 < len(factors) <= _MOST_KEY_FACTORS + has_inquiries and all(map(str.strip, factors))


def _absent(fields: Frozen, needed: list[str], prefix: str = "") -> list[str]:
    return [f"`{prefix}{name}`" for name in needed if not (getattr(fields, name) or "").strip()]
