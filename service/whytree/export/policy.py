"""The policy view as text."""

from whytree.evaluate.policy_view.view import PolicyNode, PolicyRule, PolicyView


def policy_as_text(view: PolicyView) -> str:
    lines = [
        "The first rule that holds gives the decision, and counts the row.",
        "",
    ]
    for number, rule in enumerate(view.rules, 1):
        lines.append(f"{number}. {rule.decision}: {rule.text}{_facts(rule)}")
    size = f"{view.questions} of the full tree's {view.full_tree_questions} questions"
    if view.questions == view.full_tree_questions:
        size = f"all {view.questions} questions"
    if view.questions:
        lines += ["", f"The tree's part of that needs {size}:", "", *_outline(view.tree)]
    lines += ["", *view.notes]
    return "".join(f"{line}\n" for line in lines)


def _facts(rule: PolicyRule) -> str:
    facts = ["knock-out"] * rule.is_knock_out
    if rule.rows is not None:
        facts.append(f"{rule.rows:,} row{'s' * (rule.rows != 1)}")
    if rule.adverse_rate is not None:
        facts.append(f"{rule.adverse_rate:.1%} adverse")
    return f"  [{', '.join(facts)}]" if facts else ""


def _outline(nodes: list[PolicyNode]) -> list[str]:
    starts, lines = {0: ("", "")}, []
    for at, node in enumerate(nodes):
        indent, answer = starts[at]
        lines.append(f"{indent}{answer}{node.question or node.decision}")
        if node.yes and node.no:
            starts |= {node.yes: (indent + "  ", "yes: "), node.no: (indent + "  ", "no: ")}
    return lines
