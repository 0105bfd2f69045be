"""The policy view of a decision model, proved against its tree each time it is made."""

from pydantic import BaseModel, Field

from whytree.answers import Decision
from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.points_table import PointsLine, points_table
from whytree.evaluate.policy_view.regions import Regions
from whytree.evaluate.policy_view.rule_list import OwnRule, PolicyRule, RuleList
from whytree.evaluate.policy_view.short_rules import Part, short_rules
from whytree.evaluate.policy_view.smallest_tree import (
    Tree,
    TreeSearch,
    fork,
)
from whytree.model.document import ModelDocument
from whytree.model.routing import Router

MOST_PARTS = 512
_UNSEEN_NOTES = {
    "tree": "Where the full tree asks about a value that training never saw, the applicant is "
    "referred, unless a knock-out declines them.",
    "scorecard": "An applicant with a value that training never saw has no score, and is referred "
    "unless a knock-out declines them.",
}


class PolicyNode(BaseModel):
    """Listed depth first, as a model's nodes are."""

    question: str | None = None
    decision: Decision | None = None
    yes: int | None = None
    no: int | None = None


class PolicyView(BaseModel):
    model: str
    rules: list[PolicyRule] = Field(description="The first that holds gives the decision.")
    tree: list[PolicyNode] = Field(description="Before knock-out rules and unstated values.")
    points: list[PointsLine] = Field([], description="A scorecard has these in place of a `tree`.")
    questions: int
    full_tree_questions: int
    notes: list[str]


def policy_view(router: Router, segments: Segments | None = None) -> PolicyView:
    """Rows are those of `segments`, or else those that the model remembers."""
    model = router.model
    model.decision_policy("a policy")
    segments, notes = segments or Segments.of_model(model), [_UNSEEN_NOTES[model.form]]
    if segments is None:
        notes.append(
            f"No rows were counted under the rules, so these are those of the {model.form} alone."
        )
    questions = all_questions = len(model.nodes) - len(model.leaves)
    nodes: list[PolicyNode] = []
    if model.scale:
        own_rules = _score_rules(model)
    else:
        own_rules, nodes = _short_forms(router)
        questions = len(nodes) // 2
    return PolicyView(
        model=model.id,
        rules=list(RuleList(model, segments).of(own_rules)),
        tree=nodes,
        points=points_table(router),
        questions=questions,
        full_tree_questions=all_questions,
        notes=notes,
    )


def _score_rules(model: ModelDocument) -> list[OwnRule]:
    (declines_below, approves_from), lowest = model.score_limits, model.stops.scores.start
    bands = {"declined": (lowest, declines_below), "referred": (declines_below, approves_from)}
    return [
        OwnRule(
            decision, f"the points add up to less than {end}", range(start - lowest, end - lowest)
        )
        for decision, (start, end) in bands.items()
        if start < end
    ]


def _short_forms(router: Router) -> tuple[list[OwnRule], list[PolicyNode]]:
    regions = Regions(router)
    tree, parts = _decision_tree(router, regions)
    search = TreeSearch(regions)
    smallest, rules = search.smallest(tree), short_rules(parts, regions)
    if not search.agree(tree, smallest, regions.everyone) or not _are_exact(rules, parts, regions):
        raise AssertionError("The policy view does not decide as the model does.")
    nodes: list[PolicyNode] = []
    _list_nodes(smallest, regions.everyone, regions, nodes)
    return [OwnRule(e.decision, _rule_text(e.region, regions), e.leaves) for e in rules], nodes


def _rule_text(region: int, regions: Regions) -> str:
    texts = [regions.condition(region, place) for place in regions.limited_places(region)]
    if len(texts) > 1:
        texts = [f"({text})" if " or " in text else text for text in texts]
    return " and ".join(texts) or "everyone"


def _decision_tree(router: Router, regions: Regions) -> tuple[Tree, list[Part]]:
    """With each subtree that gives one decision as a leaf, and as a part."""
    model = router.model
    decisions: list[set[str]] = [set() for _ in model.nodes]
    leaves_below = [1] * len(model.nodes)
    for at, node in reversed(list(enumerate(model.nodes))):
        if node.yes is None or node.no is None:
            decisions[at] = {str(model.outcome(at))}
        else:
            decisions[at] = decisions[node.yes] | decisions[node.no]
            leaves_below[at] = leaves_below[node.yes] + leaves_below[node.no]
    if sum(len(each) > 1 for each in decisions) >= MOST_PARTS:
        raise InvalidInput(
            "not_exportable",
            f"Over {MOST_PARTS} questions bear on the decision, too many for short rules. Use "
            "`format=text`, or train with `max_leaves`.",
        )
    parts: list[Part] = []

    def build(at: int, region: int) -> Tree:
        if len(decisions[at]) == 1:
            (decision,) = decisions[at]
            below = range(at, at + 2 * leaves_below[at] - 1)
            if regions.has_anyone(region):
                parts.append(Part(region, decision, tuple(n for n in below if router.is_leaf[n])))
            return decision
        says_yes, says_no = regions.answers(at)
        yes, no = build(router.yes[at], region & says_yes), build(router.no[at], region & says_no)
        return fork((int(router.asked[at]), says_yes, says_no), yes, no)

    return build(0, regions.everyone), parts


def _are_exact(rules: list[Part], parts: list[Part], regions: Regions) -> bool:
    """The first rule that meets a part must hold all of it, and give its decision."""
    for part in parts:
        meeting = (rule for rule in rules if regions.has_anyone(rule.region & part.region))
        first = next(meeting, Part(regions.everyone, "approved", ()))
        if first.decision != part.decision or part.region & ~first.region:
            return False
    return True


def _list_nodes(tree: Tree, region: int, regions: Regions, nodes: list[PolicyNode]) -> None:
    if isinstance(tree, str):
        nodes.append(PolicyNode.model_validate({"decision": tree}))
        return
    sides = [(region & tree.says_yes, tree.yes), (region & tree.says_no, tree.no)]
    texts = [regions.condition(part, tree.place, region) for part, _ in sides]
    if f"{regions.router.features[tree.place].name} not in" in texts[0] or " is not " in texts[0]:
        sides, texts = sides[::-1], texts[::-1]
    nodes.append(node := PolicyNode(question=f"{texts[0]}?", yes=len(nodes) + 1))
    _list_nodes(sides[0][1], sides[0][0], regions, nodes)
    node.no = len(nodes)
    _list_nodes(sides[1][1], sides[1][0], regions, nodes)
