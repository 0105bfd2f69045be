"""Records as CSV. Most cells repeat, so each distinct one is written once."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from whytree.answers import Review
from whytree.export.spreadsheet import csv_cells
from whytree.score.explanations import reason_cells
from whytree.score.phrasebook import stored_explanation
from whytree.server.storage.decisions import Columns
from whytree.server.storage.ids import time_of
from whytree.server.storage.search import Filter
from whytree.server.storage.store import Store

_NAMES = (
    "id", "at", "model", "alias", "caller", "reference", "decision", "final_decision", "risk",
    "prediction", "leaf", "reason", "principal_reasons", "reason_codes", "review_reasons", "inputs",
    "erased_at", "reviewed_at", "reviewed_by", "score",
)  # fmt: skip
_PAGE = 5000
Cells = Mapping[str, str | None]


def records_as_csv(store: Store, wanted: Filter) -> Iterator[bytes]:
    yield ",".join(_NAMES).encode() + b"\n"
    for page in store.decisions.columns(wanted, _PAGE):
        table = pl.DataFrame(_columns(store, page)).select(_NAMES)
        yield table.write_csv(include_header=False, quote_style="never").encode()


def _columns(store: Store, page: Columns) -> dict[str, pl.Series]:
    cells = page.cells
    ids = pl.Series(cells["id"], dtype=pl.String)
    inputs = pl.Series(cells["inputs"], dtype=pl.String)
    reviews = store.follow_ups.reviews(
        ids.filter(pl.Series(cells["is_reviewed"], dtype=pl.Boolean)).to_list()
    )
    erasures = store.follow_ups.erasures(ids.filter(inputs.is_null()).to_list())
    explained_by = list(zip(cells["explanation"], cells["parts"], strict=True))
    reviewed = [each if each in reviews else None for each in cells["id"]]
    columns = {
        "id": ids,
        "inputs": csv_cells(inputs),
        "reference": csv_cells(pl.Series(cells["reference"], dtype=pl.String)),
        "erased_at": ids.replace_strict(
            {id_: each.at.isoformat() for id_, each in erasures.items()},
            default="",
            return_dtype=pl.String,
        ),
        **_by_kind(cells["position"], lambda position: {"at": time_of(position).isoformat()}),
        **_by_kind(
            list(
                zip(cells["model"], cells["alias"], cells["caller"], cells["decision"], strict=True)
            ),
            _own_cells,
        ),
        **_by_kind(explained_by, partial(_explanation_cells, page.bodies)),
        **_by_kind(reviewed, lambda id_: _review_cells(reviews[id_][-1] if id_ else None)),
    }
    overruled = columns.pop("overruled")
    return columns | {"final_decision": overruled.zip_with(overruled != "", columns["decision"])}


def _by_kind[Kind: Hashable](
    kinds: Sequence[Kind], cells_of: Callable[[Kind], Cells]
) -> dict[str, pl.Series]:
    place = {kind: at for at, kind in enumerate(dict.fromkeys(kinds))}
    rows, which = list(map(cells_of, place)), pl.Series(list(map(place.__getitem__, kinds)))
    return {
        name: csv_cells(pl.Series([row[name] for row in rows], dtype=pl.String)).gather(which)
        for name in rows[0]
    }


def _own_cells(cells: tuple[str | None, ...]) -> Cells:
    return dict(zip(("model", "alias", "caller", "decision"), cells, strict=True))


def _explanation_cells(bodies: Mapping[str, str], explained_by: tuple[str, str | None]) -> Cells:
    explanation, parts = explained_by
    body = stored_explanation(bodies[explanation], parts)
    cells = {
        name: None if body.get(name) is None else str(body[name])
        for name in ("risk", "score", "prediction", "leaf", "reason")
    }
    reasons = [(each["text"], each["code"]) for each in body.get("principal_reasons", [])]
    return cells | reason_cells(reasons)


def _review_cells(review: Review | None) -> Cells:
    if review is None:
        return dict.fromkeys(("overruled", "review_reasons", "reviewed_at", "reviewed_by"))
    return {
        "overruled": review.decision,
        "review_reasons": " | ".join(reason.text for reason in review.reasons),
        "reviewed_at": review.at.isoformat(),
        "reviewed_by": review.by,
    }
