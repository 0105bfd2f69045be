"""When two pieces of text mean the same thing."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable

from whytree.errors import InvalidInput

# In text, `NA` and `None` may be real categories, so only marks that never are count as blank.
BLANK_IN_TEXT = frozenset({"", "?", "null", "nan", "#n/a", "\\n", "<na>", "(null)", "(blank)"})
BLANK_IN_TARGET = BLANK_IN_TEXT | {"na", "n/a", "n.a.", "n.a", "#na"}
BLANK_IN_NUMBERS = BLANK_IN_TARGET | {"none", "nil", "missing", ".", "-", "--", "\u2013", "\u2014"}
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)

_QUOTED = re.compile(r"""=?"([^"]*)"|'(.*)'|\u201c(.*)\u201d""")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


def tidy(text: str) -> str:
    """Without stray spaces and quotes, and with `36.0` as `36`."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[quoted.lastindex or 0].strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def text_key(text: str) -> str:
    return tidy(text).casefold()


def words_of(name: str) -> list[str]:
    """`applicant_race-1` and `ApplicantRace1` both give applicant, race and 1."""
    return [word.casefold() for word in _WORD.findall(name)]


def level_codes(levels: Iterable[str]) -> dict[str, int]:
    """Each level's code by its key. True and false are known by all their spellings."""
    codes = {text_key(level): code for code, level in enumerate(levels, 1)}
    if is_truth(codes):
        by_truth = {TRUTH[key]: code for key, code in codes.items()}
        return {key: by_truth[truth] for key, truth in TRUTH.items() if truth in by_truth} | codes
    return codes


def is_truth(keys: Collection[str]) -> bool:
    return bool(keys) and all(key in TRUTH for key in keys)


def suggestion(name: str, known: Iterable[str]) -> str:
    by_key = {text_key(each[:200]): each for each in known}
    nearest = difflib.get_close_matches(text_key(name[:200]), by_key, n=1)
    return f" The nearest is {shown(by_key[nearest[0]])}." if nearest else ""


def find_name(name: str, names: Collection[str], option: str) -> str:
    """The column that an option means, as the header spells it."""
    for each in names:
        if text_key(each) == text_key(name):
            return each
    hint = suggestion(name, names) or f" The columns are {listed(names)}."
    raise InvalidInput(
        "unknown_column", f"`{option}` names {shown(name)}, which is no column.{hint}"
    )


def shown(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(texts: Collection[str], most: int = 12) -> str:
    names = [shown(text) for text in list(texts)[:most]]
    return ", ".join(names) + (f" and {len(texts) - most} more" if len(texts) > most else "")
