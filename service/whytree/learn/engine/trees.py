"""The form of a tree while it grows, and the walk of binned rows through it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from whytree.learn.engine.binning import Binned
from whytree.model.boxes import Boxes
from whytree.model.levels import BLANK, LevelSet, slot_of
from whytree.model.types import Bools, Floats, Ints
from whytree.parallel import map_threads

PIECE_ROWS = 1 << 17


def label_weights(shares: Floats, weight: Floats) -> Floats:
    counts = shares * weight[:, None]
    whole = counts.round()  # undo the rounding of the shares
    return np.where(np.abs(counts - whole) <= 1e-14 * counts, whole, counts)


@dataclass(frozen=True)
class NodeArrays:
    """One tree or several. Roots come first, parents before children, and siblings together."""

    parent: Ints  # -1 at a root
    tree: Ints
    depth: Ints
    rows: Floats
    weight: Floats
    value: Floats  # (nodes, labels) of shares, or (nodes, 1) of means
    impurity: Floats
    left: Ints  # -1 at a leaf; the right child follows the left
    feature: Ints
    gain: Floats
    low: Floats  # the greatest training amount that went left
    threshold: Floats  # amounts from here go right
    level_goes_right: Bools  # (nodes, level slots)

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def is_split(self) -> Bools:
        return self.left >= 0

    @cached_property
    def counts(self) -> Floats:
        """(nodes, labels): the weight of each label."""
        return label_weights(self.value, self.weight)

    @cached_property
    def generations(self) -> Sequence[Ints]:
        """The nodes below the roots, depth by depth."""
        order = self.depth.argsort(kind="stable")
        return np.split(order, np.bincount(self.depth).cumsum()[:-1])[1:]

    def totals(self, at_leaves: Floats | Ints | Bools) -> Floats:
        """Each node's sum over the leaves below it."""
        sums = at_leaves.astype(float)
        for nodes in reversed(self.generations):
            lefts = nodes[::2]
            sums[self.parent[lefts]] = sums[lefts] + sums[lefts + 1]
        return sums

    def descendants(self) -> Bools:
        """(nodes, nodes): whether the second is the first, or lies below it."""
        is_below = np.eye(len(self), dtype=bool)
        for nodes in self.generations:
            is_below[:, nodes] |= is_below[:, self.parent[nodes]]
        return is_below

    def holders(self, splits: Ints) -> Ints:
        """For each node, the one that would hold its rows if only these splits were kept."""
        is_kept = np.isin(np.arange(len(self)), splits)
        holder = np.arange(len(self))
        for nodes in self.generations:
            parents = self.parent[nodes]
            holder[nodes] = np.where(is_kept[parents], nodes, holder[parents])
        return holder

    def survivors(self, keep_split: Bools, tree: int | None = None) -> Bools:
        """The nodes that `cut` keeps, in the same order."""
        alive = self.parent < 0 if tree is None else np.arange(len(self)) == tree
        for nodes in self.generations:
            alive[nodes] = (alive & keep_split)[self.parent[nodes]]
        return alive

    def cut(self, keep_split: Bools, tree: int | None = None) -> NodeArrays:
        """Without the splits that are not kept, and if one is named, without the other trees."""
        left = np.where(keep_split, self.left, -1)
        return replace(self, left=left)._with_only(self.survivors(keep_split, tree))

    def without_leaf(self, leaf: int) -> tuple[NodeArrays, Bools]:
        """Its parent's question goes, and its sibling's moves up. Also gives the nodes that stay.

        The nodes' counts are not brought up to date.
        """
        parent = self.parent[leaf]
        sibling = 2 * self.left[parent] + 1 - leaf
        question = {
            name: getattr(self, name).copy()
            for name in ("left", "feature", "gain", "low", "threshold", "level_goes_right")
        }
        for by_node in question.values():
            by_node[parent] = by_node[sibling]
        moved_up = replace(
            self,
            parent=np.where(self.parent == sibling, parent, self.parent),
            depth=self.depth - self.descendants()[sibling],
            **question,
        )
        stays = self.parent != parent
        return moved_up._with_only(stays), stays

    def _with_only(self, alive: Bools) -> NodeArrays:
        place = alive.cumsum() - 1
        kept = NodeArrays(*(getattr(self, field.name)[alive] for field in fields(self)))
        return replace(
            kept,
            parent=np.where(kept.parent < 0, -1, place[kept.parent]),
            tree=place[kept.tree],
            left=np.where(kept.is_split, place[kept.left], -1),
        )

    def boxes(self, data: Binned) -> Boxes:
        codes = np.arange(self.level_goes_right.shape[1])
        exists = codes < data.level_counts[self.feature, None]
        exists &= (codes != BLANK) | data.has_blanks[self.feature, None]
        left = LevelSet.of_each_row(exists & ~self.level_goes_right)
        right = LevelSet.of_each_row(exists & self.level_goes_right)
        children, slots = (self.left, self.left + 1), slot_of(data.level_counts)
        return Boxes.of_tree(
            children, self.feature, self.threshold, (left, right), data.is_number, slots
        )

    def only(self, tree: int) -> NodeArrays:
        return self.cut(self.is_split, tree)

    def leaves(self, data: Binned, rows: Ints, tree: Ints | int = 0) -> Ints:
        """The leaf that each row reaches in its tree."""
        threshold = np.where(self.is_split, self.threshold, np.inf)
        child = np.where(self.is_split, self.left, np.arange(len(self)))
        goes_right = self.level_goes_right & self.is_split[:, None]
        step = Step(data, self.feature, threshold, goes_right, child)
        roots = np.broadcast_to(tree, len(rows))

        def walk(start: int) -> Ints:
            node = roots[start : start + PIECE_ROWS]
            for _ in range(self.depth.max()):
                node = step(rows[start : start + PIECE_ROWS], node)
            return node

        return np.concatenate(map_threads(walk, range(0, max(len(rows), 1), PIECE_ROWS)))


class Step:
    """Moves rows to `child` of their node, or to the node after that if they go right."""

    def __init__(
        self, data: Binned, feature: Ints, threshold: Floats, level_goes_right: Bools, child: Ints
    ) -> None:
        self.data, self.threshold, self.child = data, threshold, child
        self.code_start = data.places[feature] * data.rows
        self.value_start = np.where(threshold < np.inf, self.code_start, 0)
        self.reads_levels = level_goes_right.any(axis=1)
        self.any_levels = self.reads_levels.any()
        # Slot 0 stands for an amount.
        self.sides = np.zeros((len(child), level_goes_right.shape[1] + 1), bool)
        self.sides[:, 1:] = level_goes_right

    def __call__(self, rows: Ints, node: Ints) -> Ints:
        data = self.data
        place = self.value_start.take(node)
        place += rows
        right = data.values.take(place) >= self.threshold.take(node)
        if self.any_levels:
            at = np.flatnonzero(self.reads_levels.take(node))
            asked = node.take(at)
            codes = data.codes.take(self.code_start.take(asked) + rows.take(at))
            slot = np.maximum(codes - (data.width - 1), 0)
            right[at] |= self.sides.take(asked * self.sides.shape[1] + slot)
        child = self.child.take(node)
        child += right
        return child
