"""The passes over a block's rows: adding them up by bin, and finding those in chosen bins."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whytree.learn.engine.binning import Block
from whytree.learn.engine.criteria import Addends, Criterion
from whytree.learn.engine.samples import Sample
from whytree.learn.engine.subsets import option_count
from whytree.model.types import Bools, Floats, Ints

_CELLS_A_CALL = 1 << 17  # short columns share a call; the keys still fit the cache


@dataclass(frozen=True)
class Slots:
    """A block at one coarseness: `bins` slots of amounts, then its levels."""

    block: Block
    bins: int

    @property
    def count(self) -> int:
        return self.bins + self.block.levels

    def cost(self, criterion: Criterion, thorough: bool) -> int:
        """The cells that scoring one node takes."""
        options = option_count(self.block.levels, criterion, self.bins > 0, thorough)
        return len(self.block.columns) * (self.bins + 1) * options * max(criterion.layers, 2)

    def _keys(
        self, sample: Sample, cell: Ints, cells: int, columns: Ints
    ) -> Iterator[tuple[Ints, Ints]]:
        """Runs of columns, with each row's place in (columns, cells, slots)."""
        width = self.block.lowest.shape[1]
        base = cell * self.count
        step = max(_CELLS_A_CALL // max(len(sample), 1), 1)
        for start in range(0, len(columns), step):
            run = columns[start : start + step]
            if run[-1] - run[0] < len(run):
                codes = self.block.codes[run[0] : run[-1] + 1]
            else:
                codes = self.block.codes[run]
            if isinstance(sample.rows, slice):
                codes = codes[:, sample.rows]
            else:
                codes = codes.take(sample.rows, axis=1, mode="wrap")
            if self.bins:
                slot = codes >> ((width // self.bins).bit_length() - 1)
                if self.block.levels:
                    np.maximum(slot, codes - (width - self.bins), out=slot)
            else:
                slot = codes - width
            key = slot.astype(np.intp)
            key += base
            if len(run) > 1:
                key += np.arange(len(run))[:, None] * (cells * self.count)
            yield run, key.ravel()

    def histogram(
        self, criterion: Criterion, pieces: list[tuple[Sample, Addends]], nodes: int
    ) -> Floats:
        """Sums as (channels, columns, nodes, slots). Finished rows, at `nodes`, are dropped.

        Each piece's `node` is already its cell among (layers, nodes + 1).
        """
        columns, cells = np.arange(len(self.block.columns)), criterion.layers * (nodes + 1)
        kind = np.intp if criterion.counts_only else float
        sums = np.zeros((len(pieces[0][1].planes), len(columns), cells * self.count), kind)
        for sample, addends in pieces:
            for run, key in self._keys(sample, sample.node, cells, columns):
                for plane, into in zip(addends.planes, sums, strict=True):
                    weights = plane if plane is None or len(run) == 1 else np.tile(plane, len(run))
                    counted = np.bincount(key, weights, len(run) * cells * self.count)
                    into[run[0] : run[-1] + 1] += counted.reshape(len(run), -1)
        planes = sums.reshape(len(sums), len(columns), criterion.layers, nodes + 1, self.count)
        return criterion.channels(planes.swapaxes(1, 2)[:, :, :, :nodes])

    def merged(self, finer: Floats) -> Floats:
        """A histogram with more bins, brought to this coarseness."""
        bins = finer.shape[-1] - self.block.levels
        while bins > self.bins:
            pairs = finer[..., 0:bins:2] + finer[..., 1:bins:2]
            finer, bins = np.concatenate([pairs, finer[..., bins:]], axis=-1), bins // 2
        return finer

    def value_ranges(self) -> tuple[Floats, Floats]:
        """`Block.lowest` and `Block.highest` at this coarseness."""
        shape = (len(self.block.columns), self.bins, -1)
        return self.block.lowest.reshape(shape).min(2), self.block.highest.reshape(shape).max(2)

    def rows_in(self, chosen: Bools, pieces: list[Sample]) -> tuple[Sample, Ints]:
        """The rows in the chosen (column, node, bin)s, each with its bin's rank among those."""
        count, nodes, _ = chosen.shape
        table = np.zeros((count, nodes + 1, self.count), bool)
        table[:, :nodes, : self.bins] = chosen
        rank = (table.cumsum() - 1).reshape(table.shape)
        columns = np.flatnonzero(chosen.any(axis=(1, 2)))
        samples, ranks = [], []
        for piece in pieces:
            places = []
            for run, key in self._keys(piece, piece.node, nodes + 1, columns):
                found = np.flatnonzero(table[run].take(key, mode="wrap"))
                ranks.append(rank[run].take(key[found]))
                places.append(found % len(piece) if len(run) > 1 else found)
            samples.append(piece.take(np.concatenate(places)))
        return Sample.joined(samples), np.concatenate(ranks)
