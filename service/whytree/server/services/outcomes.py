"""What became of the loans, by reference."""

from pydantic import BaseModel, Field

from whytree.data.files import read_table
from whytree.data.labelled_table import IGNORED, NO_OUTCOME, read_outcomes, refuse_unknown_outcomes
from whytree.data.references import no_reference_column, read_references, reference_names
from whytree.data.table import Wanted
from whytree.errors import InvalidInput
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import OutcomeRequest


class OutcomeReceipt(BaseModel):
    stored: int
    matched: int = Field(description="Those whose reference has a recorded decision.")
    of_other_models: int = Field(
        0,
        description="Those of them that this model did not decide, so its monitoring lacks them.",
        exclude_if=lambda n: not n,
    )
    blank: int = Field(description="Rows left out because they have no outcome yet.")
    ignored: int = Field(0, description="Rows with an ignored label.", exclude_if=lambda n: not n)
    warnings: list[str] = Field([], exclude_if=lambda warnings: not warnings)


def store_outcomes(catalog: Catalog, data: bytes, options: OutcomeRequest) -> OutcomeReceipt:
    """The model supplies the labels. The outcomes then serve every model."""
    model = catalog.find(options.model).model
    model.decision_policy("outcomes")
    outcome = options.outcome or model.target
    names = [*reference_names(model.training, options.reference_column), outcome]
    table = read_table(data, options, Wanted(names, names))
    references = read_references(table, model.training, options.reference_column)
    if references is None:
        raise no_reference_column()
    outcomes = read_outcomes(table, model, options)
    refuse_unknown_outcomes(table, model, outcomes)
    positions, is_adverse = outcomes.position.tolist(), dict[str, bool]()
    for row, (reference, position) in enumerate(zip(references, positions, strict=True)):
        if position < 0:
            continue
        if not reference or len(reference.encode()) > 1000:
            fault = "a blank reference, or one of over 1,000 bytes"
        elif is_adverse.setdefault(reference, position == 1) != (position == 1):
            fault = "a reference that an earlier line gives another outcome"
        else:
            continue
        raise InvalidInput(
            "invalid_outcome", f"Line {table.line(row)} has {fault}. Nothing was stored."
        )
    catalog.store.decisions.set_outcomes(list(is_adverse.items()))
    deciders = catalog.store.decisions.models_of_outcomes(is_adverse)
    return OutcomeReceipt(
        stored=len(is_adverse),
        matched=len(deciders),
        of_other_models=sum(model.id not in each for each in deciders.values()),
        blank=positions.count(NO_OUTCOME),
        ignored=positions.count(IGNORED),
        warnings=table.notes + outcomes.warnings,
    )
