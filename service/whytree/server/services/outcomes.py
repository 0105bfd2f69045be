"""What became of the loans, by reference."""

from pydantic import BaseModel, Field

from whytree.data.applicant_file import required_column
from whytree.data.files import read_table
from whytree.data.names import listed
from whytree.data.outcomes import LabelFinder
from whytree.data.references import no_reference_column, read_references, reference_names
from whytree.data.table import Wanted
from whytree.errors import InvalidInput
from whytree.model.spelling import BLANK_IN_TARGET, text_key
from whytree.model.training import LabelGroups
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import OutcomeOptions
from whytree.server.services.studies import decision_model


class OutcomeReceipt(BaseModel):
    stored: int
    matched: int = Field(description="Those whose reference has a recorded decision.")
    blank: int = Field(description="Rows left out because they have no outcome yet.")
    ignored: int = Field(0, description="Rows with an ignored label.", exclude_if=lambda n: not n)
    warnings: list[str] = Field([], exclude_if=lambda warnings: not warnings)


def store_outcomes(catalog: Catalog, data: bytes, options: OutcomeOptions) -> OutcomeReceipt:
    """The model supplies the labels. The outcomes then serve every model."""
    model = decision_model(catalog, options.model).model
    assert model.label_groups is not None
    outcome = options.outcome or model.target
    names = [*reference_names(model.training, options.reference_column), outcome]
    table = read_table(data, options, Wanted(names, names))
    references = read_references(table, model.training, options.reference_column)
    if references is None:
        raise no_reference_column()
    cells = required_column(table, outcome).fill_null("")
    kinds, warnings = _kinds(sorted(cells.unique()), model.label_groups, options)
    is_adverse: dict[str, bool] = {}
    left_out = {"blank": 0, "ignored": 0}
    for row, (reference, cell) in enumerate(zip(references, cells, strict=True)):
        kind, fault = kinds[cell], None
        if kind in left_out:
            left_out[kind] += 1
        elif kind == "unknown":
            known = listed([*model.label_groups.good, *model.label_groups.adverse])
            fault = f"an outcome that is none of {known}. Name it in `ignore_labels` or `adverse`"
        elif not reference or len(reference.encode()) > 1000:
            fault = "a blank reference, or one of over 1,000 bytes"
        elif is_adverse.setdefault(reference, kind == "adverse") != (kind == "adverse"):
            fault = "a reference that an earlier line gives another outcome"
        if fault:
            raise InvalidInput(
                "invalid_outcome", f"Line {table.line(row)} has {fault}. Nothing was stored."
            )
    matched = catalog.store.decisions.set_outcomes(list(is_adverse.items()))
    return OutcomeReceipt(
        stored=len(is_adverse), matched=matched, warnings=table.notes + warnings, **left_out
    )


def _kinds(
    texts: list[str], groups: LabelGroups, options: OutcomeOptions
) -> tuple[dict[str, str], list[str]]:
    """What each text of the column means, with the options before the model; and warnings."""
    lists = [
        ("ignored", options.ignore_labels),
        ("adverse", options.adverse),
        ("ignored", groups.ignored),
        ("adverse", groups.adverse),
        ("good", groups.good),
    ]
    finders = [(kind, LabelFinder(labels)) for kind, labels in lists]
    kinds = {
        text: next(
            (kind for kind, find in finders if find(text)),
            "blank" if text_key(text) in BLANK_IN_TARGET else "unknown",
        )
        for text in texts
    }
    others = [text for text in texts if kinds[text] == "unknown"]
    # If a named label is absent, one of the others may be its true spelling.
    is_present = LabelFinder(texts)
    if not (
        others and options.adverse and all(map(is_present, options.adverse + options.ignore_labels))
    ):
        return kinds, []
    return kinds | dict.fromkeys(others, "good"), [f"These labels count as good: {listed(others)}."]
