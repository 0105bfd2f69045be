"""The flat node list of a model."""

from typing import Any, Self

from pydantic import Field, model_validator

from whytree.errors import InvalidInput
from whytree.model.features import Feature
from whytree.model.levels import BLANK
from whytree.model.types import Frozen, Weight

MAX_DEPTH = 100
MAX_LEAVES = 50_000  # of a new model; release 0.1.0 stored up to 200,000
MAX_AUTO_LEAVES = 256


def tree_too_large(fault: str) -> InvalidInput:
    return InvalidInput(
        "tree_too_large",
        f"The tree {fault}, which is the limit. Train it with `max_depth`, `max_leaves` or "
        "`min_leaf_rows`.",
    )


class Question(Frozen):
    """Yes for an amount under `below`, for the listed `levels`, and for a blank if `missing`."""

    feature: str
    below: float | None = Field(None, description="Without it, every amount answers no.")
    levels: tuple[str, ...] = ()
    missing: bool = False

    def yes_codes(self, feature: Feature) -> frozenset[int]:
        codes = feature.codes_of(self.levels)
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
        description="The estimated share of each label, or for regression the one prediction. In "
        "a scorecard, the mean over its rows."
    )
    points: int | None = Field(None, ge=-100_000, le=100_000, description="At a scorecard's leaf.")

    # These two are Python calls for each node on purpose. One native call over a large tree would
    # hold the interpreter lock, and so every decision, for a third of a second.

    def content(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @model_validator(mode="after")
    def _children_have_a_question(self) -> Self:
        if self.question is None and (self.yes, self.no) != (None, None):
            raise ValueError("it has children and no question")
        return self
