"""Numbers that are no amounts: codes that label things, and special values at a column's ends."""

import re

import numpy as np

from whytree.data.guards.naming import Name
from whytree.model.features import MAX_LEVELS, Column, Feature, number_text
from whytree.model.levels import AMOUNT, FIRST_LEVEL
from whytree.model.spelling import text_key
from whytree.model.types import Floats, Ints

_ROWS_TO_SHOW_A_FLAG = 100  # in fewer, a count may fail to reach 2 by chance
_MOST_CODES_AT_AN_END = 9
# 99, 997, 9999.99, 8888, 999000
_FILLER_DIGITS = re.compile(r"-?(?:9+[0-9]?|9{2,}[0-9]{1,3}|([1678])\1{2,}|[678]{2})(?:\.9+)?")


def holds_codes(feature: Feature, amounts: Floats) -> bool:
    """By its name, as 0 and 1 alone, or by runs such as 1, 2, 4, 31, 32."""
    if not feature.whole or feature.unit or feature.bands or feature.minimum is None:
        return False
    name = Name(feature.name)
    if (feature.minimum, feature.maximum) == (0, 1):
        is_likely = len(amounts) >= _ROWS_TO_SHOW_A_FLAG and not name.is_amount
        if is_likely or name.is_flag:
            return True
    if name.is_code:
        return len(_distinct(amounts)[0]) + len(feature.levels) <= MAX_LEVELS
    if name.is_amount or not feature.values or feature.minimum < 0:
        return False
    return _come_in_runs(*_distinct(amounts))


def as_codes(feature: Feature, column: Column) -> tuple[Feature, Column]:
    assert column.amounts is not None
    coded, levels = _as_levels(feature, column, _distinct(column.amounts)[0])
    category = Feature(
        name=feature.name,
        type="category",
        levels=coded.levels,
        blanks=feature.blanks,
        coded=True,
    )
    return category, Column(None, levels.levels)


def with_special_values(feature: Feature, column: Column) -> tuple[Feature, Column]:
    """With the recurring values that stand apart at either end taken out of the amounts."""
    amounts = column.amounts
    assert amounts is not None
    if feature.minimum is None or not _may_have_special_values(feature, amounts):
        return feature, column
    values, rows = _distinct(amounts)
    top = _apart_at_the_top(values, rows)
    values, rows, codes = values[: len(values) - top], rows[: len(rows) - top], values[::-1][:top]
    bottom = _negative_codes(values, rows) or _apart_at_the_top(-values[::-1], rows[::-1])
    if _zero_means_no_score(feature, values[bottom:]):
        bottom += 1
    codes = np.setdiff1d(np.append(codes, values[:bottom]), [band.value for band in feature.bands])
    if not len(codes):
        return feature, column
    feature, column = _as_levels(feature, column, codes)
    return feature.as_seen_in(column), column


def _distinct(amounts: Floats) -> tuple[Floats, Ints]:
    values, rows = np.unique(amounts, return_counts=True)
    return values[~np.isnan(values)], rows[~np.isnan(values)]


def _as_levels(feature: Feature, column: Column, codes: Floats) -> tuple[Feature, Column]:
    """With each of the rising `codes` as a special value without a meaning."""
    assert column.amounts is not None
    texts = list(map(number_text, codes))
    special = dict(sorted((feature.special | {text: text for text in texts}).items()))
    names = sorted([*feature.levels, *texts], key=text_key)
    wider = feature.model_copy(update={"levels": tuple(names), "special": special})
    levels = column.recoded(feature, wider).levels
    place = np.minimum(codes.searchsorted(column.amounts), len(codes) - 1)
    is_code = codes[place] == column.amounts
    level_codes = np.array([names.index(text) + FIRST_LEVEL for text in texts], np.int16)
    levels = np.where(is_code, level_codes[place], AMOUNT if levels is None else levels)
    return wider, Column(np.where(is_code, np.nan, column.amounts), levels.astype(np.int16))


def _come_in_runs(values: Floats, rows: Ints) -> bool:
    """Whether a run of small numbers gives way, after a leap, to a run that is no tail of it."""
    steps = np.diff(values)
    for leap in np.flatnonzero(steps[:-1] >= 5).tolist():
        starts_a_run = steps[leap + 1] == 1 and rows[leap + 1 : leap + 3].min() > 0.01 * rows.sum()
        ends_a_run = leap > 0 and np.median(steps[:leap]) == 1 and steps[leap] > leap
        if starts_a_run and ends_a_run and not _is_filler(values[-1]):
            return True
    return False


def _may_have_special_values(feature: Feature, amounts: Floats) -> bool:
    """A quick test that spares most columns a sort."""
    low, high = feature.minimum or 0.0, feature.maximum or 0.0
    if Name(feature.name).has("score") and low == 0:
        return True
    ends = [end for end in (low, high) if end < 0 or (end == high and end >= 9)]
    return any(_is_filler(end) or np.count_nonzero(amounts == end) > 1 for end in ends)


def _is_filler(value: float) -> bool:
    return bool(_FILLER_DIGITS.fullmatch(number_text(value)))


def _recur(rows: Ints, total: int) -> bool:
    return bool(rows.max() >= 5 or rows.max() >= max(2, 0.02 * total))


def _apart_at_the_top(values: Floats, rows: Ints) -> int:
    """How many of the highest values are codes, such as 96 and 98 above counts that end at 13."""
    for count in range(min(_MOST_CODES_AT_AN_END, len(values) - 3), 0, -1):
        codes, rest = values[-count:], values[:-count]
        if codes[0] < 9 or not _recur(rows[-count:], int(rows.sum())):
            continue
        gap, steps = codes[0] - rest[-1], np.diff(rest)
        if all(map(_is_filler, codes)):
            # A long tail has wide gaps of its own, but only a row or two at each value.
            is_heap = rows[-count:].max() >= 3 * rows[:-count][-5:].max()
            is_apart = gap >= 3 * steps.max() or (is_heap and gap >= 10 * np.median(steps))
            if is_apart and (codes[0] > 9 or rows[-count] >= 0.01 * rows.sum()):
                return count
        is_far_off = len(rest) >= 5 and gap >= 10 * (rest[-1] - rest[0])
        if count == 1 and is_far_off and rows[-1] >= 0.002 * rows.sum():
            return count
    return 0


def _negative_codes(values: Floats, rows: Ints) -> int:
    """How many of the lowest values are codes, in a column that has no other negative ones."""
    count = int(values.searchsorted(0))
    codes, rest = values[:count], values[count:]
    if not 0 < count <= _MOST_CODES_AT_AN_END or len(rest) < 2 or (codes % 1).any():
        return 0
    if not _recur(rows[:count], int(rows.sum())):
        return 0
    is_small_or_filler = all(code >= -9 or _is_filler(code) for code in codes)
    if not is_small_or_filler:
        return 0
    # A scale that runs through zero, such as -2 to 8, steps across it as it steps elsewhere.
    step = np.median(np.diff(rest[:6]))
    is_mirrored = np.array_equal(-codes[::-1], rest)
    if not (is_mirrored or step / 1.5 <= rest[0] - codes[-1] <= 1.5 * step):
        return count
    if count == 1:  # a real scale would hardly stop dead at its first negative value
        return int(len(rest) >= 4 and rows[0] >= 10)
    is_heap = rows[:count].max() >= 5 * rows[count + 1 : count + 4].max()
    return count if len(rest) > 30 and is_heap else 0


def _zero_means_no_score(feature: Feature, values: Floats) -> bool:
    """0 below scores of 300 to 850. In any other column it is a true amount."""
    if len(values) < 10 or values[0] != 0 or not Name(feature.name).has("score"):
        return False
    return bool(values[1] >= max(0.25 * (values[-1] - values[1]), 5 * np.diff(values[1:]).mean()))
