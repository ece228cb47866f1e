"""Patients' names, folded for sorting and searching."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import combinations, product

_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼʻ`´", "'"))
# Letters that Unicode does not decompose, but that people type without their stroke.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Chinese, Japanese and Korean put no space between family and given name, so a name may start at any sign.
_SIGN = "\u1100-\u115f\u3040-\u30fa\u3400-\u9fff\U00020000-\U0003ffff"
_REST_OF_SYLLABLE = "\u1160-\u11ff"
_PIECE = re.compile(f"[{_SIGN}][{_REST_OF_SYLLABLE}]*|[^\\W{_SIGN}]+")
_SPACE_BETWEEN_SIGNS = re.compile(f"(?<=[{_SIGN}{_REST_OF_SYLLABLE}])\\s+(?=[{_SIGN}])")

WORD_LETTERS = 64
START_LETTERS = 12
"""Each start of a word, up to this length, is a key of its own."""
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


def pairable(words: Iterable[str]) -> list[str]:
    """A number narrows a search by itself."""
    return [word for word in words if not word[0].isdigit()]


def pair_key(one: str, other: str) -> str:
    """Of the names that have two words which start as these do."""
    return "+" + " ".join(sorted((one[:_PAIRED_LETTERS], other[:_PAIRED_LETTERS])))


def _starts(word: str, most: int) -> set[str]:
    return {word[: letters + 1] for letters in range(most)}


def _search_keys(text: str) -> set[str]:
    runs = (_PIECE.findall(run) for run in _SPACE_BETWEEN_SIGNS.sub("", _folded(text)).split())
    words = {"".join(pieces[start:])[:WORD_LETTERS] for pieces in runs for start in range(len(pieces))}
    keys = words.union(*(_starts(word, START_LETTERS) for word in words))
    if len(paired := [_starts(word, _PAIRED_LETTERS) for word in pairable(words)]) > _MOST_PAIRED:
        return keys | {ANY_PAIR}
    return keys | {pair_key(*pair) for both in combinations(paired, 2) for pair in product(*both)}


def search_rows(patient_id: str, name: str, identifiers: Iterable[str] = ()) -> list[dict[str, str]]:
    """A patient is found by the start of any word: "O'Neil" by oneil and neil, 王小明 by 小明 too.

    An identifier counts as one hyphenated word, which is found from any of its parts on, with or without
    the gaps. Pairs of words have rows too, since two common words can be rare together.
    """
    text = " ".join([name, *("-".join(value.split()) for value in identifiers)])
    patient = {"patient_id": patient_id, "sort_name": sort_name(name)}
    return [patient | {"word": key} for key in sorted(_search_keys(text))]
