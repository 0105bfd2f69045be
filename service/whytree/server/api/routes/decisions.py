"""Records, reviews and notices."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Body, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from whytree.answers import Decision, Notice, Record, RecordPage, Replay, Review, ReviewReason
from whytree.model.types import Frozen, Text
from whytree.server.api import examples
from whytree.server.api.pages import INERT
from whytree.server.api.routing import (
    CallerName,
    Id,
    TheCaller,
    TheService,
    new_router,
    roles,
)
from whytree.server.notices.disclosures import Form, NoticeDetails, NoticeSettings
from whytree.server.service import Service
from whytree.server.services.options import ID_PATTERN, ModelName
from whytree.server.services.records import Filter, NewReview

router = new_router("records")
_FINDERS = ("review", "audit")
_ISSUERS = ("decide", "review")  # whoever decides must be able to tell the applicant
_READERS = ("decide", "review", "audit")


def _record_id(id: Id, service: TheService, caller: TheCaller) -> str:
    if not caller.has_any(_FINDERS):
        service.records.refuse_if_guessed(id, caller.name)
    return id


RecordId = Annotated[str, Depends(_record_id)]


class Search(Frozen):
    reference: Text | None = None
    find: Text | None = Field(None, description="A reference, in any letter case.")
    model: ModelName | None = None
    decision: Decision | None = Field(None, description="As the model gave it.")
    final_decision: Decision | None = Field(None, description="After the last review.")
    reviewed: bool | None = None
    since: datetime | None = Field(None, description="Inclusive. Without a zone, UTC.")
    until: datetime | None = Field(None, description="Exclusive.")

    def filter(self, service: Service) -> Filter:
        fields = {name: getattr(self, name) for name in Search.model_fields}
        fields["model"] = self.model and service.catalog.resolve(self.model)[0]
        return Filter(**fields)


class PagedSearch(Search):
    limit: int = Field(100, ge=1, le=1000)
    after: str | None = Field(None, pattern=ID_PATTERN)


class Sample(Frozen):
    reasons: list[ReviewReason] = Field(min_length=1, max_length=20)


class NewErasure(Frozen):
    why: Text


@router.get("/decisions", openapi_extra=roles(*_FINDERS))
def list_decisions(search: Annotated[PagedSearch, Query()], service: TheService) -> RecordPage:
    """Newest first."""
    return service.records.page(search.filter(service), search.limit, search.after)


@router.get(
    "/decisions/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=roles("audit"),
)
def export_decisions(search: Annotated[Search, Query()], service: TheService) -> Response:
    """CSV, oldest first."""
    return StreamingResponse(service.records.export(search.filter(service)), media_type="text/csv")


@router.get("/decisions/{id}", openapi_extra=roles(*_READERS))
def get_decision(id: RecordId, service: TheService) -> Record:
    return service.records.get(id)


@router.get("/decisions/{id}/replay", openapi_extra=roles(*_FINDERS))
def replay_decision(id: RecordId, service: TheService) -> Replay:
    """Score the stored inputs with the stored model again, and compare."""
    return service.records.replay(id)


@router.post("/decisions/{id}/reviews", status_code=201, openapi_extra=roles(*_ISSUERS))
def review_decision(
    id: RecordId,
    review: Annotated[NewReview, Body(examples=[examples.REVIEW])],
    service: TheService,
    caller: CallerName,
) -> Review:
    """Settle a referral or override a decision. The model's answer stays on file."""
    return service.records.review(id, review, caller)


@router.post(
    "/decisions/{id}/erasure",
    responses={202: {"model": Record, "description": "A long reader still holds the old pages."}},
    openapi_extra=roles("audit"),
)
def erase_inputs(
    id: RecordId, erasure: NewErasure, response: Response, service: TheService, caller: CallerName
) -> Record:
    """Erase the inputs, and the addressee of each notice. The decision and its reasons stay."""
    record = service.records.erase(id, caller, erasure.why)
    if record.erasure and record.erasure.completed_at is None:
        response.status_code = 202
    return record


@router.get(
    "/decisions/{id}/notice",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}, "text/html": {}}}},
    openapi_extra=roles(*_READERS),
)
def get_notice(
    id: RecordId,
    service: TheService,
    caller: TheCaller,
    format: Literal["text", "html"] = "text",
    form: Form | None = None,
) -> Response:
    """The first call issues the notice. Later calls give the same one, until there is a review.

    A key with only the role `audit` can read a notice, but issues none.
    """
    notice = service.notices.current(id, form, caller.name if caller.has_any(_ISSUERS) else None)
    if format == "html":
        return Response(notice.html, media_type="text/html", headers=INERT)
    return Response(notice.text, media_type="text/plain")


@router.post("/decisions/{id}/notices", status_code=201, openapi_extra=roles(*_ISSUERS))
def issue_notice(
    id: RecordId, details: NoticeDetails, service: TheService, caller: CallerName
) -> Notice:
    """Issue a notice with an addressee or a bureau's details, or correct one. The old one stays."""
    return service.notices.issue(id, details, caller)


@router.get("/decisions/{id}/notices", openapi_extra=roles(*_READERS))
def list_notices(id: RecordId, service: TheService) -> list[Notice]:
    """Every notice that was issued, oldest first."""
    return service.notices.issued(id)


@router.post(
    "/notice-samples",
    response_class=Response,
    responses={200: {"content": {"text/html": {}}}},
    openapi_extra=roles(),
)
def sample_notice(sample: Sample, service: TheService) -> Response:
    """How a letter with these reasons would look. It is for no applicant, and is not kept."""
    return Response(service.notices.sample(sample.reasons), media_type="text/html", headers=INERT)


@router.get("/notice-settings", openapi_extra=roles())
def get_notice_settings(service: TheService) -> NoticeSettings | None:
    """Null until they are set."""
    return service.notices.settings()


@router.put("/notice-settings", openapi_extra=roles("release"))
def set_notice_settings(
    settings: Annotated[NoticeSettings, Body(examples=[examples.NOTICE_SETTINGS])],
    service: TheService,
) -> NoticeSettings:
    """Notices that were already issued do not change."""
    service.notices.set_settings(settings)
    return settings
