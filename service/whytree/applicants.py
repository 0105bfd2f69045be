"""An applicant as Python holds one, made ready for JSON. For the client too: no NumPy."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Protocol

from whytree.answers import Value


class Applicant(Protocol):
    """A dictionary, or a row of a pandas frame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def plain_values(applicant: Applicant) -> dict[str, Value]:
    return {str(name): _plain(value) for name, value in applicant.items()}


def _plain(value: Any) -> Value:
    """NaN, NA and NaT are how NumPy and pandas write a blank."""
    if type(value) is float:
        return None if math.isnan(value) else value
    if value is None or type(value) in (str, bool, int):
        return value  # type: ignore[no-any-return]
    if getattr(getattr(value, "dtype", None), "kind", None) == "b":
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        # By way of its digits, so that 0.1 in 32 bits stays 0.1.
        number = float(str(value) if hasattr(value, "dtype") else value)
        return None if math.isnan(number) else number
    if isinstance(value, list | dict):
        return value  # type: ignore[return-value]  # to be refused by name, if it is an input
    return None if str(value) in ("<NA>", "NaT") else str(value)
