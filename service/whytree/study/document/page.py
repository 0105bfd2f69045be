"""Gathering the document's facts, and rendering them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, tostring

from markupsafe import Markup, escape

from whytree.answers import Release
from whytree.data.files import Source
from whytree.decide.decider import Decider
from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.checks import checks_of
from whytree.evaluate.figures import (
    Figures,
    StoredFigures,
    decision_figures,
    stored_figures,
    training_leaves,
)
from whytree.evaluate.policy_view.view import PolicyView, policy_view
from whytree.evaluate.summary import OWN_CLAIM, summarise
from whytree.export.svg import MOST_LEAVES, Shape, drawing
from whytree.model.features import number_text
from whytree.study.document.charts import rate_chart
from whytree.study.document.tables import cutoff_lines, tree_lines
from whytree.study.evaluation import decided_table, evaluation_of
from whytree.study.options import DocumentOptions

if TYPE_CHECKING:
    import jinja2

_MOST_DRAWN_QUESTIONS = 40


@dataclass(frozen=True)
class Provenance:
    """What is known of a model beyond its own file."""

    name: str | None = None
    imported: bool = False
    stored_at: datetime | None = None
    authors: Sequence[str] = ()
    retired_at: datetime | None = None
    releases: Sequence[Release] | None = None  # None outside a service
    dataset: str | None = None  # the name of the table that it is evaluated on


def document_of(
    decider: Decider, provenance: Provenance, options: DocumentOptions, data: Source | None = None
) -> str:
    """Its figures are of `data`, or else of the rows that the model remembers."""
    model = decider.model
    policy = model.decision_policy("a document")
    figures: StoredFigures | None
    if data is not None:
        decided = decided_table(decider, data, options)
        evaluation = evaluation_of(decided, options)
        figures, segments, reading_warnings = evaluation, decided.segments(), decided.table.warnings
    elif unused := options.model_dump(exclude={"purpose"}, exclude_defaults=True):
        raise InvalidInput(
            "dataset_needed", f"`{next(iter(unused))}` needs a `dataset`.", "dataset"
        )
    else:
        evaluation, figures, segments, reading_warnings = None, stored_figures(model), None, []
    view = None
    with suppress(InvalidInput):  # the page says that the tree is too large
        view = policy_view(decider.router, segments)
    of_leaves = figures or decision_figures(Segments.before_rules(model), None)
    is_drawn = not model.scale and len(model.leaves) <= MOST_LEAVES
    return _template().render(
        model=model,
        training=model.training,
        policy=policy,
        summary=summarise(decider),
        provenance=provenance,
        purpose=options.purpose,
        own_claim=OWN_CLAIM,
        figures=figures,
        of_leaves=of_leaves,
        evaluation=evaluation,
        reading_warnings=reading_warnings,
        view=view,
        policy_tree=view and _policy_tree(view),
        tree=tree_lines(decider, of_leaves) if is_drawn else [],
        leaf_figures={each.leaf: each for each in of_leaves.leaves},
        training_leaves={each.leaf: each for each in training_leaves(model)},
        cutoffs=cutoff_lines(figures.cutoffs, policy.cutoff) if figures else [],
        trade_off_chart=figures and _trade_off_chart(figures),
        calibration_chart=_calibration_chart(of_leaves),
        reasons=_reason_lines(decider),
        checks=checks_of(decider),
    )


def _reason_lines(decider: Decider) -> dict[tuple[str, str, str | None], list[str]]:
    """By feature, text on a notice and code: the answers' own texts, which have thresholds."""
    lines: dict[tuple[str, str, str | None], list[str]] = {}
    for reason in decider.wordings.possible:
        lines.setdefault((reason.feature, reason.notice_text, reason.code), []).append(reason.text)
    return lines


def _policy_tree(view: PolicyView) -> Markup | None:
    if not view.tree or not 0 < view.questions <= _MOST_DRAWN_QUESTIONS:
        return None
    shapes = [
        Shape(
            node.question or str(node.decision), [], node.decision or "question", node.yes, node.no
        )
        for node in view.tree
    ]
    return _inline(drawing(shapes, "The decision as a tree"))


def _trade_off_chart(figures: StoredFigures) -> Markup | None:
    if not figures.approval_rate or figures.adverse_rate_approved is None:
        return None
    points = [
        (each.approval_rate, each.adverse_rate_approved)
        for each in figures.cutoffs
        if each.approval_rate and each.adverse_rate_approved is not None
    ]
    chosen = figures.approval_rate, figures.adverse_rate_approved
    return _inline(rate_chart(points, ("Approved", "Adverse among the approved"), chosen))


def _calibration_chart(figures: Figures) -> Markup | None:
    points = [(each.predicted, each.actual) for each in figures.calibration]
    return _inline(rate_chart(points, ("Risk", "Actually adverse"))) if points else None


def _inline(svg: Element) -> Markup:
    return Markup(tostring(svg, "unicode"))  # ElementTree has escaped its texts


def _with_code(text: str) -> Markup:
    """Options stand in backticks."""
    return Markup(re.sub(r"`(\w+)`", r"<code>\1</code>", escape(text)))


@cache
def _template() -> jinja2.Template:
    import jinja2  # on first use, so that the library starts without it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("whytree.study.document"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    for name, form in {"count": ",.0f", "percent": ".1%", "index": ".3f", "risk": ".2%"}.items():
        environment.filters[name] = lambda value, form=form: (
            "\u2013" if value is None else format(value, form)
        )
    environment.filters["exact"] = number_text
    environment.filters["cutoff"] = lambda risk: f"{100 * risk:.8g}%"
    environment.filters["with_code"] = _with_code
    return environment.get_template("document.html")
