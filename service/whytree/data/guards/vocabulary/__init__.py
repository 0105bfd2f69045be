"""The words that columns are judged by. Each TOML file beside this one is a language.

An entry is a comma-separated list of phrases, which match whole words in any letter case and
without accents. A `*` stands for the rest of a compound. `en.toml` explains each entry.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

from whytree.data.names import words_of

_LONGEST_PHRASE = 5  # words


class Phrases:
    """One entry, in all languages at once: a file's header does not say which it is in."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._whole = {_spaced(phrase) for phrase in phrases if "*" not in phrase}
        compounds = [
            r"\w*".join(map(_spaced, phrase.split("*"))) for phrase in phrases if "*" in phrase
        ]
        self._compounds = re.compile("|".join(compounds)) if compounds else None

    def __contains__(self, phrase: str) -> bool:
        return phrase in self._whole or bool(self._compounds and self._compounds.fullmatch(phrase))

    def spans(self, words: Sequence[str]) -> list[range]:
        """Where the phrases stand among the words."""
        return [span for span, phrase in _runs(tuple(words)) if phrase in self]

    def found_in(self, words: Sequence[str]) -> bool:
        return bool(self.spans(words))

    def removed_from(self, words: Sequence[str]) -> list[str]:
        covered = {place for span in self.spans(words) for place in span}
        return [word for place, word in enumerate(words) if place not in covered]


@cache
def phrases(tables: str | tuple[str, ...], entries: str | tuple[str, ...]) -> Phrases:
    """Those of one entry of a table, or of several together."""
    names = ([each] if isinstance(each, str) else each for each in (tables, entries))
    lists = [
        language.get(table, {}).get(entry, "")
        for table, entry in product(*names)
        for language in languages().values()
    ]
    return Phrases([phrase.strip() for each in lists for phrase in each.split(",") if phrase])


def common(entry: str) -> Phrases:
    """An entry that belongs to no protected attribute."""
    return phrases("words", entry)


@cache
def languages() -> dict[str, dict[str, Any]]:
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
        for file in files(__name__).iterdir()
        if file.name.endswith(".toml")
    }


@lru_cache(maxsize=256)
def _runs(words: tuple[str, ...]) -> list[tuple[range, str]]:
    """Every phrase that the words hold. Each name is searched for some dozens of entries."""
    return [
        (range(start, stop), " ".join(words[start:stop]))
        for start in range(len(words))
        for stop in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1)
    ]


def _spaced(phrase: str) -> str:
    return " ".join(words_of(phrase))
