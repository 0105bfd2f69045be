"""A small chart of two rates, as SVG that needs no script."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from whytree.export.markup import add

Point = tuple[float, float]
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _MARGIN = 340, 230, 52, 40, 14
_INK, _GRID = "#24507f", "#d9dee5"


def rate_chart(
    points: Sequence[Point], titles: tuple[str, str], marked: Point | None = None
) -> Element:
    """Without a marked point, the axes are alike and a diagonal shows where the two agree."""
    highest = [max(axis) for axis in zip(*points, strict=True)]
    x_ticks, y_ticks = map(_ticks, highest if marked else [max(highest)] * 2)

    def place(x: float, y: float) -> tuple[int, int]:
        across = _LEFT + x / x_ticks[-1] * (_WIDTH - _LEFT - _MARGIN)
        up = _BOTTOM + y / y_ticks[-1] * (_HEIGHT - _BOTTOM - _MARGIN)
        return round(across), round(_HEIGHT - up)

    def line(ends: Sequence[Point], **style: object) -> None:
        way = " ".join("{},{}".format(*place(*each)) for each in ends)
        add(root, "polyline", points=way, fill="none", **style)

    size = {"width": str(_WIDTH), "viewBox": f"0 0 {_WIDTH} {_HEIGHT}", "font-size": "11"}
    root = Element("svg", size, role="img")
    add(root, "title", f"{titles[1]} against {titles[0].lower()}")
    for tick in x_ticks:
        x, y = place(tick, 0)
        add(root, "text", f"{100 * tick:g}%", x=x, y=y + 15, text_anchor="middle")
    for tick in y_ticks:
        x, y = place(0, tick)
        line([(0, tick), (x_ticks[-1], tick)], stroke=_GRID)
        add(root, "text", f"{100 * tick:g}%", x=x - 5, y=y + 4, text_anchor="end")
    middle = {"text_anchor": "middle"}
    add(root, "text", titles[0], x=(_WIDTH + _LEFT) // 2, y=_HEIGHT - 6, **middle)
    add(
        root, "text", titles[1], x=(_BOTTOM - _HEIGHT) // 2, y=11, transform="rotate(-90)", **middle
    )
    if marked:
        line(points, stroke=_INK, stroke_width=1.5)
    else:
        line([(0, 0), (x_ticks[-1], y_ticks[-1])], stroke="#8a94a3", stroke_dasharray="4 3")
    for x, y in (place(*each) for each in ([marked] if marked else points)):
        add(root, "circle", cx=x, cy=y, r=4, fill=_INK)
    return root


def _ticks(highest: float) -> list[float]:
    highest = max(highest, 1e-4)
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 5 >= highest - 1e-12)
    return [step * at for at in range(math.ceil(highest / step - 1e-9) + 1)]
