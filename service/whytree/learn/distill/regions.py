"""Parts of the coarse rows, each with the best questions that could split it.

A feature has 64 *slots*, so that any set of its values is one integer. A number has its 32 steps
and then its levels; a category has its levels alone.
"""

from dataclasses import dataclass, field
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


# A question's record. Of two sides, the less risky comes first.
QUESTION = np.dtype(
    [
        ("feature", np.intp),  # among `Splitter.features`
        ("direction", np.intp),  # 1 if higher amounts go to the riskier side; 0 if none are parted
        ("safer_slots", np.uint64),
        ("gain", float),
        ("weight", float, 2),
        ("mean", float, 2),  # of the target
        ("floor", float, 2),  # the least and the greatest risk that a side's real rows allow
        ("ceiling", float, 2),
    ]
)
Questions = NDArray[np.void]


@dataclass(frozen=True)
class _Lanes:
    """Features of one kind, each once for every direction that it may take."""

    feature: Ints
    direction: Ints
    is_second: Bools  # its feature has had the other direction already
    step_slots: Ints  # (lanes, steps), from the safer end
    level_slots: Ints

    @cached_property
    def first_steps(self) -> Masks:
        return _first_slots(self.step_slots)


@dataclass(eq=False)
class Region:
    rows: Ints
    slots: Masks  # by feature
    depth: int
    histogram: Floats  # (sums, features, slots)
    questions: Questions
    children: dict[int, tuple[Region, Region]] = field(default_factory=dict)  # by question

    @cached_property
    def gains(self) -> Floats:
        """Of its questions, apart from their records, as each turn of a search reads them all."""
        return self.questions["gain"].copy()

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
        self._least_real_rows = least_real_rows(transfer)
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
        kinds = np.flatnonzero(self.is_number), np.flatnonzero(~self.is_number)
        self._lanes = [self._lanes_of(places) for places in kinds if len(places)]
        histogram = self._histogram(rows)
        (questions,) = self._best_questions(histogram[:, None], 0)
        self.root = Region(rows, _masks(histogram[ROWS] > 0), 0, histogram, questions)

    def _lanes_of(self, places: Ints) -> _Lanes:
        is_number, known = (
            self.is_number[places[0]],
            self.transfer.directions[self.features[places]],
        )
        either_way = places[known == 0] if is_number else places[:0]
        direction = np.append(np.where(known < 0, -1, 1), np.full(len(either_way), -1)) * is_number
        steps = np.arange(FEW_VALUES if is_number else 0)
        levels = int(self.transfer.data.level_counts[self.features[places]].max())
        return _Lanes(
            np.append(places, either_way),
            direction,
            np.arange(len(direction)) >= len(places),
            np.where(direction[:, None] < 0, steps[::-1], steps),
            np.arange(len(steps), min(len(steps) + levels, SLOTS)),
        )

    def risk_limits(self, sums: Floats) -> tuple[Floats, Floats]:
        """As narrow as they will be on all the rows, of which the transfer set may be a sample."""
        share = np.clip(sums[ADVERSE] / np.maximum(sums[REAL_WEIGHT], 1e-300), 0, 1)
        rows = np.maximum(sums[REAL_ROWS], 1) * len(self.transfer.rows) / self.transfer.real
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
            feature, safer_slots = region.questions[question][["feature", "safer_slots"]]
            is_safer = (SLOT_BITS & safer_slots != 0).take(self._slot[feature].take(region.rows))
            rows = [region.rows.compress(is_safer), region.rows.compress(~is_safer)]
            # Only the smaller side is counted. The other is what remains of the parent.
            smaller = int(len(rows[1]) < len(rows[0]))
            counted = self._histogram(rows[smaller])
            histograms = [counted, region.histogram - counted][:: -1 if smaller else 1]
            questions = self._best_questions(np.stack(histograms, axis=1), region.depth + 1)
            slots = np.tile(region.slots, (2, 1))
            slots[:, feature] &= np.array([safer_slots, ~safer_slots])
            safer, riskier = (
                Region(rows[at], slots[at], region.depth + 1, histograms[at], questions[at])
                for at in range(2)
            )
            region.children[question] = safer, riskier
        return region.children[question]

    def _best_questions(self, histograms: Floats, depth: int) -> list[Questions]:
        """For each region of (sums, regions, features, slots), the greatest gain first."""
        found = np.concatenate([self._questions(histograms, each) for each in self._lanes], axis=1)
        most = _MOST_QUESTIONS if depth < self.most_depth else 0
        best = (own.take(np.argsort(-own["gain"], kind="stable")[:most]) for own in found)
        return [own[: np.count_nonzero(own["gain"])] for own in best]

    def _questions(self, histograms: Floats, lanes: _Lanes) -> Questions:
        """(regions, questions). The safer side takes the first steps, and the least risky levels.

        Until the best are picked, arrays run over (sums,) regions, lanes, levels and steps taken.
        """
        total, regions = histograms[:, :, 0].sum(axis=-1), np.arange(histograms.shape[1])[:, None]
        steps = histograms[:, :, lanes.feature[:, None], lanes.step_slots]
        levels = histograms[:, :, lanes.feature[:, None], lanes.level_slots]
        is_present = levels[ROWS] > 0
        level_means = levels[TARGET] / np.where(is_present, levels[WEIGHT], 1)
        order = np.where(is_present, level_means, np.inf).argsort(kind="stable")
        levels = np.take_along_axis(levels, order[None], axis=-1)
        step_sums, level_sums = running_sums(steps), running_sums(levels)
        parts_steps = (step_sums[ROWS] > 0) & (step_sums[ROWS] < step_sums[ROWS, ..., -1:])

        def safer(channel: int) -> Floats:
            return np.asarray(level_sums[channel, ..., None] + step_sums[channel, :, :, None])

        whole = total[..., None, None, None]
        weight = safer(WEIGHT)
        shortfall = weight * (whole[TARGET] / whole[WEIGHT]) - safer(TARGET)
        valid = shortfall > 1e-9 * whole[WEIGHT]
        for channel, least in ((ROWS, self.least_rows), (REAL_ROWS, self._least_real_rows)):
            rows = safer(channel)
            valid &= (rows >= least) & (rows <= whole[channel] - least)
        # Taking an empty slot as well would be the same question again.
        valid[:, :, 1:] &= levels[ROWS, ..., None] > 0
        valid[..., 1:] &= steps[ROWS, :, :, None] > 0
        # The other direction has found those that part no steps.
        valid &= (parts_steps | ~lanes.is_second[:, None])[:, :, None]
        sizes = np.maximum(weight * (whole[WEIGHT] - weight), 1e-300)
        gain = (whole[WEIGHT] * (valid * shortfall) ** 2 / sizes).reshape(len(regions), -1)

        found = np.argsort(-gain, kind="stable")[:, :_MOST_QUESTIONS]
        lane, levels_taken, steps_taken = np.unravel_index(found, weight.shape[1:])
        taken = (
            level_sums[:, regions, lane, levels_taken] + step_sums[:, regions, lane, steps_taken]
        )
        sides = np.stack([taken, total[..., None] - taken], axis=-1)
        is_parting = parts_steps[regions, lane, steps_taken]
        steps_taken = np.where(is_parting | (steps_taken == 0), steps_taken, steps.shape[-1])
        safer_slots = lanes.first_steps[lane, steps_taken]
        safer_slots |= _first_slots(lanes.level_slots[order])[regions, lane, levels_taken]
        # A level that no row here has goes with most of the weight.
        absent = (SLOT_BITS[lanes.level_slots] * ~is_present).sum(axis=-1)
        safer_slots |= absent[regions, lane] * (sides[WEIGHT, ..., 0] >= sides[WEIGHT, ..., 1])
        questions = np.empty(found.shape, QUESTION)
        questions["feature"], questions["gain"] = lanes.feature[lane], gain[regions, found]
        questions["direction"] = lanes.direction[lane] * is_parting
        questions["safer_slots"], questions["weight"] = safer_slots, sides[WEIGHT]
        questions["mean"] = sides[TARGET] / np.maximum(sides[WEIGHT], 1e-300)
        questions["floor"], questions["ceiling"] = self.risk_limits(sides)
        return questions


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
