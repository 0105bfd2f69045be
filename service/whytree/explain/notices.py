"""Adverse-action notices, from templates that a lender can replace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from pydantic import Field

from whytree.errors import Conflict
from whytree.tree.types import Frozen, Text

Form = Literal["us", "eu"]


class NoticeSettings(Frozen):
    creditor_name: Text
    creditor_address: Text
    creditor_contact: Text | None = Field(None, description="A phone number or email address.")
    agency_name: Text | None = Field(None, description="The federal agency; the US form needs it.")
    agency_address: Text | None = None
    form: Form = "us"
    show_thresholds: bool = False
    show_recourse: bool = False


class CreditScore(Frozen):
    score: Text
    date: Text
    range: Text
    key_factors: list[Text] = Field([], max_length=5)


class Bureau(Frozen):
    """Passed through as it is given."""

    name: Text
    address: Text
    phone: Text | None = None
    credit_score: CreditScore | None = None


class NoticeDetails(Frozen):
    form: Form | None = None
    applicant_name: Text | None = None
    applicant_address: Text | None = None
    bureau: Bureau | None = None


class Templates:
    """A file in `folder` takes the place of the built-in template of the same name."""

    def __init__(self, folder: Path | None) -> None:
        own = [jinja2.FileSystemLoader(folder)] if folder else []
        self._environment = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader([*own, jinja2.PackageLoader("whytree.explain")]),
            autoescape=jinja2.select_autoescape(["html"]),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )

    def render(
        self, form: Form, settings: NoticeSettings, facts: Mapping[str, object]
    ) -> tuple[str, str]:
        """As text and as HTML."""
        if form == "us" and not (settings.agency_name and settings.agency_address):
            raise Conflict(
                "creditor_details_needed",
                "The US notice must name the creditor's federal agency. Set `agency_name` and "
                "`agency_address` with PUT /notice-settings.",
            )
        try:
            text, html = (
                self._environment.get_template(f"{form}.{kind}").render(facts, settings=settings)
                for kind in ("txt", "html")
            )
        except jinja2.TemplateError as error:
            raise Conflict(
                "invalid_template", f"A template of the {form} notice is broken: {error}"
            ) from None
        return text, html
