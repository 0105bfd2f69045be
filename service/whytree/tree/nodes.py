"""The flat node list of a fitted tree."""

from pydantic import Field

from whytree.tree.features import BLANK, Feature
from whytree.tree.types import Frozen, Weight

MAX_DEPTH = 100
MAX_LEAVES = 200_000
MAX_AUTO_LEAVES = 256


class Question(Frozen):
    """Yes for an amount under `below`, for the listed `levels`, and for a blank if `missing`."""

    feature: str
    below: float | None = Field(None, description="Without it, every amount answers no.")
    levels: tuple[str, ...] = ()
    missing: bool = False

    def yes_codes(self, feature: Feature) -> frozenset[int]:
        named = set(self.levels)
        codes = [code for code, level in enumerate(feature.levels, 1) if level in named]
        return frozenset([BLANK, *codes] if self.missing else codes)


class Node(Frozen):
    """A leaf has no question. Nodes are listed depth first, the yes side before the no side."""

    question: Question | None = None
    yes: int | None = None
    no: int | None = None
    rows: int = Field(ge=1, description="Training rows that reached the node.")
    weight: float = Field(gt=0, description="Their total weight.")
    counts: tuple[Weight, ...] = Field((), description="Their weight by label.")
    impurity: Weight
    value: tuple[float, ...] = Field(
        description="The estimated share of each label, or for regression the one prediction."
    )
