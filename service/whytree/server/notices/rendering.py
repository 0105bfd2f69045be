"""Adverse-action notices, from templates that a lender can replace."""

from collections.abc import Mapping
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from whytree.errors import Conflict
from whytree.server.notices.disclosures import Form, NoticeSettings


class Templates:
    """A file in `folder` takes the place of the built-in template of the same name."""

    def __init__(self, folder: Path | None) -> None:
        own = [jinja2.FileSystemLoader(folder)] if folder else []
        # By the kind of output, not by a file's name: shared macros must escape in HTML too.
        self._environments = {
            kind: SandboxedEnvironment(
                loader=jinja2.ChoiceLoader([*own, jinja2.PackageLoader("whytree.server.notices")]),
                autoescape=kind == "html",
                undefined=jinja2.StrictUndefined,
                trim_blocks=True,
                lstrip_blocks=True,
                keep_trailing_newline=True,
            )
            for kind in ("txt", "html")
        }

    def render(
        self, form: Form, settings: NoticeSettings, facts: Mapping[str, object]
    ) -> tuple[str, str]:
        """As text and as HTML."""
        try:
            text, html = (
                environment.get_template(f"{form}.{kind}").render(facts, settings=settings)
                for kind, environment in self._environments.items()
            )
        except jinja2.TemplateError as error:
            raise Conflict(
                "invalid_template", f"A template of the {form} notice is broken: {error}"
            ) from None
        return text, html
