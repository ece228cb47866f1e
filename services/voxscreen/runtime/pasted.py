"""Text as it was seen where it was copied from, without what word processors and mail programs hide in it."""

import re
import unicodedata

# A control character becomes a space, so that two words or numbers never run together.
_CONTROLS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " ")
_BREAKS = dict.fromkeys(map(ord, "\v\f\x85\u2028\u2029"), "\n")
# Optional hyphens, the word joiner, the byte order mark, an embedded object, and two blank letters.
_NOTHING = dict.fromkeys(map(ord, "\x1f\xad\u2060\ufeff\ufffc\u3164\uffa0"), "")
# U+001E is Word's hyphen that does not break.
_IN_PARAGRAPHS = _CONTROLS | _BREAKS | _NOTHING | {0x1E: "-"} | {ord(kept): kept for kept in "\t\n\r"}
_SPACES = re.compile(r"[^\S ]+")
# Joiners, breaks of no width and marks of direction spell words from Hebrew onwards in Unicode, and emoji.
_SHAPING = re.compile("[\u061c\u200b-\u200f\u202a-\u202e\u2066-\u2069]")
_FIRST_SHAPED = "\u0590"


def _is_shaped(text: str) -> bool:
    return any(sign >= _FIRST_SHAPED and unicodedata.category(sign) in ("Lo", "So") for sign in text)


def as_paragraphs(text: str) -> str:
    text = text.translate(_IN_PARAGRAPHS)
    return (text if _is_shaped(text) else _SHAPING.sub("", text)).strip()


def as_line(text: str) -> str:
    return _SPACES.sub(" ", as_paragraphs(text))
