"""Parts of the coarse rows, each with the best questions that could split it.

A feature has 64 *slots*, so that any set of its values is one integer. A number has its 32 steps
and then its levels; a category has its levels alone.
"""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whytree.learn.distill.candidates import MOST_DEPTH, least_real_rows, least_row_share, stretched
from whytree.learn.distill.transfer import TransferSet
from whytree.learn.engine.binning import FEW_VALUES
from whytree.learn.engine.subsets import running_sums
from whytree.model.intervals import wilson_limits
from whytree.model.types import Bools, Floats, Ints

Masks = NDArray[np.uint64]
SLOTS = 64
SLOT_BITS = np.uint64(1) << np.arange(SLOTS, dtype=np.uint64)
STEPS = SLOT_BITS[:FEW_VALUES].sum()

# What is added up for each slot. The last three count real rows only.
ROWS, WEIGHT, TARGET, RISK, REAL_ROWS, REAL_WEIGHT, ADVERSE = range(7)
_MOST_QUESTIONS = 48
_STANDARD_ERRORS = 2.0  # a margin inside those of the final estimates, as thresholds still move


@dataclass(frozen=True)
class Questions:
    """The last axis runs over the questions. Of two sides, the less risky comes first."""

    feature: Ints  # among `Splitter.features`
    direction: Ints  # 1 if higher amounts go to the riskier side, -1 if lower; 0 if none are parted
    safer_slots: Masks
    gain: Floats
    weight: Floats  # (sides, questions)
    mean: Floats  # of the target
    floor: Floats  # the least and the greatest risk that a side's real rows allow
    ceiling: Floats

    def take(self, at: Ints) -> Questions:
        return Questions(*(getattr(self, each.name)[..., at] for each in fields(self)))

    @staticmethod
    def joined(parts: list[Questions]) -> Questions:
        by_field = ([getattr(part, each.name) for part in parts] for each in fields(Questions))
        return Questions(*(np.concatenate(arrays, axis=-1) for arrays in by_field))


@dataclass(eq=False)
class Region:
    rows: Ints
    slots: Masks  # by feature
    depth: int
    histogram: Floats  # (sums, features, slots)
    questions: Questions
    children: dict[int, tuple[Region, Region]] = field(default_factory=dict)  # by question

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(self.histogram[:, 0].sum(axis=-1))


class Splitter:
    """Makes the regions of a transfer set with two labels, to fit its stretched risks."""

    def __init__(self, transfer: TransferSet, features: Ints) -> None:
        assert transfer.teachers is not None
        data, rows = transfer.data, np.arange(transfer.labelled, dtype=np.int32)
        self.transfer, self.features = transfer, features
        self.is_number = data.is_number[features]
        self.most_depth = min(transfer.problem.max_depth, MOST_DEPTH)
        self.least_rows = max(int(least_row_share(transfer) * len(rows)), 1)
        self._slot = np.array([self._slots_of_rows(place) for place in range(len(features))])

        risk, is_real = transfer.teachers[-1, rows, 1], rows < transfer.real
        weight, adverse = transfer.weights_of(rows), np.resize(transfer.target, len(rows))
        real_weight = weight * is_real
        addends: list[Floats | Bools] = [
            np.ones(len(rows)),
            weight,
            weight * stretched(risk),
            weight * risk,
            is_real,
            real_weight,
            real_weight * adverse,
        ]
        # Without weights or invented rows several are the same, and are added up once.
        self._addends, self._addend_of_sum = _distinct(addends)
        histogram = self._histogram(rows)
        self.root = self._region(rows, _masks(histogram[ROWS] > 0), 0, histogram)

    def risk_limits(self, sums: Floats) -> tuple[Floats, Floats]:
        """As narrow as they will be on all the rows, of which the transfer set may be a sample."""
        share = np.clip(sums[ADVERSE] / np.maximum(sums[REAL_WEIGHT], 1e-300), 0, 1)
        rows = sums[REAL_ROWS] * len(self.transfer.rows) / self.transfer.real
        return wilson_limits(share, rows, _STANDARD_ERRORS)

    def level_slots(self, place: int) -> Ints:
        """By level code. The last levels of a feature that has too many share a slot."""
        codes = np.arange(self.transfer.data.level_counts[self.features[place]])
        return np.asarray(np.minimum(codes + FEW_VALUES * self.is_number[place], SLOTS - 1))

    def _slots_of_rows(self, place: int) -> NDArray[np.uint8]:
        column = self.transfer.data.column(self.features[place], slice(self.transfer.labelled))
        slots = np.zeros(len(column)) if column.amounts is None else column.amounts
        if column.levels is not None:
            slots = np.where(column.levels >= 0, self.level_slots(place)[column.levels], slots)
        return slots.astype(np.uint8)

    def _histogram(self, rows: Ints) -> Floats:
        features = len(self.features)
        keys = (self._slot.take(rows, axis=1) + SLOTS * np.arange(features)[:, None]).ravel()
        sums = np.array(
            [
                np.bincount(keys, np.tile(addend.take(rows), features), features * SLOTS)
                for addend in self._addends
            ]
        )
        return np.asarray(sums[self._addend_of_sum], float).reshape(-1, features, SLOTS)

    def split(self, region: Region, question: int) -> tuple[Region, Region]:
        """The safer child and the riskier. They are kept, as a search asks for them again."""
        if question not in region.children:
            feature = region.questions.feature[question]
            safer_slots = region.questions.safer_slots[question]
            is_safer = (SLOT_BITS & safer_slots != 0)[self._slot[feature].take(region.rows)]
            rows = [region.rows[is_safer], region.rows[~is_safer]]
            # Only the smaller side is counted. The other is what remains of the parent.
            smaller = int(len(rows[1]) < len(rows[0]))
            counted = self._histogram(rows[smaller])
            children = []
            for side, side_slots in enumerate((safer_slots, ~safer_slots)):
                slots = region.slots.copy()
                slots[feature] &= side_slots
                histogram = counted if side == smaller else region.histogram - counted
                children.append(self._region(rows[side], slots, region.depth + 1, histogram))
            region.children[question] = children[0], children[1]
        return region.children[question]

    def _region(self, rows: Ints, slots: Masks, depth: int, histogram: Floats) -> Region:
        numbers, categories = np.flatnonzero(self.is_number), np.flatnonzero(~self.is_number)
        kinds = [(numbers, 1), (numbers, -1), (categories, 0)]
        questions = Questions.joined(
            [self._questions(histogram, places, way) for places, way in kinds if len(places)]
        )
        most = _MOST_QUESTIONS if depth < self.most_depth else 0
        best = np.argsort(-questions.gain, kind="stable")[:most]
        return Region(rows, slots, depth, histogram, questions.take(best))

    def _questions(self, histogram: Floats, places: Ints, direction: int) -> Questions:
        """The safer side takes the first steps in `direction`, and the least risky levels.

        Until the best are picked, arrays run over (sums,) features, levels taken and steps taken.
        """
        transfer, total = self.transfer, histogram[:, 0].sum(axis=-1)
        mean = total[TARGET] / total[WEIGHT]
        step_count = FEW_VALUES if direction else 0
        step_slots = np.arange(step_count)[:: direction or 1]
        level_count = int(transfer.data.level_counts[self.features[places]].max())
        level_slots = np.arange(step_count, min(step_count + level_count, SLOTS))
        by_slot = histogram[:, places]
        steps, levels = by_slot[..., step_slots], by_slot[..., level_slots]
        is_present = levels[ROWS] > 0
        level_means = levels[TARGET] / np.where(is_present, levels[WEIGHT], 1)
        order = np.where(is_present, level_means, np.inf).argsort(kind="stable")
        levels = np.take_along_axis(levels, order[None], axis=-1)
        step_sums = running_sums(steps)
        safer = running_sums(levels)[..., None] + step_sums[:, :, None]
        riskier = total[:, None, None, None] - safer

        shortfall = safer[WEIGHT] * mean - safer[TARGET]
        valid = shortfall > 1e-9 * total[WEIGHT]
        valid &= np.minimum(safer[ROWS], riskier[ROWS]) >= self.least_rows
        valid &= np.minimum(safer[REAL_ROWS], riskier[REAL_ROWS]) >= least_real_rows(transfer)
        # Taking an empty slot as well would be the same question again.
        valid[:, 1:] &= levels[ROWS, :, :, None] > 0
        valid[:, :, 1:] &= steps[ROWS, :, None] > 0
        parts_steps = (step_sums[ROWS] > 0) & (step_sums[ROWS] < step_sums[ROWS, :, -1:])
        is_against = transfer.directions[self.features[places]] * direction < 0
        valid &= ~(parts_steps & is_against[:, None])[:, None]
        if direction < 0:  # the other direction has found those that part no steps
            valid &= parts_steps[:, None]
        sizes = np.where(valid, safer[WEIGHT] * riskier[WEIGHT], np.inf)
        gain = total[WEIGHT] * shortfall**2 / np.maximum(sizes, 1e-300)

        found = np.flatnonzero(gain)
        found = found[np.argsort(-gain.take(found), kind="stable")[:_MOST_QUESTIONS]]
        feature, levels_taken, steps_taken = np.unravel_index(found, gain.shape)
        sides = np.stack([side.reshape(len(total), -1)[:, found] for side in (safer, riskier)], 1)
        is_parting = parts_steps[feature, steps_taken]
        steps_taken = np.where(is_parting | (steps_taken == 0), steps_taken, step_count)
        safer_slots = _first_slots(step_slots)[steps_taken]
        safer_slots |= _first_slots(level_slots[order])[feature, levels_taken]
        # A level that no row here has goes with most of the weight.
        absent = (SLOT_BITS[level_slots] * ~is_present).sum(axis=-1)
        safer_is_heavier = sides[WEIGHT, 0] >= sides[WEIGHT, 1]
        safer_slots |= absent[feature] * safer_is_heavier
        return Questions(
            places[feature],
            direction * is_parting,
            safer_slots,
            gain.take(found),
            sides[WEIGHT],
            sides[TARGET] / np.maximum(sides[WEIGHT], 1e-300),
            *self.risk_limits(sides),
        )


def _distinct(addends: list[Floats | Bools]) -> tuple[list[Floats], list[int]]:
    """The different ones, and the place of each of `addends` among them."""
    first_equal = [
        next(place for place, other in enumerate(addends) if np.array_equal(addend, other))
        for addend in addends
    ]
    kept = sorted(set(first_equal))
    return [addends[place].astype(float) for place in kept], list(map(kept.index, first_equal))


def _masks(has_slot: Bools) -> Masks:
    return np.asarray((SLOT_BITS * has_slot).sum(axis=-1))


def _first_slots(slots: Ints) -> Masks:
    """Along the last axis: none of them, the first, the first two, and so on."""
    masks = np.zeros((*slots.shape[:-1], slots.shape[-1] + 1), np.uint64)
    np.cumsum(SLOT_BITS[slots], axis=-1, out=masks[..., 1:])
    return masks
