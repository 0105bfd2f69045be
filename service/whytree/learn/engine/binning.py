"""Code each column once into ordered bins. Bins only steer the search; cuts fall on real values.

An amount gets a code in `[0, width)` that never falls as the amount rises, and a level gets
`width` plus its own code. Dropping a code's low bits merges neighbouring bins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from whytree.model.features import Column
from whytree.model.levels import AMOUNT, BLANK
from whytree.model.types import Floats, Ints
from whytree.parallel import THREADED_CELLS, THREADS, map_threads

FEW_VALUES = 32  # up to here, each value has its own bin at every depth
_PIECE = 1 << 16


@dataclass(frozen=True)
class Block:
    """Columns of one shape, which the search handles in one set of array calls."""

    columns: Ints  # positions among the features, rising
    codes: NDArray[np.int16]  # (columns, rows)
    values: Floats  # (columns, rows), or no columns for categories
    fixed_bins: int | None  # None where bins merge as nodes shrink; 0 for categories
    levels: int
    # (columns, width): equal for a bin of one value, (-inf, inf) for more, (inf, -inf) for none
    lowest: Floats
    highest: Floats

    @cached_property
    def mixed(self) -> bool:
        """Whether a bin may hold two values, so that a cut may fall inside it."""
        return self.fixed_bins is None or bool((self.lowest < self.highest).any())


class Binned:
    """Every feature of a table, ready for any number of trees on any of its rows."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.rows = len(columns[0])
        self.features = len(columns)
        self.width = int(np.clip(power_of_two(2 * self.rows**0.5), FEW_VALUES, 2048))
        cells = self.rows * self.features
        coders = map_threads(lambda column: _BinCoder(column, self.width), columns, cells)
        self.level_counts = np.array([coder.levels for coder in coders])
        self.has_blanks = np.array([coder.has_blanks for coder in coders])
        shapes = _shapes(coders)
        order = sorted(range(self.features), key=lambda i: (shapes[i][0] == 0, str(shapes[i])))
        self.places = np.argsort(order)  # each feature's row in `codes` and `values`
        self.is_number = np.array([column.amounts is not None for column in columns])
        numbers = int(self.is_number.sum())
        self.codes = np.empty((self.features, self.rows), np.int16)
        self.values = np.empty((numbers, self.rows)) if numbers else np.zeros((1, self.rows))
        lowest = np.full((self.features, self.width), np.inf)
        highest = -lowest

        def code(place: int) -> None:
            feature = order[place]
            column, codes = columns[feature], self.codes[place]
            if column.amounts is not None:
                self.values[place] = column.amounts
                coders[feature].code_amounts(column.amounts, shapes[feature][0], codes)
            if column.levels is not None:
                np.copyto(codes, column.levels + self.width, where=column.levels >= 0)
            if column.amounts is not None:
                lowest[place], highest[place] = coders[feature].bin_ranges(column.amounts, codes)

        map_threads(code, range(self.features), cells)
        self.blocks = []
        for (bins, levels), group in groupby(range(self.features), lambda p: shapes[order[p]]):
            places = list(group)
            shares = THREADS if len(places) * self.rows > THREADED_CELLS else 1
            for share in np.array_split(places, min(shares, len(places))):
                part = slice(share[0], share[-1] + 1)
                values = self.values[part] if bins != 0 else self.values[:0]
                members = np.array(order[part])
                self.blocks.append(
                    Block(
                        members, self.codes[part], values, bins, levels, lowest[part], highest[part]
                    )
                )
        self.level_slots = max(block.levels for block in self.blocks)
        # Costly blocks first, so that threads finish together.
        self.blocks.sort(key=lambda block: -len(block.columns) * (1 + block.mixed))

    def column(self, feature: int, rows: Ints | slice) -> Column:
        place = self.places[feature]
        levels = np.maximum(self.codes[place, rows] - self.width, AMOUNT)
        amounts = self.values[place, rows] if self.is_number[feature] else None
        return Column(amounts, levels if self.level_counts[feature] else None)


def power_of_two(at_least: float) -> int:
    return 1 << max(int(np.ceil(at_least)) - 1, 0).bit_length()


def _shapes(coders: Sequence[_BinCoder]) -> list[tuple[int | None, int]]:
    """Each column's fixed bins and level slots, rounded up so that columns share blocks."""
    most = max((coder.distinct for coder in coders if coder.distinct <= FEW_VALUES), default=1)
    shapes = []
    for coder in coders:
        few = power_of_two(most) if coder.distinct <= FEW_VALUES else None
        named = coder.levels - 1
        if coder.is_number:
            shapes.append((few, 1 + power_of_two(named) if named > 0 else coder.levels))
        else:
            shapes.append((0, 1 + max(power_of_two(named), 4)))
    return shapes


class _BinCoder:
    """Finds bins on a sample, then codes every amount by one look-up, with no search or sort.

    The top bits of a float are its sign, its exponent and its first digits. For an amount less the
    column's centre they are its *key*, and keys can be put in order:

        amount          20    49    50    51    80    80.01
        less 50        -30    -1     0     1    30    30.01
        key's rank       a  <  b  <  c  <  d  <  e  =  e

    There are at most 2**18 keys, so a table can hold the bin of each. Amounts that share a key
    share a bin, which is harmless: the search looks inside bins.
    """

    def __init__(self, column: Column, width: int) -> None:
        self.width = width
        self.levels = 0 if column.levels is None else int(column.levels.max()) + 1
        self.has_blanks = column.levels is not None and bool((column.levels == BLANK).any())
        self.is_number = column.amounts is not None
        self.key_bits = 18 if len(column) > 100_000 else 16
        amounts = np.zeros(1) if column.amounts is None else column.amounts
        sample = amounts[:: max(len(amounts) // (8 * width), 1) | 1]
        sample = np.sort(sample[~np.isnan(sample)])
        if not len(sample):
            sample = np.zeros(1)
        values, counts = _runs(sample)
        self.distinct = len(values)
        self.has_ties = self.distinct <= max(0.9 * len(sample), FEW_VALUES)
        # Keys are finest near the centre, so a common value is worth trying there.
        centres = {sample[len(sample) // 2]}
        if self.has_ties:
            centres.add(values[counts.argmax()])
        tried = [(centre, *_runs(self._ranks(sample, centre))) for centre in sorted(centres)]
        crowding = [int(counts @ counts) for _, _, counts in tried]
        self.centre, self.ranks, self.counts = tried[crowding.index(min(crowding))]

    def _keys(self, amounts: Floats, centre: float) -> NDArray[np.uint32]:
        centred = np.empty(len(amounts), np.float32)
        with np.errstate(over="ignore"):
            np.subtract(amounts, centre, out=centred, casting="same_kind")
        keys = centred.view(np.uint32)
        keys >>= 32 - self.key_bits
        return keys

    def _ranks(self, amounts: Floats, centre: float) -> Ints:
        """Keys in the order of their values. Both zeros share a rank."""
        keys, half = self._keys(amounts, centre).astype(np.intp), 1 << (self.key_bits - 1)
        return np.where(keys < half, half - 1 + keys, 2 * half - 1 - keys)

    def code_amounts(self, amounts: Floats, fixed_bins: int | None, out: NDArray[np.int16]) -> None:
        half = 1 << (self.key_bits - 1)
        # Runs of ranks alternate: between sampled keys, then on one.
        codes = np.zeros(2 * len(self.ranks) + 1, np.int16)
        if fixed_bins:
            codes[1:] = np.arange(len(codes) - 1) // 2 * (self.width // fixed_bins)
        else:
            scale, through = (self.width - 0.5) / self.counts.sum(), self.counts.cumsum()
            codes[1::2] = (through - self.counts / 2) * scale
            codes[2::2] = through * scale
        lengths = np.ones(len(codes), np.intp)
        lengths[::2] = np.diff(self.ranks, prepend=-1, append=2 * half - 1) - 1
        by_rank = np.repeat(codes, lengths)
        table = np.concatenate([by_rank[half - 1 :], by_rank[half - 1 :: -1]])
        for start in range(0, len(amounts), _PIECE):
            piece = slice(start, start + _PIECE)
            table.take(self._keys(amounts[piece], self.centre), out=out[piece], mode="clip")

    def bin_ranges(self, amounts: Floats, codes: NDArray[np.int16]) -> tuple[Floats, Floats]:
        if not self.has_ties:
            return np.full(self.width, -np.inf), np.full(self.width, np.inf)
        value = np.full(self.width + self.levels, np.nan)
        mixed = np.zeros(len(value), bool)
        for start in range(0, len(amounts), _PIECE):
            at = codes[start : start + _PIECE].astype(np.intp)
            piece = amounts[start : start + _PIECE]
            odd = np.flatnonzero((value.take(at) != piece) & (at < self.width))
            at, piece = at[odd], piece[odd]
            value[at] = np.where(np.isnan(value[at]), piece, value[at])
            mixed[at[value[at] != piece]] = True
        value, mixed = value[: self.width], mixed[: self.width]
        empty = np.isnan(value)
        return (
            np.where(mixed, -np.inf, np.where(empty, np.inf, value)),
            np.where(mixed, np.inf, np.where(empty, -np.inf, value)),
        )


def _runs(ordered: NDArray[np.generic]) -> tuple[NDArray[np.generic], Ints]:
    """The distinct values of a sorted array, and how often each comes."""
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    return ordered[starts[:-1]], starts[1:] - starts[:-1]
