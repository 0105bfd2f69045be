"""Another model, tried on the applicants that a model has decided."""

from collections.abc import Iterator

import orjson

from whytree.data.labelled_table import NO_OUTCOME
from whytree.data.names import listed
from whytree.errors import InvalidInput
from whytree.score.explanations import Explanation
from whytree.score.scorer import Scorer
from whytree.server.services.catalog import Catalog
from whytree.server.services.options import ComparisonRequest
from whytree.server.storage.search import Filter
from whytree.study.comparison import Comparison, Pair, comparison


def compare_on_records(catalog: Catalog, request: ComparisonRequest) -> Comparison:
    """Newest first. A record whose inputs were erased counts as unreadable."""
    one, other = catalog.find(request.model), catalog.find(request.other)
    if unknown := [name for name in other.names if name not in one.names]:
        raise InvalidInput(
            "inputs_not_recorded",
            f"`other` needs {listed(unknown)}, and a record keeps only what its own model read. "
            "Compare them on a file or a dataset.",
            "other",
        )
    wanted = Filter(model=one.model.id, since=request.since, until=request.until)
    return comparison(one, other, _pairs(catalog, wanted, one, other), [])


def _pairs(catalog: Catalog, wanted: Filter, one: Scorer, other: Scorer) -> Iterator[Pair]:
    """As in monitoring, a reference's outcome goes with its last decision alone."""
    decisions, seen = catalog.store.decisions, set[str]()
    for page in decisions.pages(wanted, newest_first=True):
        inputs = [orjson.loads(each.row.inputs or "{}") for each in page]
        references = [each.row.reference for each in page]
        outcomes = decisions.outcomes_of({each for each in references if each} - seen)
        seen.update(outcomes)
        sides = _explanations(one, inputs), _explanations(other, inputs)
        for before, after, reference in zip(*sides, references, strict=True):
            yield Pair(before, after, int(outcomes.pop(reference or "", NO_OUTCOME)), reference)


def _explanations(scorer: Scorer, inputs: list[dict[str, object]]) -> list[Explanation | None]:
    answers = scorer.score(inputs, are_stored=True)
    return [None if isinstance(each, InvalidInput) else each.explanation for each in answers]
