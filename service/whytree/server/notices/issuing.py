"""Issuing notices, and keeping each one as it was issued."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from whytree.answers import Notice, Record, ReviewReason
from whytree.errors import Conflict, Forbidden, InvalidInput
from whytree.server.notices.disclosures import (
    ERASED,
    Form,
    NoticeDetails,
    NoticeSettings,
    bureau_faults,
    settings_faults,
    what_is_needed,
)
from whytree.server.notices.grounds import Grounds, sample_facts
from whytree.server.notices.rendering import Templates
from whytree.server.services.records import Records
from whytree.server.storage.preferences import NOTICE_SETTINGS

_UNSET = NoticeSettings(
    creditor_name="[creditor]",
    creditor_address="[creditor's address]",
    agency_name="[agency]",
    agency_address="[agency's address]",
)


class Notices:
    def __init__(self, records: Records, templates: Path | None) -> None:
        self.records, self.store, self.templates = records, records.store, Templates(templates)

    def settings(self) -> NoticeSettings | None:
        stored = self.store.preferences.get(NOTICE_SETTINGS)
        return NoticeSettings.model_validate_json(stored) if stored else None

    def set_settings(self, settings: NoticeSettings) -> None:
        faults = settings_faults(settings, settings.form)
        if settings.bureau:
            faults += bureau_faults(settings.bureau, settings.form)
        if faults:
            raise InvalidInput("incomplete_settings", what_is_needed(settings.form, faults))
        self.store.preferences.set(NOTICE_SETTINGS, settings.model_dump_json())

    def sample(self, reasons: Sequence[ReviewReason]) -> str:
        settings = self.settings() or _UNSET
        return self.templates.render(settings.form, settings, sample_facts(reasons))[1]

    def issued(self, decision_id: str) -> list[Notice]:
        return self.store.follow_ups.notices(self.store.decisions.get(decision_id).id)

    def current(self, decision_id: str, form: Form | None, by: str | None) -> Notice:
        """The last notice of the decision as it now stands. If there is none, `by` issues it."""
        while True:
            record = self.records.get(decision_id)
            issued = self.store.follow_ups.notices(record.id)
            for notice in reversed(issued):
                is_corrected = notice.details != issued[-1].details
                is_current = notice.review == len(record.reviews) and not is_corrected
                if is_current and form in (None, notice.form):
                    return notice
            _refuse_unless_declined(record)
            if by is None:
                raise Forbidden(
                    "wrong_role",
                    "The decision as it now stands has no such notice yet, and only a key with "
                    "the role decide or review can issue one.",
                )
            try:
                if new := self._try_to_issue(record, issued, NoticeDetails(), by, form):
                    return new
            except InvalidInput as error:  # this request sent nothing; what is stored falls short
                raise Conflict(error.code, error.detail) from None

    def issue(self, decision_id: str, details: NoticeDetails, by: str) -> Notice:
        while True:
            record = self.records.get(decision_id)
            issued = self.store.follow_ups.notices(record.id)
            _refuse_unless_declined(record)
            if new := self._try_to_issue(record, issued, details, by):
                return new

    def _try_to_issue(
        self,
        record: Record,
        issued: Sequence[Notice],
        sent: NoticeDetails,
        by: str,
        form: Form | None = None,
    ) -> Notice | None:
        """None if a review or another notice came in between. `form` is for this one alone."""
        details = sent.over(NoticeDetails(**issued[-1].details)) if issued else sent
        settings, form = self._settings_for(form or details.form)
        grounds = Grounds(
            record,
            self.store.decisions.get(record.id).explanation,
            self.records.catalog.load(record.model).model,
            settings,
        )
        facts = grounds.facts(details, form) | {
            "issued_on": datetime.now(UTC).date(),
            "replaces_another": bool(issued),
        }
        text, html = self.templates.render(form, settings, facts)
        fields = {
            "by": by,
            "form": form,
            "review": len(record.reviews),
            "text": text,
            "html": html,
            "details": details.model_dump_json(exclude_unset=True),
        }
        if addressee := details.addressee:
            # Made now, as a lender's template may write a name in any way and may change later.
            unnamed = facts | dict.fromkeys(addressee, ERASED)
            fields["erased_text"], fields["erased_html"] = self.templates.render(
                form, settings, unnamed
            )
            fields["erased_details"] = details.model_dump_json(
                exclude_unset=True, exclude=addressee
            )
        kept = self.store.follow_ups.add_notice(record.id, len(issued), fields)
        # Whoever issues it needs the whole letter, even where an erasure lets less be kept.
        return kept and kept.model_copy(update={"text": text, "html": html})

    def _settings_for(self, form: Form | None) -> tuple[NoticeSettings, Form]:
        if (settings := self.settings()) is None:
            raise Conflict(
                "creditor_details_needed",
                "A notice needs the creditor's details. Send `creditor_name` and "
                "`creditor_address`, and for the US form `agency_name` and `agency_address`, to "
                "PUT /notice-settings.",
            )
        form = form or settings.form
        if faults := settings_faults(settings, form):
            raise Conflict(
                "creditor_details_needed",
                f"{what_is_needed(form, faults)} Send PUT /notice-settings.",
            )
        return settings, form


def _refuse_unless_declined(record: Record) -> None:
    if record.final_decision != "declined":
        is_waiting = record.final_decision == "referred"
        state = "referred, and waits for a review" if is_waiting else "no decline"
        raise Conflict(
            "not_declined",
            f"This decision is {state}, so it has no notice. Any issued earlier are at "
            f"/decisions/{record.id}/notices.",
        )
