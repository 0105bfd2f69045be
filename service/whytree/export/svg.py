"""A picture of the trees. Each grows to the right, so that 32 leaves still read like a list."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from whytree.decide.questions import points_text
from whytree.errors import InvalidInput
from whytree.export.markup import NOT_IN_XML, add, document
from whytree.model.document import ModelDocument

MOST_LEAVES = 512
_CHARACTERS, _CHARACTER_WIDTH, _LINE, _PAD, _GAP_X, _GAP_Y = 26, 7.3, 15, 6, 40, 8
_MOST_LINES = 6
_RULE_CHARACTERS = 120
_COLOURS = {
    "approved": ("#e3f4e8", "#2c7a47"),
    "referred": ("#fdf1d6", "#9a6b00"),
    "declined": ("#fbe4e2", "#b3342a"),
    "leaf": ("#e6eefb", "#3561a7"),
    "question": ("#ffffff", "#8a94a3"),
}


class Shape(NamedTuple):
    title: str
    facts: list[str]
    kind: str  # a key of the colours
    yes: int | None
    no: int | None


def model_as_svg(model: ModelDocument, questions: Mapping[int, str], rules: Sequence[str]) -> str:
    if len(model.leaves) > MOST_LEAVES:
        raise InvalidInput(
            "not_exportable",
            f"A tree of over {MOST_LEAVES} leaves is too large to draw. Use `format=text`.",
        )
    shapes = []
    for index, node in enumerate(model.nodes):
        title = questions.get(index) or _outcome_text(model, index)
        kind = (
            "question" if node.question else title if model.policy and not model.scale else "leaf"
        )
        shapes.append(Shape(title, [_facts(model, index)], kind, node.yes, node.no))
    root = drawing(shapes, f"{'Scorecard' if model.scale else 'Decision tree'} {model.id}", rules)
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return NOT_IN_XML.sub("\ufffd", document(root))


def drawing(nodes: Sequence[Shape], title: str, rules: Sequence[str] = ()) -> Element:
    """Nodes and the edges into them carry `data-node`, so that a page can light up a path."""
    rule_lines = [line for rule in rules for line in textwrap.wrap(rule, _RULE_CHARACTERS)]
    lines = [
        [
            *textwrap.wrap(node.title, _CHARACTERS, max_lines=_MOST_LINES, placeholder=" …"),
            *node.facts,
        ]
        for node in nodes
    ]
    widths = [max(map(len, each)) * _CHARACTER_WIDTH + 2 * _PAD for each in lines]
    heights = [len(each) * _LINE + 2 * _PAD for each in lines]
    # Each subtree has a band of its own, and a question sits midway between its two answers.
    bands = heights.copy()
    for index, node in reversed(list(enumerate(nodes))):
        if node.yes and node.no:
            bands[index] = max(heights[index], bands[node.yes] + _GAP_Y + bands[node.no])
    lefts, tops = [float(_PAD)] * len(nodes), [0] * len(nodes)
    bottom, children = (
        _PAD + len(rule_lines) * (_LINE + _PAD),
        {c for n in nodes for c in (n.yes, n.no)},
    )
    for index in (at for at in range(len(nodes)) if at not in children):
        tops[index] = bottom + 3 * _GAP_Y * bool(index)
        bottom = tops[index] + bands[index]
    for index, node in enumerate(nodes):
        if node.yes and node.no:
            lefts[node.yes] = lefts[node.no] = lefts[index] + widths[index] + _GAP_X
            tops[node.yes], tops[node.no] = tops[index], tops[index] + bands[index] - bands[node.no]
    middles = [top + band / 2 for top, band in zip(tops, bands, strict=True)]
    rights = [left + width for left, width in zip(lefts, widths, strict=True)]
    width = round(max(rights + [len(line) * _CHARACTER_WIDTH + _PAD for line in rule_lines]) + _PAD)
    height = round(bottom + _PAD)
    size = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    font = {
        "font-family": "ui-monospace, Menlo, Consolas, monospace",
        "font-size": "12",
        "fill": "#1c2430",
    }
    root = Element("svg", size | font)
    add(root, "title", title)
    add(root, "rect", width=width, height=height, fill="#ffffff")
    for place, line in enumerate(rule_lines):
        add(
            root,
            "text",
            line,
            x=_PAD,
            y=(place + 1) * (_LINE + _PAD) - _PAD,
            fill=_COLOURS["declined"][1],
        )
    for index, node in enumerate(nodes):
        for answer, child in (("yes", node.yes), ("no", node.no)) if node.yes else ():
            assert child is not None
            edge = add(root, "g", class_="edge", data_node=child)
            way = f"M{rights[index]:.0f} {middles[index]:.0f}h10"
            way += f"V{middles[child]:.0f}H{lefts[child]:.0f}"
            add(edge, "path", d=way, fill="none", stroke=_COLOURS["question"][1])
            add(
                edge,
                "text",
                answer,
                x=round(rights[index] + 14),
                y=round(middles[child] - 4),
                font_size=11,
                fill="#566070",
            )
    for index, node in enumerate(nodes):
        fill, stroke = _COLOURS[node.kind]
        corner = f"translate({lefts[index]:.0f} {middles[index] - heights[index] / 2:.0f})"
        box = add(root, "g", class_="node", data_node=index, transform=corner)
        add(box, "title", node.title)
        add(
            box,
            "rect",
            width=round(widths[index]),
            height=heights[index],
            rx=5,
            fill=fill,
            stroke=stroke,
        )
        for place, line in enumerate(lines[index], 1):
            is_fact = place > len(lines[index]) - len(node.facts)
            style = {"fill": "#566070"} if is_fact else {"font_weight": "600"}
            add(box, "text", line, x=_PAD, y=place * _LINE + 2, **style)
    return root


def _outcome_text(model: ModelDocument, leaf: int) -> str:
    if (points := model.nodes[leaf].points) is not None:
        return points_text(points)
    outcome = model.outcome(leaf)
    return outcome if isinstance(outcome, str) else f"{outcome:.6g}"


def _facts(model: ModelDocument, index: int) -> str:
    node = model.nodes[index]
    rows = f"{node.rows:,} row{'s' * (node.rows > 1)}"
    if model.policy:
        return f"{rows}, {'mean ' * bool(model.scale)}risk {node.value[1]:.1%}"
    return f"{rows}, {max(node.value):.0%}" if model.labels and not node.question else rows
