"""A model as one SELECT that runs unchanged on SQLite and PostgreSQL."""

from collections.abc import Iterable

from whytree.decide.decider import Decider
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.export.attributes import FlatTree, flat_trees
from whytree.export.conditions import Condition, branches, fires, lets_approve, safeguards
from whytree.export.sql_terms import quoted, readings, sql_test
from whytree.model.document import ModelDocument
from whytree.model.spelling import text_key

Case = tuple[list[str], str]  # tests that must all hold, and the result


def model_as_sql(decider: Decider) -> str:
    """Each CASE is flat, because engines limit how deep one can be nested."""
    model, writer = decider.model, _Writer(decider.model)
    if isinstance(decider, ScorecardDecider):
        columns = writer.scorecard_columns(flat_trees(decider), decider.points.for_everyone)
    else:
        columns = writer.tree_column()
    parts = (part for at, each in enumerate(model.inputs) for part in readings(each, at))
    values = ",\n".join(f"    {part}" for part in parts)
    source = f"  FROM (SELECT\n{values}\n  ) AS inputs\n" if values else ""
    selects = ", ".join(
        f"(\n  SELECT {each}\n{source}) AS {name}" for name, each in columns.items()
    )
    return f"-- Whytree model {model.id}\nSELECT applicants.*, {selects}\nFROM applicants\n"


def _case(cases: Iterable[Case], otherwise: str) -> str:
    whens = "".join(
        f"    WHEN {' AND '.join(tests) or '1 = 1'} THEN {result}\n" for tests, result in cases
    )
    return f"CASE\n{whens}    ELSE {otherwise}\n  END"


class _Writer:
    def __init__(self, model: ModelDocument) -> None:
        self.model, rules = model, model.knock_outs
        self._place = {feature.name: index for index, feature in enumerate(model.inputs)}
        self.knock_outs: list[Case] = [
            ([self._test(fires(model, rule))], "'declined'") for rule in rules if rule.declines
        ]
        self.passes_rules = [
            self._test(each) for rule in rules for each in lets_approve(model, rule)
        ]

    def _test(self, condition: Condition) -> str:
        return sql_test(condition, self._place[condition.feature.name])

    def tree_column(self) -> dict[str, str]:
        model, cases = self.model, list(self.knock_outs)
        if model.guarded_codes:
            needs = [
                f"({' OR '.join(map(self._test, any_of)) or '1 = 0'})"
                for any_of in safeguards(model)
            ]
            cases.append((needs + self.passes_rules, "'approved'"))
        waiting: list[tuple[int, list[str]]] = [(0, [])]
        while waiting:
            node, tests = waiting.pop()
            if model.nodes[node].question:
                sides = branches(model, node)[::-1]
                waiting += [(child, [*tests, self._test(side)]) for side, child in sides]
                continue
            outcome = model.outcome(node)
            if outcome == "approved":
                if model.guarded_codes:
                    continue
                tests += self.passes_rules
            if isinstance(outcome, str):
                cases.append((tests, quoted(outcome)))
            else:
                cases.append((tests, f"CAST({outcome!r} AS DOUBLE PRECISION)"))
        if model.policy:
            return {"decision": _case(cases, "'referred'")}
        return {"prediction": _case(cases, "NULL")}

    def scorecard_columns(self, trees: list[FlatTree], for_everyone: int) -> dict[str, str]:
        """A value without points makes the sum NULL, which is neither low nor high enough."""

        def total(kind: str) -> str:
            by_tree = (
                [
                    (list(map(self._test, e.conditions)), str(getattr(e, kind)))
                    for e in tree.attributes
                ]
                for tree in trees
            )
            return " + ".join(_case(cases, "NULL") for cases in by_tree) or str(for_everyone)

        declines_below, approves_from = self.model.score_limits
        cases = [
            *self.knock_outs,
            ([f"{total('points')} < {declines_below}"], "'declined'"),
            ([f"{total('assured')} >= {approves_from}", *self.passes_rules], "'approved'"),
        ]
        name, taken = "score", set(map(text_key, (*self.model.training.columns, *self._place)))
        while name in taken:
            name += "_"
        return {name: total("points"), "decision": _case(cases, "'referred'")}
