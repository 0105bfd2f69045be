"""Figures from predictions and true outcomes. One that is undefined is None."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from pydantic import BaseModel

from whytree.answers import Metrics
from whytree.decide.segments import Segments
from whytree.model.arrays import sum_by, sum_rows_by
from whytree.model.policy import DECLINED, Policy, decide
from whytree.model.training import ScoreGroup, Scores
from whytree.model.types import Floats, Ints, Targets

_LEAST_PROBABILITY = 1e-15  # keeps the log loss of a pure leaf finite
_CALIBRATION_BINS = 10


class CalibrationBin(BaseModel):
    predicted: float
    actual: float
    weight: float


@dataclass(frozen=True)
class Tally:
    """Groups of rows, with the fields of `ScoreGroup` as arrays."""

    probabilities: Floats
    predicted: Ints
    counts: Floats
    worst_risk: Floats
    cutoff: Floats

    @classmethod
    def of(cls, scores: Scores, labels: int, policy: Policy | None = None) -> Tally:
        groups = scores.groups
        tally = cls(
            np.array([group.probabilities for group in groups]).reshape(-1, labels),
            np.array([group.predicted for group in groups], np.intp),
            np.array([group.counts for group in groups]).reshape(-1, labels),
            np.array([group.worst_risk for group in groups]),
            np.array([group.cutoff for group in groups]),
        )
        if policy is None or policy.cutoff_is_default:
            return tally
        return tally.under(policy.cutoff).merged()

    @classmethod
    def of_counts(cls, probabilities: Floats, counts: Floats) -> Tally:
        """Each group is predicted its likeliest label."""
        return cls(probabilities, probabilities.argmax(axis=1), counts, *np.zeros((2, len(counts))))

    @classmethod
    def by_group(
        cls,
        probabilities: Floats,
        group: Ints,
        target: Targets,
        weights: Floats,
        worst_risk: Floats | None = None,
    ) -> Tally:
        """From each row's group, true label and worst risk."""
        if worst_risk is not None:  # a group is parted where its rows differ in that
            distinct, place = np.unique(worst_risk, return_inverse=True)
            pairs, group = np.unique(group * len(distinct) + place, return_inverse=True)
            whole_group, place = np.divmod(pairs, max(len(distinct), 1))
            probabilities, worst_risk = probabilities[whole_group], distinct[place]
        cell = group * probabilities.shape[1] + target.astype(np.intp)
        counts = sum_by(cell, weights, probabilities.size).reshape(probabilities.shape)
        tally = cls.of_counts(probabilities, counts)
        if worst_risk is None:
            return tally
        return replace(tally, worst_risk=worst_risk * (worst_risk > probabilities[:, -1]))

    @classmethod
    def of_segments(cls, segments: Segments) -> Tally:
        """Those that have a risk. A decline, by a rule too, predicts the adverse label."""
        kept = segments.is_scored
        tally = cls.of_counts(segments.shares[kept], segments.counts[kept])
        predicted = (segments.decisions[kept] == DECLINED).astype(np.intp)
        return replace(tally, predicted=predicted, worst_risk=segments.worst_risk[kept])

    @classmethod
    def joined(cls, tallies: Sequence[Tally]) -> Tally:
        by_field = ([getattr(tally, each.name) for tally in tallies] for each in fields(cls))
        return cls(*map(np.concatenate, by_field))

    @property
    def risks(self) -> tuple[Floats, Floats]:
        """Each group's own, and its worst."""
        return self.probabilities[:, 1], np.maximum(self.probabilities[:, 1], self.worst_risk)

    def under(self, cutoff: float, remember: bool = False) -> Tally:
        """With a decline as the prediction of the adverse label."""
        predicted = (decide(*self.risks, cutoff) == DECLINED).astype(np.intp)
        return replace(self, predicted=predicted, cutoff=np.full(len(predicted), cutoff * remember))

    def decisions(self, policy: Policy) -> Ints:
        cutoff = np.where(self.cutoff > 0, self.cutoff, policy.cutoff)
        return decide(*self.risks, cutoff, policy.refer_from)

    def merged(self) -> Tally:
        """With groups that are alike joined, and without empty ones."""
        columns = [self.probabilities, self.predicted, self.worst_risk, self.cutoff]
        keys, place = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        counts = sum_rows_by(place, self.counts, len(keys))
        keys, counts = keys[counts.any(axis=1)], counts[counts.any(axis=1)]
        predicted, worst_risk, cutoff = keys[:, -3:].T
        return Tally(keys[:, :-3], predicted.astype(np.intp), counts, worst_risk, cutoff)

    def scores(self, rows: int, unscored_rows: int = 0) -> Scores:
        tally, names = self.merged(), [each.name for each in fields(self)]
        by_group = zip(*(getattr(tally, name).tolist() for name in names), strict=True)
        groups = tuple(ScoreGroup(**dict(zip(names, each, strict=True))) for each in by_group)
        weight = tally.counts.sum()
        return Scores(rows=rows, unscored_rows=unscored_rows, weight=weight, groups=groups)

    def confusion(self) -> Floats:
        """(true label, predicted label)"""
        matrix = np.zeros((self.counts.shape[1],) * 2)
        np.add.at(matrix, self.predicted, self.counts)
        return matrix.T

    def ranking(self, label: int) -> tuple[Floats, Floats, Floats]:
        """Each distinct probability of a label, rising, with the weight that had it and had not."""
        distinct, place = np.unique(self.probabilities[:, label], return_inverse=True)
        having = self.counts[:, label]
        others = np.delete(self.counts, label, axis=1).sum(axis=1)
        return distinct, sum_by(place, having), sum_by(place, others)

    def separation(self, label: int) -> tuple[float, float] | None:
        """AUC and KS of one label against the rest."""
        _, having, others = self.ranking(label)
        if not (having.sum() and others.sum()):
            return None
        having, others = having / having.sum(), others / others.sum()
        return float(having @ (others.cumsum() - others / 2)), float(
            np.abs((others - having).cumsum()).max()
        )

    def auc_limits(self, rows: float, z: float) -> tuple[float, float] | None:
        """DeLong's, for the second label. `rows` is the number that the weights are worth."""
        _, adverse, good = self.ranking(1)
        sizes = rows * np.array([adverse.sum(), good.sum()]) / self.counts.sum()
        if (separation := self.separation(1)) is None or sizes.min() < 1.5:
            return None
        auc, adverse, good = separation[0], adverse / adverse.sum(), good / good.sum()
        good_below, adverse_above = good.cumsum() - good / 2, 1 - adverse.cumsum() + adverse / 2
        spreads = np.array([adverse @ (good_below - auc) ** 2, good @ (adverse_above - auc) ** 2])
        half = z * float(np.sqrt(spreads @ (1 / (sizes - 1))))
        return max(auc - half, 0), min(auc + half, 1)

    def calibration(self) -> list[CalibrationBin]:
        """Of the second of two labels, or else of the likeliest."""
        groups, is_binary = np.arange(len(self.counts)), self.counts.shape[1] == 2
        label = np.ones_like(groups) if is_binary else self.probabilities.argmax(axis=1)
        predicted, weight = self.probabilities[groups, label], self.counts.sum(axis=1)
        order = predicted.argsort()
        # Bins of about equal weight, which never part rows with one prediction.
        before = np.append(0, weight[order].cumsum())[predicted[order].searchsorted(predicted)]
        bin_ = (before / weight.sum() * _CALIBRATION_BINS).astype(np.intp)
        parts = weight, weight * predicted, self.counts[groups, label]
        return [
            CalibrationBin(predicted=expected / total, actual=actual / total, weight=total)
            for total, expected, actual in zip(*(sum_by(bin_, part) for part in parts), strict=True)
            if total
        ]

    def metrics(self) -> Metrics:
        counts, shares, matrix = self.counts, self.probabilities, self.confusion()
        weight, binary = counts.sum(), counts.shape[1] == 2
        judged = [1] if binary else range(counts.shape[1])
        separations = [each for label in judged if (each := self.separation(label))]
        brier = counts.sum(axis=1) @ (1 + (shares**2).sum(axis=1)) - 2 * (counts * shares).sum()
        return {
            "accuracy": ratio(matrix.diagonal().sum(), weight),
            "precision": _mean([ratio(matrix[at, at], matrix[:, at].sum()) for at in judged]),
            "recall": _mean([ratio(matrix[at, at], matrix[at].sum()) for at in judged]),
            "auc": _mean([auc for auc, _ in separations]),
            "ks": separations[0][1] if binary and separations else None,
            "log_loss": ratio(
                abs((counts * np.log(np.maximum(shares, _LEAST_PROBABILITY))).sum()), weight
            ),
            "brier": ratio(max(brier, 0) / (1 + binary), weight),
        }


def amount_scores(
    predicted: Floats, target: Floats, weights: Floats, unscored_rows: int = 0
) -> Scores:
    varies = len(target) and target.min() < target.max()
    return Scores(
        rows=len(target),
        unscored_rows=unscored_rows,
        weight=weights.sum(),
        squared_error=(weights * (target - predicted) ** 2).sum(),
        squared_spread=(weights * (target - np.average(target, weights=weights)) ** 2).sum()
        if varies
        else 0,
    )


def metrics_of(scores: Scores, labels: int, policy: Policy | None = None) -> Metrics:
    if labels:
        metrics = Tally.of(scores, labels, policy).metrics()
        if policy and policy.knock_outs:  # no scored row went through them
            metrics |= dict.fromkeys(("accuracy", "precision", "recall"))
        return metrics
    unexplained = ratio(scores.squared_error or 0, scores.squared_spread or 0)
    return {
        "mse": ratio(scores.squared_error or 0, scores.weight),
        "r2": None if unexplained is None else 1 - unexplained,
    }


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def _mean(figures: Sequence[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return ratio(sum(defined), len(defined))
