"""An edited scorecard's points, fitted again on the dataset."""

from collections.abc import Iterable, Iterator

import numpy as np

from whytree.data.labelled_table import LabelledTable
from whytree.data.names import shown
from whytree.errors import InvalidInput
from whytree.learn.scorecard.bins import Characteristic
from whytree.learn.scorecard.counting import Rows, Scorecard, counted
from whytree.model.features import number_text
from whytree.model.scale import Scale
from whytree.model.types import Ints


def refitted(
    edited: Iterable[Characteristic], table: LabelledTable, scale: Scale
) -> tuple[Scorecard, Ints, list[str]]:
    """The scorecard, the rows that it can judge, and notes on what had to give way."""
    card = [one for one in edited if len(one.bins) > 1]
    features = [one.feature for one in card]
    columns = dict(zip((each.name for each in features), table.columns(features), strict=True))
    is_judged = np.ones(table.rows, bool)
    for feature in features:
        is_judged &= feature.can_judge(columns[feature.name])
    if not len(kept := np.flatnonzero(is_judged)):
        raise InvalidInput(
            "no_rows", "Every row of the dataset meets a value that training never saw."
        )
    weights = np.ones(len(kept)) if table.weights is None else table.weights[kept]
    own = {name: column.take(kept) for name, column in columns.items()}
    rows = Rows(own, table.target[kept], weights)
    filled = [_without_empty_bins(one, rows) for one in card]
    notes = []
    if lost := sum(len(old.bins) - len(new.bins) for old, new in zip(card, filled, strict=True)):
        notes.append(f"{lost:,} step(s) had no rows on one side, and were removed.")
    scorecard = counted([one for one in filled if len(one.bins) > 1], rows, scale, is_edited=True)
    return scorecard, kept, [*notes, *(note for one in scorecard.card for note in _idle_steps(one))]


def _without_empty_bins(one: Characteristic, rows: Rows) -> Characteristic:
    """Each joins the bin that is nearest in its effect."""
    sizes = np.bincount(one.bin_of_rows(rows.columns[one.feature.name]), minlength=len(one.bins))
    pairs = [sorted(pair, key=lambda at: -sizes[at]) for pair in one.joinable_pairs()]
    if not (pairs := [pair for pair in pairs if not sizes[pair[1]]]):
        return one
    return _without_empty_bins(one.joined(min(pairs, key=lambda pair: one.apart(*pair))), rows)


def _idle_steps(one: Characteristic) -> Iterator[str]:
    idle = [
        f"at {number_text(each)}"
        for at, each in enumerate(one.thresholds)
        if not one.apart(at, at + 1)
    ]
    if one.feature.order and not all(one.apart(*pair) for pair in one.ordered_pairs()):
        idle.append("in the order")
    for place in idle:
        yield (
            f"The step {place} of {shown(one.feature.name)} gives both sides the same points, as "
            "their rows are alike or go against the direction."
        )
