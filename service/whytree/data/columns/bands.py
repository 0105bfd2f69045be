"""Ranges written among numbers, such as `<20%`, `20%-<30%` and `10+ years`."""

import math
import re

import numpy as np

from whytree.data.columns.amounts import UNIT, Mark
from whytree.model.features import Band
from whytree.model.types import Floats

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_BELOW = re.compile(rf"(?:(<=|≤|upto)|<|under|below|lessthan){_NUMBER}|{_NUMBER}(orless)")
_ABOVE = re.compile(rf"(?:>=|≥|(>|over|above|morethan)){_NUMBER}|{_NUMBER}(?:\+|ormore)")
_BETWEEN = re.compile(rf"{_NUMBER}(?:-|\u2013|to)(<)?{_NUMBER}")


def band_key(text: str) -> str:
    return "".join(text.casefold().split())


def band_range(text: str, mark: Mark) -> tuple[float, float] | None:
    """The least amount in the band, and the least above it."""
    bare = band_key(re.sub(UNIT + "(?![a-zA-Z])", "", text))
    bare = re.sub(rf"[{',' if mark == '.' else '.'}](?=[0-9]{{3}})", "", bare).replace(mark, ".")
    if match := _BELOW.fullmatch(bare):
        end = float(match[2] or match[3])
        return -math.inf, _after(end) if match[1] or match[4] else end
    if match := _ABOVE.fullmatch(bare):
        start = float(match[2] or match[3])
        return _after(start) if match[1] else start, math.inf
    if (match := _BETWEEN.fullmatch(bare)) and float(match[1]) < float(match[3]):
        return float(match[1]), float(match[3]) if match[2] else _after(float(match[3]))
    return None


def place_bands(ranges: dict[str, tuple[float, float]], amounts: Floats) -> list[Band]:
    """The bands that overlap no amount and no other band. Only those have a place in the order."""
    bands = []
    for text, (start, end) in ranges.items():
        others = [other for other in ranges.values() if other != (start, end)]
        if ((amounts >= start) & (amounts < end)).any() or any(
            # `10-20` and `20-30` share only a written end, which does not disturb their order.
            _after(max(start, low)) < min(end, high) and max(start, low) < math.inf
            for low, high in others
        ):
            continue
        value = start if start > -math.inf else math.ceil(end) - 1.0
        if _is_just_above(start):
            # `>60` stands at 61 among whole numbers, so that no threshold reads 60.00000000000001.
            decimals = next((d for d in range(7) if _has_decimals(amounts, start, d)), 6)
            value = round(start + 10.0**-decimals, decimals)
        bands.append(Band(text=text, value=value, top=end if end < math.inf else None))
    return sorted(bands, key=lambda band: (band.value, band.text))


def _after(amount: float) -> float:
    return math.nextafter(amount, math.inf)


def _is_just_above(start: float) -> bool:
    return math.isfinite(start) and round(start, 9) != start


def _has_decimals(amounts: Floats, start: float, decimals: int) -> bool:
    values = np.append(amounts, round(start, 9))
    return bool((np.round(values, decimals) == values).all())
