"""Whether today's applicants still look like the training rows."""

from statistics import NormalDist
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from whytree.model.features import Column, Feature, number_text
from whytree.model.levels import BLANK
from whytree.model.training import Bins
from whytree.model.types import Ints

MATERIAL_PSI = 0.1
FALSE_ALARM_RATE = 0.01
_LEAST_EXPECTED = 5


class Stability(BaseModel):
    psi: float | None = Field(description="Population stability index.")
    psi_by_chance: float | None = Field(description="Its mean with this many rows and no drift.")
    status: Literal["stable", "shifted", "too_few"]


class Movement(BaseModel):
    """The largest change in the share of some applicants."""

    direction: Literal["up", "down"] | None = Field(description="Of the amounts, if it is theirs.")
    text: str


def movement(feature: Feature, bins: Bins, seen: Ints) -> Movement:
    """`seen` is from `bin_counts`, and has some rows."""
    trained, intervals = np.append(bins.rows, 0), len(bins.edges) + 1
    levels = ["that are missing"]
    levels += [f"that are {feature.level_text(code)}" for code in feature.codes.values()]
    levels = [*levels[: len(seen) - intervals - 1], "that training never saw"]
    groups = [*(f"below {number_text(edge)}" for edge in bins.edges), *levels]
    shares = []
    for counts in (trained, seen):
        below = counts[:intervals].cumsum()
        shares.append(np.append(below[:-1] / max(below[-1], 1), counts[intervals:] / counts.sum()))
    then, now = shares
    change = now - then
    change[: intervals - 1] *= seen[:intervals].any()
    at = int(np.abs(change).argmax())
    way = "rose" if change[at] > 0 else "fell"
    text = f"the share of values {groups[at]} {way} from {then[at]:.0%} to {now[at]:.0%}"
    if at >= len(bins.edges):
        return Movement(direction=None, text=text)
    return Movement(direction="down" if change[at] > 0 else "up", text=text)


def bin_counts(bins: Bins, column: Column) -> Ints:
    """Rows in each of the frozen bins, then those with a value that training never saw."""
    amounts = np.zeros(0) if column.amounts is None else column.amounts[~np.isnan(column.amounts)]
    by_interval = np.bincount(
        np.searchsorted(bins.edges, amounts, "right"), minlength=len(bins.edges) + 1
    )
    known = np.concatenate([by_interval, _by_level(column, len(bins.rows) - len(by_interval) - 1)])
    return np.append(known, len(column) - known.sum())


def _by_level(column: Column, levels: int) -> Ints:
    if column.levels is None:
        return np.zeros(levels + 1, np.intp)
    return np.bincount(column.levels + 2, minlength=levels + 3)[2 + BLANK : levels + 3]


def stability(trained: Ints, seen: Ints, tests: int) -> Stability:
    """An alarm needs a shift that is both material and beyond chance, over all `tests` together.

    With no drift, PSI times the effective number of rows follows a chi-square distribution.
    """
    if not seen.sum():
        return Stability(psi=None, psi_by_chance=None, status="too_few")
    # That holds only for bins that expect a few rows, so smaller ones join their neighbours.
    least = _LEAST_EXPECTED * trained.sum() / min(seen.sum(), trained.sum())
    starts, gathered = [0], 0
    for place, rows in enumerate(trained.tolist()):
        if gathered >= least and trained[place:].sum() >= least:
            starts.append(place)
            gathered = 0
        gathered += rows
    # Values that training had none of would hide in a large bin, so enough of them stand alone.
    new = seen * (trained == 0) * (seen[trained == 0].sum() >= _LEAST_EXPECTED)
    before, after = np.add.reduceat(trained, starts), np.add.reduceat(seen - new, starts)
    if new.any():
        before, after = np.append(before, 0), np.append(after, new.sum())
    if len(before) < 2:
        return Stability(psi=None, psi_by_chance=None, status="too_few")
    expected, actual = ((counts + 0.5) / (counts + 0.5).sum() for counts in (before, after))
    psi = float((actual - expected) @ np.log(actual / expected))
    freedom, scale = len(before) - 1, 1 / before.sum() + 1 / after.sum()
    z, step = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / tests), 2 / (9 * freedom)
    critical = freedom * (1 - step + z * step**0.5) ** 3  # Wilson and Hilferty's approximation
    shifted = psi > critical * scale and psi - freedom * scale >= MATERIAL_PSI
    return Stability(
        psi=psi, psi_by_chance=freedom * scale, status="shifted" if shifted else "stable"
    )
