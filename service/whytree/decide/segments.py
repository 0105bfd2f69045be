"""Labelled rows, summed by how a decision model treats them. Any cut-off can be judged on these."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from whytree.answers import DataFacts
from whytree.decide.decider import Decider
from whytree.decide.rules import NO_RULE
from whytree.model.arrays import distinct_rows, sum_by
from whytree.model.document import ModelDocument
from whytree.model.policy import APPROVED, decide
from whytree.model.routing import Values
from whytree.model.training import DecidedRows, Segment
from whytree.model.types import Bools, Floats, Ints, Targets


@dataclass(frozen=True)
class Walks:
    """By applicant: all that their decision depends on, but for the cut-off."""

    stop: Ints
    worst_risk: Floats
    ruling: Ints

    @classmethod
    def of(cls, decider: Decider, pieces: Iterable[Values]) -> Walks:
        model, parts = decider.model, []
        for values in pieces:
            cells = decider.router.cells(values)
            stop = decider.stops(cells)
            worst, ruling = np.zeros(len(stop)), np.full(len(stop), NO_RULE)
            if model.guarded_codes:
                worst = decider.worst_risks(cells, stop)
                worst *= model.stops.is_scored[stop] & (worst > model.stops.values[stop, 1])
            if model.knock_outs:
                ruling = decider.rules.rulings(cells)
            parts.append((stop, worst, ruling))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints | slice) -> Walks:
        return Walks(self.stop[rows], self.worst_risk[rows], self.ruling[rows])


@dataclass(frozen=True)
class Segments:
    """The fields of `Segment` as arrays."""

    model: ModelDocument
    design_effect: float
    stop: Ints
    worst_risk: Floats
    ruling: Ints
    rows: Ints
    counts: Floats
    amounts: Floats

    @classmethod
    def of_rows(
        cls,
        model: ModelDocument,
        walks: Walks,
        target: Targets,
        weights: Floats | None = None,
        amounts: Floats | None = None,
    ) -> Segments:
        worst_rank = np.unique(walks.worst_risk).searchsorted(walks.worst_risk)
        examples, segment = distinct_rows(np.array([walks.stop, worst_rank, walks.ruling]).T)
        cell, shape = 2 * segment + target, (len(examples), 2)
        weights = np.ones(len(cell)) if weights is None else weights
        money = np.zeros(len(cell)) if amounts is None else weights * amounts
        design_effect = float(np.mean(weights**2) / np.mean(weights) ** 2)  # Kish's
        counts, sums = (
            sum_by(cell, each, 2 * shape[0]).reshape(shape) for each in (weights, money)
        )
        own = walks.take(examples)
        rows = np.bincount(segment)
        return cls(model, design_effect, own.stop, own.worst_risk, own.ruling, rows, counts, sums)

    @classmethod
    def before_rules(cls, model: ModelDocument) -> Segments:
        """The training rows, as their risks alone decide them."""
        if model.scale:
            stop, rows, counts = _by_score(model)
        else:
            leaves = [model.nodes[leaf] for leaf in model.leaves]
            stop, rows = np.array(model.leaves), np.array([each.rows for each in leaves])
            counts = np.array([each.counts for each in leaves])
        zeros, no_rule = np.zeros(len(stop)), np.full(len(stop), NO_RULE)
        return cls(model, 1.0, stop, zeros, no_rule, rows, counts, counts * 0)

    @classmethod
    def of_model(cls, model: ModelDocument) -> Segments | None:
        """None if no rows have been counted under its rules and meanings."""
        if (decided := model.training.decided) is None:
            return None if model.knock_outs or model.guarded_codes else cls.before_rules(model)
        arrays = (
            np.array([getattr(each, name) for each in decided.segments])
            for name in Segment.model_fields
        )
        return cls(model, decided.design_effect, *arrays)

    def stored(self, data: DataFacts, amount: str | None = None) -> DecidedRows:
        names = [each.name for each in fields(self)[2:]]
        by_segment = zip(*(getattr(self, name).tolist() for name in names), strict=True)
        segments = tuple(Segment(**dict(zip(names, each, strict=True))) for each in by_segment)
        return DecidedRows(
            data=data, segments=segments, amount=amount, design_effect=self.design_effect
        )

    @property
    def is_scored(self) -> Bools:
        """The others met a question that could not judge their value, and have no risk."""
        return self.model.stops.is_scored[self.stop]

    @property
    def shares(self) -> Floats:
        """(segments, 2): the estimates of good and adverse."""
        return self.model.stops.values[self.stop]

    @property
    def _is_knocked_out(self) -> Bools:
        declines = [way for rule in self.model.knock_outs for way in (rule.declines, False)]
        return np.asarray(np.array([*declines, False])[self.ruling])

    @property
    def risks(self) -> tuple[Floats, Floats]:
        """As `decide` takes them. Infinities stand for what no cut-off can change."""
        is_scored = self.is_scored
        risk = np.where(is_scored, self.shares[:, 1], -np.inf)
        worst = np.maximum(risk, self.worst_risk)
        worst[~is_scored | (self.ruling != NO_RULE)] = np.inf
        return np.where(self._is_knocked_out, np.inf, risk), worst

    @property
    def decisions(self) -> Ints:
        """Places in `DECISIONS`."""
        assert self.model.policy is not None
        return self.model.policy.decide(*self.risks)

    @property
    def ends_by_rule(self) -> Bools:
        """Those whose answer names a rule in place of a leaf."""
        policy, risk = self.model.policy, self.shares[:, 1]
        assert policy is not None
        own = decide(risk, np.maximum(risk, self.worst_risk), policy.cutoff, policy.refer_from)
        is_stopped = (self.ruling != NO_RULE) & self.is_scored & (own == APPROVED)
        return np.asarray(self._is_knocked_out | is_stopped)


def _by_score(model: ModelDocument) -> tuple[Ints, Ints, Floats]:
    """The stops, rows and counts of a scorecard's training rows."""
    by_score = model.training.by_score
    rows, counts = np.array([each.rows for each in by_score]), [each.counts for each in by_score]
    return np.array([each.stop for each in by_score]), rows, np.array(counts)
