"""Where approval lies when leaving a value out must not help.

Take `debt < 40? yes: approved; no: income < 50? yes: declined; no: approved`. Someone whose debt
is unstated is approved only where both answers would approve: at an income of 50 or more. So each
question gives the boxes of its yes side, those of its no side, and where those two overlap, boxes
that hold for any value of its feature. Here they are {debt < 40}, {debt >= 40, income >= 50} and
{income >= 50}. The last holds the second, which is dropped.
"""

import numpy as np

from whytree.errors import InvalidInput
from whytree.model.levels import LevelSet, bit_mask
from whytree.model.routing import Router
from whytree.model.types import Floats, Ints

# Overlaps can multiply with every question. Trees of the default size have a few dozen boxes.
MOST_BOXES = 2000
_MOST_OVERLAPS = 50_000


class TooTangled(InvalidInput):
    def __init__(self) -> None:
        super().__init__(
            "tree_too_tangled",
            f"Applicants with unstated values can be approved in over {MOST_BOXES:,} ways, too "
            "many to give exact reasons. Train with a lower `max_leaves`, or give blanks a meaning "
            "with `blank_means`.",
        )


def safe_boxes(router: Router) -> tuple[Floats, Floats, Ints]:
    """`low`, `high` and `levels`, as in `Boxes`. Until the end, a box is a bit mask of cells."""
    model, cell_count = router.model, len(router.cell_feature)
    everything = (1 << cell_count) - 1
    of_feature = [bit_mask(router.cell_feature == place) for place in range(len(router.features))]
    unstated = bit_mask(router.unstated_cells)

    def is_real(box: int) -> bool:
        return all(box & cells for cells in of_feature)

    boxes: dict[int, list[int]] = {}
    for index, node in reversed(list(enumerate(model.nodes))):
        if node.yes is None or node.no is None:
            boxes[index] = [everything] if model.outcome(index) == "approved" else []
            continue
        other_features = everything & ~of_feature[router.asked[index]]
        says_yes, says_no = map(bit_mask, router.answers(index))
        judged = says_yes | says_no
        sides = boxes.pop(node.yes), boxes.pop(node.no)
        found = [
            box & (other_features | (answer & ~unstated))
            for side, answer in zip(sides, (says_yes, says_no), strict=True)
            for box in side
        ]
        # The overlaps are needed only where a value can be unstated.
        any_yes, any_no = (
            [box for box in side if box & judged == judged and judged & unstated] for side in sides
        )
        if len(any_yes) * len(any_no) > _MOST_OVERLAPS:
            raise TooTangled
        found += [one & other & (other_features | judged) for one in any_yes for other in any_no]
        boxes[index] = _largest(set(filter(is_real, found)))
    return _as_arrays(boxes[0], router)


def _largest(boxes: set[int]) -> list[int]:
    """Without those that lie inside another."""
    kept: list[int] = []
    for box in sorted(boxes, key=lambda box: (-box.bit_count(), box)):
        if not any(box & larger == box for larger in kept):
            kept.append(box)
        if len(kept) > MOST_BOXES:
            raise TooTangled
    return kept


def _as_arrays(boxes: list[int], router: Router) -> tuple[Floats, Floats, Ints]:
    cells = range(len(router.cell_feature))
    holds = np.array([[box >> cell & 1 for cell in cells] for box in boxes], bool)
    holds = holds.reshape(len(boxes), len(cells))
    shape = len(boxes), len(router.features)
    low, high, levels = np.zeros(shape), np.zeros(shape), np.zeros(shape, router.boxes.levels.dtype)
    for place, cuts in enumerate(router.cuts):
        first, start = router.first_cell[place], router.first_amount[place]
        levels[:, place] = list(map(LevelSet.of_slots, holds[:, first:start]))
        if router.features[place].type == "number":
            amounts = holds[:, start : start + len(cuts) + 1]
            low[:, place] = np.where(amounts, [-np.inf, *cuts], np.inf).min(axis=1)
            high[:, place] = np.where(amounts, [*cuts, np.inf], -np.inf).max(axis=1)
    return low, high, levels
