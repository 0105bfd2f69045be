"""Small scorecards, and an oracle that knows only their JSON and plain Python."""

import json
import math
from functools import cache

import whytree
from tests.workbench import BOOK

MEANINGS = {
    "months_since_inquiry": {"special": {"-7": "no inquiry"}},
    "job": {"order": ["office", "sales", "other", "self"], "blank_means": "no job"},
}


@cache
def card(worded=False):
    columns = MEANINGS if worded else {}
    return whytree.fit(BOOK, "bad", method="scorecard", max_questions=24, folds=2, columns=columns)


def applicants(table):
    """With blanks as None, and numbers as numbers."""
    rows = table.drop("bad").to_dicts()
    for row in rows:
        row["job"] = row["job"] or None
        row["debt_ratio"] = float(row["debt_ratio"]) if row["debt_ratio"] else None
        row["purpose"] = str(row["purpose"])
    return rows


class Oracle:
    def __init__(self, model):
        self.nodes = (document := json.loads(model.export()))["nodes"]
        self.scale, self.policy = document["scale"], document["policy"]
        self.inputs = {each.name: each for each in model.summary.inputs}
        children = {node.get(side) for node in self.nodes for side in ("yes", "no")}
        roots = [at for at in range(len(self.nodes)) if at not in children]
        self.roots = {self.nodes[at]["question"]["feature"]: at for at in roots}

    def _is_level(self, name, value):
        return isinstance(value, str) or f"{value:g}" in self.inputs[name].special

    def walk(self, name, value):
        """The answers, and the points."""
        node, answers = self.nodes[self.roots[name]], []
        while question := node.get("question"):
            if value is None:
                answers.append(question.get("missing", False))
            elif self._is_level(name, value):
                text = value if isinstance(value, str) else f"{value:g}"
                answers.append(text in question.get("levels", []))
            else:
                answers.append(value < question.get("below", -math.inf))
            node = self.nodes[node["yes" if answers[-1] else "no"]]
        return answers, node["points"]

    def points(self, name, value):
        return self.walk(name, value)[1]

    def score(self, applicant):
        return sum(self.points(name, applicant[name]) for name in self.roots)

    def risk(self, score):
        doublings = (score - self.scale["base_score"]) / self.scale["points_to_double"]
        return 1 / (1 + self.scale["base_odds"] * 2**doublings)

    def approves(self, score):
        return self.risk(score) < self.policy.get("refer_from", self.policy["cutoff"])

    def is_unstated(self, name, value):
        each = self.inputs[name]
        if value is None:
            return not each.blank_means
        return not isinstance(value, str) and f"{value:g}" in each.special.values()

    def values(self, name):
        """One of each kind that training saw."""
        each = self.inputs[name]
        questions = [node["question"] for node in self.nodes if "question" in node]
        cuts = [q["below"] for q in questions if q["feature"] == name and "below" in q]
        amounts = [each.minimum, *cuts] if each.type == "number" else []
        return [*amounts, *map(float, each.special), *each.categories, *[None] * each.blanks]

    def best(self, name):
        real = [each for each in self.values(name) if not self.is_unstated(name, each)]
        return max(self.points(name, each) for each in real)

    def worst_score(self, applicant):
        """The least that stating the unstated values could give."""
        return sum(
            min(self.points(name, each) for each in self.values(name))
            if self.is_unstated(name, applicant[name])
            else self.points(name, applicant[name])
            for name in self.roots
        )

    def decision(self, applicant):
        if self.risk(self.score(applicant)) >= self.policy["cutoff"]:
            return "declined"
        return "approved" if self.approves(self.worst_score(applicant)) else "referred"
