"""Issuing notices, and keeping each one as it was issued."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import Row

from whytree.answers import Notice, Record
from whytree.errors import Conflict
from whytree.explain.notices import Form, NoticeDetails, NoticeSettings, Templates
from whytree.explain.wording import notice_label
from whytree.storage.clock import as_datetime
from whytree.workflows.records import Records

_SETTINGS = "notice_settings"


class Notices:
    def __init__(self, records: Records, templates: Path | None) -> None:
        self.records, self.store, self.templates = records, records.store, Templates(templates)

    def settings(self) -> NoticeSettings | None:
        stored = self.store.follow_ups.preference(_SETTINGS)
        return NoticeSettings.model_validate_json(stored) if stored else None

    def _required_settings(self) -> NoticeSettings:
        if settings := self.settings():
            return settings
        raise Conflict(
            "creditor_details_needed",
            "A notice needs the creditor's details. Send `creditor_name` and `creditor_address`, "
            "and for the US form `agency_name` and `agency_address`, to PUT /notice-settings.",
        )

    def set_settings(self, settings: NoticeSettings) -> None:
        self.store.follow_ups.set_preference(_SETTINGS, settings.model_dump_json())

    def issued(self, decision_id: str) -> list[Notice]:
        rows = self.store.follow_ups.notices(self.store.decisions.get(decision_id).id)
        return [_as_notice(row) for row in rows]

    def current(self, decision_id: str, form: Form | None, by: str) -> Notice:
        """The last notice of the decision as it now stands. One is issued if there is none."""
        record = self.records.get(decision_id)
        for notice in reversed(self.issued(decision_id)):
            if notice.review == len(record.reviews) and form in (None, notice.form):
                return notice
        return self._issue(record, NoticeDetails(form=form), by, only_first=True)

    def issue(self, decision_id: str, details: NoticeDetails, by: str) -> Notice:
        return self._issue(self.records.get(decision_id), details, by, only_first=False)

    def _issue(self, record: Record, details: NoticeDetails, by: str, only_first: bool) -> Notice:
        if record.final_decision != "declined":
            state = (
                "referred, and waits for a review"
                if record.final_decision == "referred"
                else "no decline"
            )
            raise Conflict(
                "not_declined",
                f"This decision is {state}, so it has no notice. Any issued earlier are at "
                f"/decisions/{record.id}/notices.",
            )
        settings = self._required_settings()
        stages = self._stages(record, settings)
        if not stages:
            raise Conflict(
                "no_reasons",
                "The model gave no reason, and a notice needs one. Add a review with reasons.",
            )
        facts = dict(details) | {
            "reference": record.reference,
            "decided_on": (record.reviews[-1].at if record.reviews else record.at).date(),
            "issued_on": datetime.now(UTC).date(),
            "stages": stages,
            "reviewed": bool(record.reviews),
            # Mending the model's reasons says nothing of a reviewer's.
            "recourse": self._recourse(record)
            if settings.show_recourse and not record.reviews
            else [],
        }
        form = details.form or settings.form
        text, html = self.templates.render(form, settings, facts)
        fields = {"by": by, "form": form, "review": len(record.reviews), "text": text, "html": html}
        return _as_notice(self.store.follow_ups.add_notice(record.id, only_first, **fields))

    def _stages(self, record: Record, settings: NoticeSettings) -> list[dict[str, object]]:
        body, reasons = (
            orjson.loads(self.store.decisions.get(record.id).body),
            record.principal_reasons,
        )
        texts = body["notice_reasons"]
        if settings.show_thresholds:  # records of 0.1.0 have only the answer's own texts
            texts = body.get("notice_reasons_with_thresholds", [each.text for each in reasons])
        automated = [
            {"text": text, "code": reason.code} for reason, text in zip(reasons, texts, strict=True)
        ]
        personal = (
            [reason.model_dump() for reason in record.reviews[-1].reasons] if record.reviews else []
        )
        both = ((False, automated), (True, personal))
        return [
            {"by_person": by_person, "reasons": reasons} for by_person, reasons in both if reasons
        ]

    def _recourse(self, record: Record) -> list[list[str]]:
        policy = self.records.catalog.load(record.model).model.policy
        assert policy is not None
        return [
            [f"{notice_label(policy, name)}: {value}" for name, value in offer.changes.items()]
            for offer in record.recourse
        ]


def _as_notice(row: Row[Any]) -> Notice:
    return Notice(**row._asdict() | {"at": as_datetime(row.at)})
