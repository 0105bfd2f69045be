"""When two pieces of text mean the same value."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from whytree.model.levels import FIRST_LEVEL

# In text, `NA` and `None` may be real categories, so only marks that never are count as blank.
BLANK_IN_TEXT = frozenset({"", "?", "null", "nan", "#n/a", "\\n", "<na>", "(null)", "(blank)"})
BLANK_IN_TARGET = BLANK_IN_TEXT | {"na", "n/a", "n.a.", "n.a", "#na"}
DASHES = frozenset({"-", "\u2013", "\u2014"})
BLANK_IN_NUMBERS = BLANK_IN_TARGET | DASHES | {"none", "nil", "missing", ".", "--"}
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)

_QUOTED = re.compile(r"""=?"([^"]*)"|'(.*)'|\u201c(.*)\u201d""")
_WORD_SHAPE = re.compile("A+(?!a)|A?a+|0+")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)")


def tidy(text: str) -> str:
    """Without stray spaces and quotes, and with `36.0` as `36`."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[quoted.lastindex or 0].strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def text_key(text: str) -> str:
    return tidy(text).casefold()


def without_leading_zeros(digits: str) -> str:
    return digits.lstrip("0") or "0"


def word_spans(name: str) -> list[tuple[int, int]]:
    """Where each word or number starts and ends, in any script. `NumDTICuts2` has four."""
    shape = "".join(
        "0" if each.isdigit() else "A" if each.isupper() else "a" if each.isalpha() else " "
        for each in name
    )
    return [match.span() for match in _WORD_SHAPE.finditer(shape)]


def in_words(name: str) -> str:
    """`late_payments`, `LATE_PAYMENTS` and `LatePayments` all read "late payments".

    Initials keep their capitals, as in "DTI ratio". A name with spaces is in words already.
    """
    if " " in name:
        return name
    is_shouted = name.isupper() and not name.isalnum()
    text, end = "", 0
    for start, stop in word_spans(name):
        word, gap = name[start:stop], name[end:start]
        is_suffix = text[-1:].isdigit() and (word.islower() or len(word) == 1)  # 2yrs, 6M
        is_suffix |= word.isdigit() and len(text) == 1  # A1
        is_decimal_point = gap == "." and word.isdigit() and text[-1:].isdigit()
        if not is_decimal_point:
            gap = re.sub("[_.-]", " ", gap) if gap or is_suffix or not text else " "
        text += gap + (word if word.isupper() and not is_shouted else word.lower())
        end = stop
    return " ".join((text + name[end:].replace("_", " ")).split()) or name


def level_codes(levels: Iterable[str]) -> dict[str, int]:
    """Each level's code by its key. True and false are known by all their spellings."""
    codes = {text_key(level): code for code, level in enumerate(levels, FIRST_LEVEL)}
    if is_truth(codes):
        by_truth = {TRUTH[key]: code for key, code in codes.items()}
        return {key: by_truth[truth] for key, truth in TRUTH.items() if truth in by_truth} | codes
    return codes


def is_truth(keys: Collection[str]) -> bool:
    return bool(keys) and all(key in TRUTH for key in keys)
