"""Names: their words, matching them to a header, and showing them in messages."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from whytree.errors import InvalidInput
from whytree.model.spelling import text_key, tidy, word_spans


def words_of(name: str) -> list[str]:
    """`applicant_race-1` and `ApplicantRace1` both give applicant, race and 1. Accents go."""
    if not name.isascii():
        apart = unicodedata.normalize("NFKD", name)
        bare = "".join(each for each in apart if not unicodedata.combining(each))
        name = unicodedata.normalize("NFC", bare)
    return [name[start:stop].casefold() for start, stop in word_spans(name)]


def column_names(cells: Sequence[str], where: str) -> list[str]:
    names = [tidy(cell) or f"column {place}" for place, cell in enumerate(cells, 1)]
    for key, count in Counter(map(text_key, names)).items():
        if count > 1:
            raise InvalidInput(
                "duplicate_column",
                f"{where} has the duplicate name {shown(key)}. Rename one, or set `header_line` if "
                "the names are on another line, or to 0 if there are none.",
            )
    for name in names:
        if name.startswith("^") and name.endswith("$"):  # polars would take it for a pattern
            raise InvalidInput(
                "invalid_column_name",
                f"{where} has the name {shown(name)}. None may start with ^ and end with $.",
            )
    return names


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
        "unknown_column", f"`{option}` names {shown(name)}, which is no column.{hint}", option
    )


def shown(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(texts: Collection[str], most: int = 12) -> str:
    names = [shown(text) for text in list(texts)[:most]]
    return ", ".join(names) + (f" and {len(texts) - most} more" if len(texts) > most else "")
