"""What a model remembers of its training: enough for every report, and no applicant's row."""

from typing import Literal

from pydantic import Field

from whytree.answers import DataFacts, LeftOut, Method
from whytree.model.types import Direction, Frozen, Share, Weight

CriterionName = Literal["gini", "entropy", "squared_error"]
ThresholdStyle = Literal["round", "data", "midpoint"]


class Settings(Frozen):
    """The options as they applied."""

    method: Method
    criterion: CriterionName
    thresholds: ThresholdStyle
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf_rows: int | None = None
    ccp_alpha: float = 0.0
    weight: str | None = None
    folds: int
    holdout: float | None = None
    split_by: str | None = None
    max_questions: int | None = None
    max_features: int | None = None


class FeatureDirection(Frozen):
    direction: Direction
    source: Literal["declared", "inferred"]
    against_trend: bool = Field(False, description="Taken alone, the amount points the other way.")


class ScoreGroup(Frozen):
    """Rows that got the same prediction. Any cut-off can be judged from these."""

    probabilities: tuple[Share, ...]
    predicted: int = Field(ge=0, description="The label's position, under the default cut-off.")
    counts: tuple[Weight, ...] = Field(description="The rows' weight by true label.")
    worst_risk: Share = Field(0.0, description="Where higher: theirs if they stated every value.")
    cutoff: Share = Field(0.0, description="The default cut-off of their fold's tree, if any.")


class Scores(Frozen):
    """Predictions set against the truth: `groups` for labels, the two sums for regression."""

    rows: int = Field(ge=0)
    unscored_rows: int = Field(0, ge=0, description="Rows that met a value training never saw.")
    weight: Weight
    groups: tuple[ScoreGroup, ...] = ()
    squared_error: Weight | None = None
    squared_spread: Weight | None = Field(None, description="Around the rows' own mean.")


class CurvePoint(Frozen):
    """The tree cut back to one depth or alpha. Errors are the share wrong, or the MSE."""

    at: float
    leaves: int
    impurity: float
    train_error: float
    validation_error: float | None = None
    train_brier: float | None = None
    validation_brier: float | None = None


class Baseline(Frozen):
    """Another kind of model, validated on the same folds."""

    name: Literal["tree", "scorecard", "cart", "forest", "boosting"]
    metrics: dict[str, float | None]


class Bins(Frozen):
    """A feature's training rows: by interval between `edges`, then blanks, then each level."""

    edges: tuple[float, ...] = Field((), description="An amount on an edge is in the upper bin.")
    rows: tuple[int, ...]


class DecisionCounts(Frozen):
    """What the model made of training rows, under the policy that it was trained with."""

    rows: int = Field(ge=1)
    declined: int = Field(ge=0)
    long_declines: int = Field(ge=0, description="Those with over four reasons.")
    referred_for_blanks: dict[str, int] = Field(description="By feature.")
    referred_for_special_values: dict[str, int]


class Segment(Frozen):
    """Rows that every cut-off treats alike."""

    stop: int = Field(ge=0, description="Their node; or their score, counted from the lowest.")
    worst_risk: Share = Field(0.0, description="Where higher: theirs if they stated every value.")
    ruling: int = Field(
        -1, ge=-1, description="Twice their rule's number; 1 more if it is in doubt."
    )
    rows: int = Field(ge=1)
    counts: tuple[Weight, Weight] = Field(description="Their weight: good, and adverse.")
    amounts: tuple[Weight, Weight] = (0.0, 0.0)


class DecidedRows(Frozen):
    """A labelled table, as the model decides it with its knock-out rules and referrals."""

    data: DataFacts
    segments: tuple[Segment, ...] = Field(min_length=1)
    amount: str | None = Field(None, description="The column that `amounts` add up.")
    design_effect: float = Field(1.0, gt=0, description="How far unequal weights widen variances.")


class LabelGroups(Frozen):
    """The labels of the training file that stand behind the two of a decision."""

    good: tuple[str, ...]
    adverse: tuple[str, ...]
    ignored: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, str]:
        return " or ".join(self.good), " or ".join(self.adverse)

    @property
    def is_plain(self) -> bool:
        return len(self.good) == len(self.adverse) == 1 and not self.ignored


class Training(Frozen):
    settings: Settings
    columns: tuple[str, ...] = Field(description="Every column of the training file.")
    excluded: tuple[LeftOut, ...] = ()
    allowed: tuple[LeftOut, ...] = Field((), description="Guards that `allow` overrode.")
    directions: dict[str, FeatureDirection] = Field({})
    warnings: tuple[str, ...] = ()
    train: Scores
    validation: Scores | None = None
    test: Scores | None = None
    by_depth: tuple[CurvePoint, ...] = ()
    by_alpha: tuple[CurvePoint, ...] = ()
    rivals: tuple[Baseline, ...] = Field((), description="The baselines.")
    agreement: Share | None = Field(
        None, description="How often the folds' trees decide as this one does."
    )
    bins: dict[str, Bins] = Field({}, description="For each feature that the tree asks about.")
    label_groups: LabelGroups | None = Field(None, description="Unless each is just its label.")
    decision_counts: DecisionCounts | None = None
    meanings_revised: bool = Field(False, description="If so, the worst risks no longer hold.")
    data: DataFacts | None = None
    decided: DecidedRows | None = None
    by_score: tuple[Segment, ...] = Field((), description="A scorecard's rows, before any rule.")
    origin: Literal["trained", "edited", "converted"] = "trained"
    boosting_auc: Share | None = Field(
        None, description="For an edited tree: what boosting reached on folds of the same rows."
    )

    @property
    def was_fitted_to_its_count(self) -> bool:
        decided, fitted = self.decided, self.data
        return bool(decided and fitted and decided.data.fingerprint == fitted.fingerprint)
