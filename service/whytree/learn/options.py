"""The options of a training."""

from pydantic import Field

from whytree.answers import Method
from whytree.data.options import ReadingOptions
from whytree.model.nodes import MAX_DEPTH
from whytree.model.policy import CutoffGoal
from whytree.model.scale import MOST_FEATURES, MOST_QUESTIONS, BaseOdds, BaseScore, PointsToDouble
from whytree.model.training import CriterionName, ThresholdStyle
from whytree.model.types import Share


class TrainingOptions(CutoffGoal, ReadingOptions):
    target: str = Field(description="The column to predict.")
    method: Method = Field(
        "auto",
        description="`auto` finds the best small tree; `cart` is the textbook greedy tree; "
        "`scorecard` has one small tree for each feature, whose points add up.",
    )
    criterion: CriterionName | None = Field(None, description="`gini` or `squared_error` if unset.")
    max_depth: int | None = Field(None, ge=1, le=MAX_DEPTH)
    max_leaves: int | None = Field(None, ge=2, le=10**9, description="The best splits come first.")
    min_leaf_rows: int | None = Field(None, ge=1, le=10**9)
    ccp_alpha: float = Field(0.0, ge=0, description="The price of a leaf, in impurity.")
    thresholds: ThresholdStyle = Field("round", description="Where in a gap a threshold lies.")
    folds: int | None = Field(
        None, ge=0, le=20, description="Cross-validation folds: 5 if unset, 0 to skip."
    )
    holdout: float | None = Field(None, gt=0, lt=1, description="The share of rows to test on.")
    cutoff: Share | None = Field(None, description="Decline at or above this risk.")
    refer_from: Share | None = Field(None, description="Refer from this risk up to the cut-off.")
    max_questions: int | None = Field(None, ge=1, le=MOST_QUESTIONS, description="Of a scorecard.")
    max_features: int | None = Field(None, ge=1, le=MOST_FEATURES, description="Of a scorecard.")
    base_score: BaseScore | None = Field(
        None, description="The score at `base_odds`: 600 if unset."
    )
    base_odds: BaseOdds | None = Field(None, description="Good to 1 adverse: 50 if unset.")
    points_to_double: PointsToDouble | None = Field(None, description="The odds: 20 if unset.")
