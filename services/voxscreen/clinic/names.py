"""Patients' names, folded for sorting and searching."""

import re
import unicodedata

# Letters that Unicode does not decompose, but that people type without their stroke.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": ""})


def name_words(name: str) -> list[str]:
    """The words of a name or a search, with case and accents folded: "Zoë O'Neil" gives zoe and oneil."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_STROKED)
    return re.findall(r"\w+", "".join(letter for letter in letters if unicodedata.category(letter)[0] != "M"))


def sort_name(name: str) -> str:
    return " ".join(name_words(name))[:200]
