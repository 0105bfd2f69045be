"""All that a scorecard's answers can say, from which each is put together.

Nearly every applicant has an explanation of their own, of some kilobytes. So a record keeps only
a key, and shares the phrasebook of its day. It reads the same whatever a later release would say.

    key       decision, stop, ruling or -1, one path for each tree, the reasons
"""

from collections.abc import Sequence
from functools import lru_cache

import orjson

from whytree.decide.reasons import NO_REASON
from whytree.decide.rules import NO_RULE
from whytree.model.policy import DECISIONS
from whytree.score.explanations import Json

DECISION, STOP, RULING, FIRST_PATH = range(4)
PATH_SEPARATOR = "; "


class Phrasebook:
    """`content` is a stored form: what it holds must stay readable in every later release."""

    def __init__(self, content: Json) -> None:
        self.content, self.first_reason = content, FIRST_PATH + content["trees"]
        self.paths: list[Json] = content["paths"]
        self.rulings: list[Json] = content["rulings"]
        self.reasons: dict[int, Json] = {each["number"]: each for each in content["reasons"]}
        self.risks: list[float | None] = [*content["risks"], None]
        lowest = content["lowest_score"]
        self.scores: list[int | None] = [*range(lowest, lowest + len(content["risks"])), None]

    def paths_of(self, key: Sequence[int]) -> list[Json]:
        return [self.paths[each] for each in key[FIRST_PATH : self.first_reason]]

    def reasons_of(self, key: Sequence[int]) -> list[Json]:
        return [self.reasons[each] for each in key[self.first_reason :] if each != NO_REASON]

    def last_words(self, decision: int, stop: int, ruling: int) -> str:
        """Of an answer's line."""
        total = "no total" if self.scores[stop] is None else f"total {self.scores[stop]}"
        if ruling == NO_RULE:
            return f"{total}: {DECISIONS[decision]}"
        return f"{total}{PATH_SEPARATOR}{self.rulings[ruling]['line']}"

    def body(self, key: Sequence[int]) -> Json:
        paths, reasons, stop = self.paths_of(key), self.reasons_of(key), key[STOP]
        lines = [*(path["line"] for path in paths), self.last_words(*key[:FIRST_PATH])]
        if key[RULING] != NO_RULE:
            paths.append(self.rulings[key[RULING]])
        body = {
            "decision": DECISIONS[key[DECISION]],
            "risk": self.risks[stop],
            "score": self.scores[stop],
            "leaf": None,
            "reason": PATH_SEPARATOR.join(lines),
            "path": [step for path in paths for step in path["steps"]],
        }
        asked = {path["feature"] for path in paths}
        body["principal_reasons"] = [
            each["entry"] | {"on_path": each["entry"]["feature"] in asked} for each in reasons
        ]
        if reasons and self.content["labels"]:
            body["labels"] = self.content["labels"]
        return body

    def on_notices(self, key: Sequence[int]) -> Json:
        reasons = self.reasons_of(key)
        return {
            "notice_reasons": [each["on_notice"] for each in reasons],
            "notice_reasons_with_thresholds": [each["with_threshold"] for each in reasons],
        }


@lru_cache(maxsize=16)  # a stored text never changes
def stored_phrasebook(text: str) -> Phrasebook:
    return Phrasebook(orjson.loads(text))


def stored_explanation(text: str, parts: str | None) -> Json:
    """A record's explanation, of a tree or a scorecard, with its reasons as a notice words them."""
    if parts is None:
        whole: Json = orjson.loads(text)
        return whole
    book, key = stored_phrasebook(text), orjson.loads(parts)
    return book.body(key) | book.on_notices(key)
