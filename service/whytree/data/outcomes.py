"""Which of a target's labels are adverse, which good, and which are left out."""

from collections.abc import Sequence

from whytree.data.columns.amounts import PLAIN
from whytree.data.names import listed, shown, words_of
from whytree.errors import InvalidInput
from whytree.model.spelling import TRUTH, is_truth, level_codes, text_key
from whytree.model.training import LabelGroups

ADVERSE_WORDS = frozenset(
    {"bad", "declined", "decline", "denied", "deny", "rejected", "reject", "refused", "default",
     "defaulted", "delinquent", "charged off", "chargeoff", "charge off", "written off", "unpaid"}
)  # fmt: skip
GOOD_WORDS = frozenset(
    {"good", "approved", "approve", "approval", "accepted", "accept", "granted", "repaid", "paid",
     "fully paid", "creditworthy"}
)  # fmt: skip
# Words that may stand beside those in a column's name without turning its sense.
NEUTRAL_WORDS = frozenset(
    {"is", "was", "has", "loan", "credit", "application", "flag", "status", "ind", "indicator",
     "payment", "next", "month"}
)  # fmt: skip


def label_key(label: str) -> str:
    """One for all spellings of a label: `.00` and `0`, or `Yes` and `yes`."""
    key = text_key(label)
    is_short_number = PLAIN.fullmatch(key) and len(key) < 16 and "e" not in key
    return repr(float(key) + 0.0).removesuffix(".0") if is_short_number else key


class LabelFinder:
    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._codes = level_codes(map(label_key, labels))

    def __call__(self, text: str) -> str | None:
        code = self._codes.get(label_key(text))
        return self._labels[code - 1] if code else None


def label_groups(
    name: str, labels: Sequence[str], adverse: Sequence[str], ignored: Sequence[str]
) -> LabelGroups:
    """`labels` are those that the file still has, once the ignored ones are gone."""
    find = LabelFinder(labels)
    named = set(map(find, adverse)) if adverse else {_inferred_adverse(name, labels)}
    good = tuple(label for label in labels if label not in named)
    if not good:
        raise InvalidInput("one_label", f"`adverse` names every label of {shown(name)}.")
    # A mistyped label would count the real one as good.
    if named == {None} or (None in named and len(good) > 1):
        unknown = [each for each in adverse if find(each) is None]
        raise InvalidInput(
            "unknown_label", f"`adverse` is {listed(unknown)}, but the labels are {listed(labels)}."
        )
    absent = (each for each in adverse if find(each) is None)
    present = (label for label in labels if label in named)
    return LabelGroups(good=good, adverse=(*present, *sorted(set(absent))), ignored=tuple(ignored))


def refuse_unsettled_outcomes(name: str, labels: Sequence[str]) -> None:
    """Several labels that speak of good and bad loans are hardly meant for a classifier."""
    texts = [f" {' '.join(words_of(label))} " for label in labels]
    if _sense_of_name(name) or any(f" {word} " in text for word in ADVERSE_WORDS for text in texts):
        raise InvalidInput(
            "adverse_needed",
            f"The target {shown(name)} has the labels {listed(labels)}. For a decision, list those "
            "that mean decline in `adverse`, and any that are no outcome yet in `ignore_labels`. "
            "To predict each label, set `task=classification`.",
        )


def _inferred_adverse(name: str, labels: Sequence[str]) -> str:
    """One good word settles nothing: beside `Fully Paid`, `Current` is no decline."""
    senses = [_sense(" ".join(words_of(label))) for label in labels]
    if is_truth([text_key(label) for label in labels]):
        sense = _sense_of_name(name)
        senses = [sense if TRUTH[text_key(label)] else -sense for label in labels]
    if len(labels) == 2 and senses.count(1) == 1:
        return labels[senses.index(1)]
    raise InvalidInput(
        "adverse_needed",
        f"Which label of {shown(name)} means decline? Set `adverse` to one or more of "
        f"{listed(labels)}, or use `task=classification` if none does.",
    )


def _sense_of_name(name: str) -> int:
    words = " ".join(word for word in words_of(name) if word not in NEUTRAL_WORDS)
    return (words in ADVERSE_WORDS) - (words in GOOD_WORDS)


def _sense(phrase: str) -> int:
    """1 for adverse and -1 for good."""
    if phrase.startswith("not "):
        return -_sense(phrase.removeprefix("not "))
    return (phrase in ADVERSE_WORDS) - (phrase in GOOD_WORDS)
