"""Patients' names, folded for sorting and searching."""

import re
import unicodedata
from itertools import permutations

_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼʻ`´", "'"))
# Letters that Unicode does not decompose, but that people type without their stroke.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Chinese, Japanese and Korean put no space between family and given name, so a name may start at any sign.
_SIGN = "\u1100-\u115f\u3040-\u30fa\u3400-\u9fff\U00020000-\U0003ffff"
_REST_OF_SYLLABLE = "\u1160-\u11ff"
_PIECE = re.compile(f"[{_SIGN}][{_REST_OF_SYLLABLE}]*|[^\\W{_SIGN}]+")
_SPACE_BETWEEN_SIGNS = re.compile(f"(?<=[{_SIGN}{_REST_OF_SYLLABLE}])\\s+(?=[{_SIGN}])")

WORD_LETTERS = 64
_PAIRED_LETTERS, _MOST_PAIRED = 3, 12
# Stands for every pair of a name that has too many.
ANY_PAIR = "+"


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_APOSTROPHES)).translate(_STROKED)
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] != "M")


def name_words(name: str) -> list[str]:
    """The words of a name or a search, with case and accents folded: "Zoë O'Neil" gives zoe and oneil."""
    return re.findall(r"\w+", _folded(name).replace("'", ""))


def sort_name(name: str) -> str:
    return " ".join(name_words(name))[:200]


def pair_key(other: str, word: str) -> str:
    """Starts as `word` does, among the names that have another word that starts as `other` does."""
    return f"+{other[:_PAIRED_LETTERS]} {word}"


def search_keys(name: str) -> set[str]:
    """A name is found by the start of any of these: "O'Neil" by oneil and neil, 王小明 by 小明 too.

    Its pairs of words are among them, since two common words can be rare together.
    """
    runs = (_PIECE.findall(run) for run in _SPACE_BETWEEN_SIGNS.sub("", _folded(name)).split())
    words = {"".join(pieces[start:])[:WORD_LETTERS] for pieces in runs for start in range(len(pieces))}
    if len(words) > _MOST_PAIRED:
        return words | {ANY_PAIR}
    return words | {
        pair_key(other[: letters + 1], word)
        for other, word in permutations(words, 2)
        for letters in range(_PAIRED_LETTERS)
    }
