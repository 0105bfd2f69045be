"""Names shared by every stored part of a model."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from whytree.answers import Text as Text

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Targets = NDArray[Any]  # positions among the labels, or amounts for regression
Bools = NDArray[np.bool_]

Task = Literal["decision", "classification", "regression"]
Direction = Literal["risk_rises", "risk_falls", "free"]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
