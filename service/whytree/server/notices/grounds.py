"""What one notice has to say: the reasons of each stage, and the part of a credit bureau."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from whytree.answers import Record, ReviewReason
from whytree.decide.wording import UNKNOWN_VALUE, notice_label
from whytree.errors import Conflict, InvalidInput
from whytree.model.document import ModelDocument
from whytree.server.notices.disclosures import (
    Bureau,
    Form,
    NoticeDetails,
    NoticeSettings,
    bureau_faults,
    what_is_needed,
)


@dataclass(frozen=True)
class AutomatedReason:
    feature: str
    text: str
    code: str | None


def sample_facts(reasons: Sequence[ReviewReason]) -> dict[str, object]:
    """For a template, with no applicant and no bureau."""
    today = datetime.now(UTC).date()
    return {
        "reference": "SAMPLE",
        "decided_on": today,
        "issued_on": today,
        "replaces_another": False,
        "applicant_name": "[applicant]",
        "applicant_address": "[applicant's address]",
        "stages": [{"by_person": False, "reasons": reasons}],
        "reviewed": False,
        "recourse": [],
        "bureau": None,
        "data_used": ["[the model's inputs]"],
        "data_from_bureau": [],
        "reasons_from_bureau": [],
    }


@dataclass
class Grounds:
    """`explanation` is the stored one, which words the reasons as they were on that day."""

    record: Record
    explanation: Mapping[str, Any]
    model: ModelDocument
    settings: NoticeSettings

    def facts(self, details: NoticeDetails, form: Form) -> dict[str, object]:
        """For a template. A notice that would be incomplete is refused."""
        record = self.record
        return {
            "reference": record.reference,
            "decided_on": (record.reviews[-1].at if record.reviews else record.at).date(),
            "applicant_name": details.applicant_name,
            "applicant_address": details.applicant_address,
            "stages": self._stages(),
            "reviewed": bool(record.reviews),
            "recourse": self._recourse(),
            "bureau": self._bureau(details, form),
            "data_used": [self._label(feature.name) for feature in self.model.inputs],
            "data_from_bureau": [self._label(name) for name in self._bureau_inputs],
            "reasons_from_bureau": [reason.text for reason in self._bureau_reasons],
        }

    @cached_property
    def _automated_reasons(self) -> list[AutomatedReason]:
        """A value that the model could not judge is no reason for a decline."""
        record = self.record
        if record.decision == "referred" and any(step.answer is None for step in record.path):
            return []
        reasons, texts = record.principal_reasons, self.explanation["notice_reasons"]
        if self.settings.show_thresholds:  # records of 0.1.0 have only the answer's own texts
            texts = self.explanation.get(
                "notice_reasons_with_thresholds", [r.text for r in reasons]
            )
        return [
            AutomatedReason(reason.feature, text, reason.code)
            for reason, text in zip(reasons, texts, strict=True)
            if not text.endswith(UNKNOWN_VALUE)  # 0.1.0 gave it among a decline's reasons too
        ]

    def _stages(self) -> list[dict[str, object]]:
        personal = self.record.reviews[-1].reasons if self.record.reviews else []
        both = ((False, self._automated_reasons), (True, personal))
        stages: list[dict[str, object]] = [
            {"by_person": by_person, "reasons": reasons} for by_person, reasons in both if reasons
        ]
        if not stages:
            raise Conflict(
                "no_reasons",
                "The model gave no reason, and a notice needs one. Add a review with reasons.",
            )
        return stages

    def _recourse(self) -> list[list[str]]:
        # Mending the model's reasons says nothing of a reviewer's.
        if self.record.reviews or not self.settings.show_recourse:
            return []
        return [
            [f"{self._label(name)}: {value}" for name, value in offer.changes.items()]
            for offer in self.record.recourse
        ]

    @cached_property
    def _bureau_inputs(self) -> list[str]:
        names = [feature.name for feature in self.model.inputs]
        return [name for name in names if self.model.wording(name).source == "bureau"]

    @cached_property
    def _bureau_reasons(self) -> list[AutomatedReason]:
        return [each for each in self._automated_reasons if each.feature in self._bureau_inputs]

    def _bureau(self, details: NoticeDetails, form: Form) -> Bureau | None:
        bureau, usual = details.bureau, self.settings.bureau
        is_removed = bureau is None and "bureau" in details.model_fields_set
        if bureau or (usual and not is_removed and self._may_rest_on_a_bureau()):
            bureau = (bureau or Bureau()).over(usual)
        if bureau is None:
            if self._bureau_reasons:
                raise Conflict(
                    "bureau_needed",
                    f"The reason on {self._bureau_reasons[0].feature!r} comes from a credit "
                    "bureau, so the notice must name it. Set `bureau` with PUT /notice-settings, "
                    f"or send it to POST /decisions/{self.record.id}/notices.",
                )
            return None
        faults = bureau_faults(bureau, form)
        if form == "eu" and not ((bureau.result or "").strip() or self._bureau_inputs):
            faults.append("`bureau.result`, as no column of the model has `source: bureau`")
        if faults:
            raise InvalidInput(
                "incomplete_disclosure",
                f"{what_is_needed(form, faults)} Send POST /decisions/{self.record.id}/notices "
                "with the whole disclosure, or with a null `bureau` if none was consulted.",
            )
        return bureau

    def _may_rest_on_a_bureau(self) -> bool:
        """A model that marks no column as a bureau's leaves it open."""
        assert self.model.policy is not None
        if not any(each.source for each in self.model.policy.wording.values()):
            return True
        was_asked = any(step.feature in self._bureau_inputs for step in self.record.path)
        return was_asked or bool(self._bureau_reasons)

    def _label(self, name: str) -> str:
        assert self.model.policy is not None
        return notice_label(self.model.policy, name)
