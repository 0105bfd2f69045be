"""From bytes to UTF-8 with plain line ends. No character is ever dropped or replaced."""

import re

import chardet
import numpy as np

from whytree.data.names import shown
from whytree.errors import InvalidInput
from whytree.parallel import map_threads

# Among more code pages, a short file is often misjudged: £5 passes for Cyrillic.
_GUESSABLE = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_NOT_ASCII = re.compile(b"[\x80-\xff]")
_WORD = re.compile(r"\w{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}")
# What Windows-1252 makes of UTF-8, or of a script other than Latin.
_GARBLED = re.compile(
    r"([^\x00-\x7f])(?:(?<=[ÂÃ])[\xa0-\xbf]|(?<=â)[€\u201a]|(?!\1)[^\x00-\x7f\xa0]{3})"
)
_ADVICE = "Set `encoding`, such as cp1251 or shift_jis, or save the file as UTF-8."


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Also gives a note if the code page was a guess."""
    notes = []
    if encoding or not _is_plain_ascii(data):  # that is UTF-8 as it stands
        _refuse_binary(data, encoding)
        codec = encoding or _likely_encoding(data)
        text = _decoded(data, codec)
        if codec == "cp1252" and not encoding:
            notes.append(_checked_guess(text))
        data = text.removeprefix("\ufeff").encode()
        _refuse_binary(data, None)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data, notes


def _is_plain_ascii(data: bytes) -> bool:
    codes = np.frombuffer(data, np.uint8)
    least, most = map_threads(lambda end: end(initial=1), [codes.min, codes.max], len(codes))
    return bool(least > 0 and most < 128)


def _likely_encoding(data: bytes) -> str:
    first = _NOT_ASCII.search(data)
    assert first is not None
    found = chardet.detect(
        data[first.start() : first.start() + 65_536],
        include_encodings=_GUESSABLE,
        compat_names=False,
        prefer_superset=False,
    )
    return found["encoding"] or "cp1252"


def _decoded(data: bytes, codec: str) -> str:
    try:
        return data.decode(codec)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InvalidInput(
            "unknown_encoding", f"Line {line} has a byte that is not {codec}. {_ADVICE}"
        ) from None


def _checked_guess(text: str) -> str:
    garbled = _GARBLED.search(text)
    odd = garbled or re.search(r"[^\x00-\x7f]", text)
    word = odd and _WORD.search(text, max(odd.start() - 20, 0))
    assert word is not None
    if garbled:
        raise InvalidInput(
            "unknown_encoding",
            f"The file is not all UTF-8, and as Windows-1252 line "
            f"{text.count(chr(10), 0, garbled.start()) + 1} would read {shown(word[0])}. {_ADVICE}",
        )
    return (
        f"The file was read as Windows-1252, which gives {shown(word[0])}. If that is garbled, set "
        "`encoding`."
    )


def _refuse_binary(data: bytes, encoding: str | None) -> None:
    if not encoding and not data.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in data:
        raise InvalidInput(
            "not_text",
            "The file is not text, xlsx or Parquet. Save an older or locked workbook as plain "
            "xlsx. For UTF-16 without a byte order mark, set `encoding` to utf-16-le.",
        )
