"""The policy view of a decision model, proved against its tree each time it is made."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel, Field

from whytree.answers import Decision
from whytree.decide.questions import knock_out_text
from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.figures import adverse_rate
from whytree.evaluate.policy_view.regions import Regions
from whytree.evaluate.policy_view.short_rules import Part, short_rules
from whytree.evaluate.policy_view.smallest_tree import (
    Tree,
    TreeSearch,
    fork,
    leaf_count,
)
from whytree.model.document import ModelDocument
from whytree.model.levels import BLANK
from whytree.model.policy import APPROVED, DECISIONS, KnockOut
from whytree.model.routing import Router
from whytree.model.types import Bools

MOST_PARTS = 512
UNSEEN_NOTE = (
    "Where the full tree asks about a value that training never saw, the applicant is referred, "
    "unless a knock-out declines them."
)


class PolicyRule(BaseModel):
    decision: Decision
    text: str
    is_knock_out: bool = False
    leaves: list[int] = Field([], description="Those of the full tree that it stands for.")
    rows: int | None = Field(description="That no earlier rule took. Null if none were counted.")
    adverse_rate: float | None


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
    questions: int
    full_tree_questions: int
    notes: list[str]


def policy_view(router: Router, segments: Segments | None = None) -> PolicyView:
    """Rows are those of `segments`, or else those that the model remembers."""
    model = router.model
    model.decision_policy("a policy")
    regions = Regions(router)
    tree, parts = _decision_tree(router, regions)
    search = TreeSearch(regions)
    smallest, rules = search.smallest(tree), short_rules(parts, regions)
    if not search.agree(tree, smallest, regions.everyone) or not _are_exact(rules, parts, regions):
        raise AssertionError("The policy view does not decide as the model does.")
    segments, notes = segments or Segments.of_model(model), [UNSEEN_NOTE]
    if segments is None:
        notes.append("No rows were counted under the rules, so these are those of the tree alone.")
    nodes: list[PolicyNode] = []
    _list_nodes(smallest, regions.everyone, regions, nodes)
    return PolicyView(
        model=model.id,
        rules=list(_RuleList(model, regions, segments).of(rules)),
        tree=nodes,
        questions=leaf_count(smallest) - 1,
        full_tree_questions=len(model.leaves) - 1,
        notes=notes,
    )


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


class _RuleList:
    """Every way to a decision, in the order in which they apply, each with its rows."""

    def __init__(self, model: ModelDocument, regions: Regions, segments: Segments | None) -> None:
        self.model, self.regions, self.is_counted = model, regions, segments is not None
        self.segments = segments or Segments.of_leaves(model)
        self.by_rule = self.segments.ends_by_rule

    def of(self, rules: list[Part]) -> Iterator[PolicyRule]:
        model, segments = self.model, self.segments
        yield from self._knock_outs("declined")
        left = ~self.by_rule & segments.is_scored
        for rule in rules:
            among = left & np.isin(segments.node, rule.leaves)
            left &= ~among
            yield self._rule(rule.decision, self._text(rule.region), among, leaves=rule.leaves)
        yield from self._knock_outs("referred")
        is_approved = segments.decisions == APPROVED
        if model.guarded_codes:
            text = "a value is blank or a bare code, and another in its place would not be approved"
            yield self._rule("referred", text, left & ~is_approved if self.is_counted else None)
        if (is_unjudged := ~segments.is_scored & ~self.by_rule).any():
            yield self._rule("referred", "a value that training never saw", is_unjudged)
        if "approved" in map(model.outcome, model.leaves):
            yield self._rule(
                DECISIONS[APPROVED],
                "everyone else" if rules or model.knock_outs else "everyone",
                is_approved,
            )

    def _text(self, region: int) -> str:
        regions = self.regions
        texts = [regions.condition(region, place) for place in regions.limited_places(region)]
        if len(texts) > 1:
            texts = [f"({text})" if " or " in text else text for text in texts]
        return " and ".join(texts) or "everyone"

    def _knock_outs(self, decision: Decision) -> Iterator[PolicyRule]:
        ways = [
            (2 * index, self._fires(rule))
            for index, rule in enumerate(self.model.knock_outs)
            if rule.decision == decision
        ]
        for index, rule in enumerate(self.model.knock_outs if decision == "referred" else ()):
            unjudged = "blank or unknown" if BLANK in self.model.unjudged_codes(rule) else "unknown"
            ways.append((2 * index + 1, f"{rule.feature} is {unjudged}, so its rule cannot tell"))
        for ruling, text in ways:
            among = self.by_rule & (self.segments.ruling == ruling)
            yield self._rule(decision, text, among if self.is_counted else None, is_knock_out=True)

    def _fires(self, rule: KnockOut) -> str:
        return knock_out_text(rule, self.model.feature_by_name[rule.feature]).removesuffix("?")

    def _rule(self, decision: str, text: str, among: Bools | None, **more: object) -> PolicyRule:
        counted: dict[str, object] = {"rows": None, "adverse_rate": None}
        if among is not None:
            rows = self.segments.rows[among].sum()
            counted = {"rows": rows, "adverse_rate": adverse_rate(self.segments, among)}
        return PolicyRule.model_validate({"decision": decision, "text": text, **counted, **more})
