"""A net for attributes that may not count against an applicant. It cannot prove their absence."""

from collections.abc import Sequence

from whytree.data.guards.vocabulary import common, phrases
from whytree.data.names import words_of
from whytree.model.features import Feature

AGE = "age"
ELDERLY = 62  # 12 CFR 1002.2(o)
# By their tables in the vocabulary. Age is before origin, as a senior citizen is no nationality.
ATTRIBUTES = {
    "sex": "sex",
    "race": "race or colour",
    "religion": "religion",
    "age": AGE,
    "origin": "national origin",
    "marital": "marital status",
    "assistance": "public assistance",
    "health": "health or disability",
    "union": "trade union membership",
    "politics": "political opinion",
}
_PROTECTED_INCOME = "income from a pension or part-time work"
_MOST_VALUES = 100  # among more, such as employers' names, one telling word is chance
_INITIALS_OF_SEXES = {"m", "f"}  # not M and W, which are monthly and weekly too
_OTHER_INITIALS = {"x", "u", "o", "d", "xna", "other", "unknown"}


def protected_attribute(name: str, feature: Feature | None = None) -> str | None:
    words = _telling_words(name)
    attribute = _by_name(words)
    if attribute is None and feature and len(feature.levels) <= _MOST_VALUES:
        values = [_telling_words(level) for level in feature.levels]
        attribute = _by_values(values)
        if common("income").found_in(words) and any(map(is_protected_income, feature.levels)):
            attribute = attribute or _PROTECTED_INCOME
    return attribute


def is_protected_income(value: str) -> bool:
    return common("protected_income").found_in(words_of(value))


def _telling_words(text: str) -> list[str]:
    return common("innocent").removed_from(words_of(text))


def _by_name(words: list[str]) -> str | None:
    for table, attribute in ATTRIBUTES.items():
        if phrases(table, "names").found_in(words):
            return attribute
    if common("birth").found_in(words):
        return ATTRIBUTES["origin"] if common("place").found_in(words) else AGE
    if _is_persons_age(words):
        return AGE
    for table, attribute in ATTRIBUTES.items():
        rest = phrases(table, "groups").removed_from(words)
        if rest != words and _is_filler(common("person").removed_from(rest)):
            return attribute
    return None


def _is_persons_age(words: list[str]) -> bool:
    """`account_age` is not, but `account_holder_age` and `age_at_loan` are."""
    for span in common("age").spans(words):
        before, after = words[: span.start][-1:], words[span.stop :][:1]
        if common("person").found_in(before + after) or after == ["at"]:
            return not (after == ["at"] and common("aged").found_in(before))
        if not common("aged").found_in(words):
            return True
    return False


def _is_filler(words: Sequence[str]) -> bool:
    return all(word.isdigit() or word in common("filler") for word in words)


def _by_values(values: list[list[str]]) -> str | None:
    if {" ".join(words) for words in values} - _OTHER_INITIALS == _INITIALS_OF_SEXES:
        return ATTRIBUTES["sex"]
    if not any(
        map(phrases(tuple(ATTRIBUTES), ("values", "groups")).found_in, values)
    ):  # as in most columns
        return None
    for table, attribute in ATTRIBUTES.items():
        if any(map(phrases(table, "values").found_in, values)) or _are_groups(values, table):
            return attribute
    return None


def _are_groups(values: list[list[str]], table: str) -> bool:
    """A third of them name groups, and one surely does; or they are doubtful ones and no more."""
    groups = phrases(table, "groups")
    named = [words for words in values if groups.found_in(words)]
    if 3 * len(named) < len(values):
        return False
    found = {" ".join(words[at] for at in span) for words in named for span in groups.spans(words)}
    if any(group not in common("doubtful") for group in found):
        return True
    return len(found) > 1 and all(_is_filler(groups.removed_from(words)) for words in values)
