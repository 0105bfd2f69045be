"""A column of texts as a category: its levels, their spellings and their order."""

from collections import Counter

from whytree.data.columns.cells import Cells
from whytree.data.names import listed, shown
from whytree.data.options import ColumnOptions
from whytree.errors import InvalidInput
from whytree.model.features import MAX_LEVELS, Feature
from whytree.model.spelling import BLANK_IN_TEXT, TRUTH, is_truth, level_codes, text_key


class TooManyCategories(InvalidInput):
    pass


def category_feature(
    cells: Cells, options: ColumnOptions, blank: frozenset[str] = BLANK_IN_TEXT
) -> Feature:
    rows = cells.tally(most=20 * MAX_LEVELS)
    kept = {text: count for text, count in (rows or {}).items() if text_key(text) not in blank}
    levels = commonest_spellings(kept, by_truth=is_truth({text_key(text) for text in kept}))
    if rows is None or len(levels) > MAX_LEVELS:
        raise TooManyCategories(
            "too_many_categories",
            f"Column {shown(cells.name)} has over {MAX_LEVELS:,} different texts, which is the "
            "limit. Group them, or leave the column out with `exclude`.",
        )
    meanings = {text_key(code): meaning for code, meaning in options.special.items()}
    special = {level: meanings[text_key(level)] for level in levels if text_key(level) in meanings}
    order = _order(cells.name, list(levels), options.order, special) if options.order else ()
    return Feature(
        name=cells.name,
        type="category",
        levels=(*(level for level in levels if level not in order), *order),
        blanks=True,
        special=special,
        order=order,
    )


def _order(
    name: str, levels: list[str], given: tuple[str, ...], special: dict[str, str]
) -> tuple[str, ...]:
    """The `order`, as the file spells its values."""
    codes = level_codes(levels)
    order = tuple(levels[codes[text_key(value)] - 1] for value in given if text_key(value) in codes)
    if unknown := [value for value in given if text_key(value) not in codes]:
        fault = f"lists {listed(unknown)}, but its values are {listed(levels)}"
    elif len(set(order)) < len(order):
        fault = "lists a value twice"
    elif left_out := [level for level in levels if level not in order and level not in special]:
        fault = f"leaves out {listed(left_out)}. List each, or give it a meaning under `special`"
    else:
        return order
    raise InvalidInput("invalid_order", f"In `columns`, the `order` of {shown(name)} {fault}.")


def commonest_spellings(rows: dict[str, int], by_truth: bool = False) -> dict[str, int]:
    """Rows by text, with texts that mean the same joined under one spelling, in key order."""
    groups: dict[str, Counter[str]] = {}
    for text, count in sorted(rows.items()):
        key = str(TRUTH[text_key(text)]) if by_truth else text_key(text)
        groups.setdefault(key, Counter())[text] = count
    return {group.most_common(1)[0][0]: group.total() for _, group in sorted(groups.items())}
