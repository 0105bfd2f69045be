"""The search for a small tree of two labels whose leaves keep to one direction for each amount.

A tree that is grown freely and put in order afterwards loses much. Say `debt < 40` comes first,
and only its low side goes on to ask about late payments:

    debt < 40:  late < 2: risk 0.05    late >= 2: risk 0.70
    debt >= 40:                 risk 0.40

More debt would take a late payer from 0.70 to 0.40, so those two leaves must share one risk, and
the second question is all but wasted. This search knows the bounds that each leaf's neighbours
set, and values a question by what it gains within them. Here it would first split the high side.
"""

from dataclasses import dataclass

import numpy as np

from whytree.learn.distill.regions import (
    QUESTION,
    RISK,
    SLOT_BITS,
    STEPS,
    TARGET,
    WEIGHT,
    Masks,
    Questions,
    Region,
    Splitter,
)
from whytree.learn.distill.transfer import TransferSet
from whytree.learn.engine.trees import NodeArrays
from whytree.learn.refine.monotone import inherited_limits, pooled
from whytree.model.types import Bools, Floats, Ints

Tree = dict[Region, int]  # the question that each inner node asks; parents come first

_REGROWTHS = 10, 32  # on few rows, which cannot show what more would gain; and on more
_FEW_ROWS = 3000
_JUDGED_FIRST = 48
_MOST_LEAVES_TO_REGROW = 48  # the cost grows with the cube of the size
_JITTER = 0.3  # of the logarithm of a feature's gains, so that each growth takes other turns


@dataclass(frozen=True)
class _Leaves:
    """Leaf `lower[i]` may not be riskier than `upper[i]`, as only amount `across[i]` parts them."""

    regions: list[Region]
    sums: Floats  # (sums, leaves)
    limits: tuple[Floats, Floats]  # of the risk that each one's real rows allow
    slots: Masks  # (leaves, features)
    directions: Ints
    lower: Ints
    upper: Ints
    across: Ints

    def in_order(self, channel: int) -> Floats:
        weight = self.sums[WEIGHT]
        return pooled(self.sums[channel] / weight, weight, self.lower, self.upper)


class OrderedSearch:
    """An amount that has no direction yet takes that of the first question on it."""

    def __init__(self, transfer: TransferSet, features: Ints) -> None:
        self.transfer, self.features = transfer, features
        self.splitter = Splitter(transfer, features)
        self.is_free = transfer.is_free[features]

    def best(self, size: int) -> tuple[NodeArrays, Ints]:
        """The tree, and each feature's direction in it.

        A tree is grown. Then parts of it are cut off and grown again, and each change
        stays if the expected AUC rises. A large tree grows on from there.
        """
        random, core = np.random.default_rng(0), min(size, _MOST_LEAVES_TO_REGROW)
        tree = self._grown({}, core, None)
        merit = self._separation(tree)
        regrowths = _REGROWTHS[self.transfer.real >= _FEW_ROWS]
        for _ in range(min(regrowths, 3 * core) if tree else 0):
            node = list(tree)[random.integers(len(tree))]
            other = self._grown(_without(tree, node), core, random)
            if (other_merit := self._separation(other)) > merit:
                tree, merit = other, other_merit
        tree = self._grown(tree, size, None)
        directions = self.transfer.directions.copy()
        directions[self.features] = self._leaves(tree).directions
        return self._as_node_arrays(tree), directions

    def _separation(self, tree: Tree) -> float:
        """It rises with the AUC, if the teacher is right and leaves out of order are pooled."""
        leaves = self._leaves(tree)
        given = leaves.in_order(RISK)
        return float(leaves.sums[RISK] @ np.sign(given[:, None] - given) @ leaves.sums[WEIGHT])

    def _grown(self, tree: Tree, size: int, random: np.random.Generator | None) -> Tree:
        """Best first, until it has `size` leaves or no question gains."""
        tree = dict(tree)
        while len(tree) + 1 < size:
            leaves = self._leaves(tree)
            luck = np.ones(leaves.slots.shape)
            if random is not None:
                luck = random.lognormal(0, _JITTER, luck.shape)
            if (best := _best_question(leaves, luck)) is None:
                break
            region, question = best
            self.splitter.split(region, question)
            tree[region] = question
        return tree

    def _leaves(self, tree: Tree) -> _Leaves:
        nodes = [self.splitter.root]
        directions = self.transfer.directions[self.features]
        for region, question in tree.items():
            nodes += region.children[question]
            feature, direction = region.questions.item(question)[:2]
            if direction:
                directions[feature] = direction
        directions[self.is_free] = 0
        regions = [region for region in nodes if region not in tree]
        slots = np.array([region.slots for region in regions])
        are_apart = slots[:, None] & slots == 0
        one, other = np.nonzero(are_apart.sum(axis=-1) == 1)
        across = are_apart[one, other].argmax(axis=-1)
        # Of two runs of steps that do not overlap, the higher run is the larger integer.
        own, others = slots[one, across] & STEPS, slots[other, across] & STEPS
        is_safer = np.where(own < others, directions[across] > 0, directions[across] < 0)
        is_safer &= (own != 0) & (others != 0)
        sums = np.array([region.sums for region in regions]).T
        pairs = one[is_safer], other[is_safer], across[is_safer]
        return _Leaves(regions, sums, self.splitter.risk_limits(sums), slots, directions, *pairs)

    def _as_node_arrays(self, tree: Tree) -> NodeArrays:
        nodes, size = [self.splitter.root], 2 * len(tree) + 1
        parent, left = np.full((2, size), -1)
        feature, (gain, threshold) = np.zeros(size, np.intp), np.zeros((2, size))
        level_goes_right = np.zeros((size, self.transfer.data.level_slots), bool)
        for node, region in enumerate(nodes):  # it grows as it is walked
            if region not in tree:
                continue
            asked = region.questions[tree[region]]
            place, children = int(asked["feature"]), region.children[tree[region]]
            left_slots = asked["safer_slots"]
            if self.splitter.is_number[place] and not left_slots & SLOT_BITS[0]:
                left_slots, children = ~left_slots, children[::-1]  # low amounts go left
            level_bits = SLOT_BITS[self.splitter.level_slots(place)]
            level_goes_right[node, : len(level_bits)] = level_bits & left_slots == 0
            threshold[node] = int(left_slots & STEPS).bit_length() if asked["direction"] else np.inf
            feature[node], gain[node], left[node] = self.features[place], asked["gain"], len(nodes)
            parent[len(nodes) : len(nodes) + 2] = node
            nodes += children
        sums = np.array([region.sums for region in nodes]).T
        return NodeArrays(
            parent=parent,
            tree=np.zeros(size, np.intp),
            depth=np.array([region.depth for region in nodes]),
            rows=np.array([len(region.rows) for region in nodes], float),
            weight=sums[WEIGHT],
            value=(sums[TARGET] / sums[WEIGHT])[:, None],
            impurity=np.zeros(size),
            left=left,
            feature=feature,
            gain=gain,
            low=threshold - 1,
            threshold=threshold,
            level_goes_right=level_goes_right,
        )


def _without(tree: Tree, node: Region) -> Tree:
    """With `node` as a leaf."""
    gone = {node}
    for region, question in tree.items():
        if region in gone:
            gone.update(region.children[question])
    return {region: question for region, question in tree.items() if region not in gone}


def _best_question(leaves: _Leaves, luck: Floats) -> tuple[Region, int] | None:
    """`luck` scales the gains, by leaf and feature. Order only takes from a question's own gain,
    so the most promising are judged first, and the rest only if one of them could still win.
    """
    regions = leaves.regions
    sizes = np.array([len(region.gains) for region in regions])
    leaf, starts = np.repeat(np.arange(len(regions)), sizes), sizes.cumsum() - sizes
    features = np.concatenate([region.questions["feature"] for region in regions])
    scale, bounds = luck[leaf, features], _Bounds(leaves)
    hopes = (np.concatenate([region.gains for region in regions]) + bounds.lost[leaf]) * scale
    by_hope, best, best_gain = np.argsort(-hopes, kind="stable"), None, 0.0
    for some in (by_hope[:_JUDGED_FIRST], by_hope[_JUDGED_FIRST:]):
        if not len(some := some[hopes[some] > best_gain]):
            break
        gains = bounds.gains(_records(regions, some), leaf[some]) * scale[some]
        if gains.max() > best_gain:
            best, best_gain = some[gains.argmax()], gains.max()
    return None if best is None else (regions[leaf[best]], int(best - starts[leaf[best]]))


def _records(regions: list[Region], places: Ints) -> Questions:
    """As plain numbers, since NumPy compares the fields of each part that it joins."""
    words = np.concatenate([region.questions.view(np.uint64) for region in regions])
    return words.view(QUESTION).take(places)


class _Bounds:
    """What each leaf's neighbours allow it."""

    def __init__(self, leaves: _Leaves) -> None:
        self.leaves, weight = leaves, leaves.sums[WEIGHT]
        self.across = np.full((len(leaves.regions),) * 2, -1)
        self.across[leaves.lower, leaves.upper] = leaves.across
        self.given = leaves.in_order(TARGET)
        self.lost = weight * (self.given - leaves.sums[TARGET] / weight) ** 2  # to the order so far
        self.floor, self.ceiling = inherited_limits(*leaves.limits, leaves.lower, leaves.upper)

    def gains(self, questions: Questions, leaf: Ints) -> Floats:
        """What each question gains at its `leaf`, if its sides must keep between their neighbours.

        It gains nothing against a direction, or if a side's real rows rule that order out.
        """
        leaves, feature = self.leaves, questions["feature"]
        side_slots = np.stack([questions["safer_slots"], ~questions["safer_slots"]])
        side_slots &= leaves.slots[leaf, feature]
        overlaps = side_slots[:, :, None] & leaves.slots.T[feature] != 0
        has_steps = (side_slots & STEPS != 0)[:, :, None]

        def neighbours(parted_by: Ints) -> Bools:
            """(sides, questions, leaves): those of the leaf's neighbours that the side inherits."""
            is_asked_again = parted_by == feature[:, None]
            return np.asarray(np.where(is_asked_again, has_steps, overlaps & (parted_by >= 0)))

        safer, riskier = neighbours(self.across.T[leaf]), neighbours(self.across[leaf])
        least, most = _greatest(self.given, safer), -_greatest(-self.given, riskier)
        mean = questions["mean"].T
        lost = questions["weight"].T * (np.minimum(np.maximum(mean, least), most) - mean) ** 2
        gain = questions["gain"] - lost.sum(axis=0) + self.lost[leaf]
        fits_rows = _greatest(self.floor, safer) <= questions["ceiling"].T
        fits_rows &= -_greatest(-self.ceiling, riskier) >= questions["floor"].T
        agrees = questions["direction"] * leaves.directions[feature] >= 0
        allowed_gain: Floats = np.where(fits_rows.all(axis=0) & agrees, gain, 0)
        return allowed_gain


def _greatest(by_leaf: Floats, among: Bools) -> Floats:
    return np.asarray(np.where(among, by_leaf, -np.inf).max(axis=-1))
