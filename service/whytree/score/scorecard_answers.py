"""A scorecard's explanations, each put together from the parts of its phrasebook."""

from functools import cached_property

import numpy as np
import orjson
import polars as pl

from whytree.decide.decider import Outcomes
from whytree.decide.reasons import KINDS, KNOCK_OUT, LEVEL, NO_REASON
from whytree.decide.rules import NO_RULE
from whytree.decide.scorecard.decider import ScorecardDecider
from whytree.decide.wording import Reason
from whytree.errors import InvalidInput
from whytree.model.arrays import distinct_rows
from whytree.model.levels import BLANK
from whytree.model.policy import DECISIONS
from whytree.model.routing import Values
from whytree.model.types import Ints
from whytree.score.explanations import (
    REASON_SEPARATOR,
    Json,
    Key,
    input_labels,
    reason_entry,
    step_entry,
    stored_form,
)
from whytree.score.phrasebook import DECISION, FIRST_PATH, PATH_SEPARATOR, STOP, Phrasebook


class ScorecardExplainer:
    """A path's number is twice its last node, and 1 more for a blank, which gets a note."""

    def __init__(self, decider: ScorecardDecider) -> None:
        self.decider, self.model, router = decider, decider.model, decider.router
        is_blank = np.isnan(router.cell_low) & (router.cell_code == BLANK)
        self._path_by_cell = 2 * decider.points.node + is_blank
        self._ruling_by_ending = np.full(len(decider.decision_by_ending), NO_RULE)
        by_rules = self._ruling_by_ending[decider.first_ruling : decider.first_referral]
        by_rules[:] = np.arange(len(by_rules))

    @cached_property
    def book(self) -> Phrasebook:
        model, nodes = self.model, range(len(self.model.nodes))
        return Phrasebook(
            {
                "trees": len(self.decider.points.places),
                "lowest_score": model.stops.scores.start,
                "risks": model.stops.values[:-1, 1].tolist(),
                "paths": [
                    self._path(node, is_blank) for node in nodes for is_blank in (False, True)
                ],
                "rulings": list(map(self._ruling, range(2 * len(model.knock_outs)))),
                "reasons": list(map(self._reason, self._all_reasons())),
                "labels": input_labels(model),
            }
        )

    @cached_property
    def stored(self) -> tuple[str, str]:
        return stored_form(self.book.content)

    def _path(self, node: int, is_blank: bool) -> Json:
        questions, points = self.decider.questions, self.model.nodes[node].points
        steps = questions.steps(node)
        entries = [
            step_entry(step, is_blank, points if step is steps[-1] else None) for step in steps
        ]
        feature = steps[0].feature if steps else None
        return {"node": node, "feature": feature, "line": questions.line(node), "steps": entries}

    def _ruling(self, ruling: int) -> Json:
        step, line = self.decider.questions.ruling_step(ruling)
        return {"feature": step.feature, "line": line, "steps": [step_entry(step, False)]}

    def _all_reasons(self) -> list[int]:
        """Those for values that cannot be judged are among them."""
        decider, rules = self.decider, self.decider.rules
        is_unjudged = decider.points.is_unjudged | (rules.undecided != NO_RULE)
        unjudged = np.flatnonzero(is_unjudged) * KINDS + LEVEL
        ruled = np.flatnonzero(rules.fired != NO_RULE) * KINDS + KNOCK_OUT
        return sorted({*decider.reasoner.possible(), *unjudged.tolist(), *ruled.tolist()})

    def _reason(self, number: int) -> Json:
        reason = self.decider.wordings[number]
        return {
            "number": number,
            "entry": reason_entry(reason, True),
            "on_notice": reason.notice_text,
            "with_threshold": reason.notice_text_with_threshold,
        }

    def keys(self, values: Values, outcomes: Outcomes) -> Ints:
        decision = self.decider.decision_by_ending[outcomes.ending]
        first = [decision, outcomes.stop, self._ruling_by_ending[outcomes.ending]]
        paths = self._path_by_cell.take(outcomes.cells[self.decider.points.places])
        return np.concatenate([first, paths, outcomes.reasons.T]).T

    def distinct(self, keys: Ints) -> tuple[Ints, Ints]:
        return keys, np.arange(len(keys))

    def explanation(self, key: Key) -> ScorecardExplanation:
        return ScorecardExplanation(self, key)

    def results(self, keys: Ints) -> pl.DataFrame:
        book, stops = self.book, keys[:, STOP]
        columns = [
            pl.Series("decision", DECISIONS).gather(keys[:, DECISION]),
            pl.Series("risk", book.risks, pl.Float64).gather(stops),
            pl.Series("score", book.scores, pl.Int64).gather(stops),
            pl.repeat(None, len(keys), dtype=pl.Int64, eager=True).alias("leaf"),
            self._lines(keys).alias("reason"),
        ]
        return pl.DataFrame([*columns, *self._reason_columns(keys[:, book.first_reason :])])

    def _lines(self, keys: Ints) -> pl.Series:
        book = self.book
        lines = pl.Series([path["line"] for path in book.paths], dtype=pl.String)
        examples, which = distinct_rows(keys[:, :FIRST_PATH])
        endings = [book.last_words(*each) for each in keys[examples, :FIRST_PATH].tolist()]
        parts = [lines.gather(paths) for paths in keys.T[FIRST_PATH : book.first_reason]]
        return _joined([*parts, pl.Series(endings, dtype=pl.String).gather(which)], PATH_SEPARATOR)

    def _reason_columns(self, reasons: Ints) -> list[pl.Series]:
        entries = [each["entry"] for each in self.book.reasons.values()]
        numbers = np.array([NO_REASON, *self.book.reasons])
        examples, which = distinct_rows(reasons)
        places = np.pad(numbers.searchsorted(reasons[examples]), ((0, 0), (0, 1)))
        columns = []
        for name, field in (("principal_reasons", "text"), ("reason_codes", "code")):
            texts = pl.Series([None, *(each[field] or "" for each in entries)], dtype=pl.String)
            joined = _joined([texts.gather(each) for each in places.T], REASON_SEPARATOR)
            has_text = np.array([False, *(bool(each[field]) for each in entries)])[places]
            joined.scatter(np.flatnonzero(~has_text.any(axis=1)), None)
            columns.append(joined.gather(which).alias(name))
        return columns


def _joined(parts: list[pl.Series], separator: str) -> pl.Series:
    return pl.select(pl.concat_str(parts, separator=separator, ignore_nulls=True)).to_series()


class ScorecardExplanation:
    error: InvalidInput | None = None

    def __init__(self, explainer: ScorecardExplainer, key: Key) -> None:
        self.explainer, self.model, self.key = explainer, explainer.model, key
        self.decision: str | None = DECISIONS[key[DECISION]]

    @property
    def _reason_numbers(self) -> list[int]:
        return [each for each in self.key[self.explainer.book.first_reason :] if each != NO_REASON]

    @property
    def reasons(self) -> list[Reason]:
        return list(map(self.explainer.decider.wordings.__getitem__, self._reason_numbers))

    @property
    def body(self) -> Json:
        return self.explainer.book.body(self.key)

    @property
    def stored(self) -> tuple[str, str]:
        return self.explainer.stored

    @property
    def parts(self) -> str:
        fixed = self.key[: self.explainer.book.first_reason]
        return orjson.dumps([*fixed, *self._reason_numbers]).decode()
