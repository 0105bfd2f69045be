"""The policy view as text."""

from collections.abc import Iterator
from itertools import groupby

from whytree.evaluate.points_table import PointsLine
from whytree.evaluate.policy_view.view import PolicyNode, PolicyView


def policy_as_text(view: PolicyView) -> str:
    lines = [
        "The first rule that holds gives the decision, and counts the row.",
        "",
    ]
    for number, rule in enumerate(view.rules, 1):
        facts = _counted(rule.rows, rule.adverse_rate, rule.is_knock_out)
        lines.append(f"{number}. {rule.decision}: {rule.text}{facts}")
    size = f"{view.questions} of the full tree's {view.full_tree_questions} questions"
    if view.questions == view.full_tree_questions:
        size = f"all {view.questions} questions"
    if view.points:
        lines += [
            "",
            "An applicant gets the points of one line for each feature:",
            *_points(view.points),
        ]
    elif view.questions:
        lines += ["", f"The tree's part of that needs {size}:", "", *_outline(view.tree)]
    lines += ["", *view.notes]
    return "".join(f"{line}\n" for line in lines)


def _counted(rows: int | None, adverse_rate: float | None, is_knock_out: bool = False) -> str:
    facts = ["knock-out"] * is_knock_out
    if rows is not None:
        facts.append(f"{rows:,} row{'s' * (rows != 1)}")
    if adverse_rate is not None:
        facts.append(f"{adverse_rate:.1%} adverse")
    return f"  [{', '.join(facts)}]" if facts else ""


def _points(table: list[PointsLine]) -> Iterator[str]:
    width = max(len(str(line.points)) for line in table)
    for _, own in groupby(table, lambda line: line.feature):
        yield ""
        for line in own:
            facts = _counted(line.rows, line.adverse_rate)
            yield f"  {line.points:>{width}}  {line.condition}{facts}"


def _outline(nodes: list[PolicyNode]) -> list[str]:
    starts, lines = {0: ("", "")}, []
    for at, node in enumerate(nodes):
        indent, answer = starts[at]
        lines.append(f"{indent}{answer}{node.question or node.decision}")
        if node.yes and node.no:
            starts |= {node.yes: (indent + "  ", "yes: "), node.no: (indent + "  ", "no: ")}
    return lines
