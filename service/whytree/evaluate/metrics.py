"""Figures from predictions and true outcomes. One that is undefined is None."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whytree.answers import Metrics
from whytree.tree.arrays import sum_by
from whytree.tree.policy import Policy
from whytree.tree.training import ScoreGroup, Scores
from whytree.tree.types import Floats, Ints, Targets

_LEAST_PROBABILITY = 1e-15  # keeps the log loss of a pure leaf finite


@dataclass(frozen=True)
class Tally:
    """Groups of rows: what was predicted for each, and its weight by true label."""

    probabilities: Floats
    predicted: Ints
    counts: Floats

    @classmethod
    def of(cls, scores: Scores, labels: int, policy: Policy | None = None) -> "Tally":
        groups = scores.groups
        probabilities = np.array([group.probabilities for group in groups]).reshape(-1, labels)
        predicted = np.array([group.predicted for group in groups], np.intp)
        if policy and not policy.cutoff_is_default:
            predicted = (probabilities[:, 1] >= policy.cutoff).astype(np.intp)
        return cls(
            probabilities,
            predicted,
            np.array([group.counts for group in groups]).reshape(-1, labels),
        )

    @classmethod
    def by_group(
        cls,
        probabilities: Floats,
        predicted: Ints,
        group: Ints,
        target: Targets,
        weights: Floats,
    ) -> "Tally":
        """From each row's group and true label."""
        cell = group * probabilities.shape[1] + target.astype(np.intp)
        return cls(
            probabilities,
            predicted,
            sum_by(cell, weights, probabilities.size).reshape(probabilities.shape),
        )

    @classmethod
    def joined(cls, tallies: Sequence["Tally"]) -> "Tally":
        parts = zip(
            *((each.probabilities, each.predicted, each.counts) for each in tallies), strict=True
        )
        return cls(*map(np.concatenate, parts))

    def scores(self, rows: int, unscored_rows: int = 0) -> Scores:
        keys, place = np.unique(
            np.column_stack([self.probabilities, self.predicted]), axis=0, return_inverse=True
        )
        counts = np.zeros((len(keys), self.counts.shape[1]))
        np.add.at(counts, place, self.counts)
        groups = tuple(
            ScoreGroup(probabilities=tuple(key[:-1]), predicted=int(key[-1]), counts=tuple(each))
            for key, each in zip(keys.tolist(), counts.tolist(), strict=True)
            if any(each)
        )
        return Scores(rows=rows, unscored_rows=unscored_rows, weight=counts.sum(), groups=groups)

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

    def metrics(self) -> Metrics:
        counts, shares, matrix = self.counts, self.probabilities, self.confusion()
        weight, binary = counts.sum(), counts.shape[1] == 2
        judged = [1] if binary else range(counts.shape[1])
        separations = [each for label in judged if (each := self.separation(label))]
        brier = counts.sum(axis=1) @ (1 + (shares**2).sum(axis=1)) - 2 * (counts * shares).sum()
        return {
            "accuracy": ratio(matrix.trace(), weight),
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
        return Tally.of(scores, labels, policy).metrics()
    unexplained = ratio(scores.squared_error or 0, scores.squared_spread or 0)
    return {
        "mse": ratio(scores.squared_error or 0, scores.weight),
        "r2": None if unexplained is None else 1 - unexplained,
    }


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """95% limits for a share seen in this many rows."""
    z = 1.959963984540054
    middle = (share + z * z / (2 * rows)) / (1 + z * z / rows)
    half = (
        z
        * (max(share * (1 - share), 0) / rows + z * z / (4 * rows * rows)) ** 0.5
        / (1 + z * z / rows)
    )
    return max(min(middle - half, share), 0.0), min(max(middle + half, share), 1.0)


def _mean(figures: Sequence[float | None]) -> float | None:
    defined = [figure for figure in figures if figure is not None]
    return ratio(sum(defined), len(defined))
