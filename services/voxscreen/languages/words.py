"""Finding the languages, choosing the reader's, and filling in a text's parameters."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

ENGLISH = "en"
_FOLDER = Path(__file__).parent
_WISH = re.compile(r"([a-z]{2,3})(?:-[a-z]{4})?(-[a-z]{2})?(?:-[a-z0-9-]+)?(?:;q=([01](?:\.[0-9]*)?))?")


@cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@cache
def words_of(language: str) -> Mapping[str, str]:
    """By dotted key, such as `home.title`."""
    # Most runs of `voxscreen analyze` have nothing to say.
    import tomllib

    return dict(_flattened(tomllib.loads((_FOLDER / f"{language}.toml").read_text("utf-8"))))


def say(key: str, language: str = ENGLISH, /, **parameters: object) -> str:
    return words_of(language)[key].format_map(parameters)


def locale_for(accept_language: str) -> str:
    """The reader's most wanted language of ours, with their region, which shapes dates and numbers."""
    wishes = [_WISH.fullmatch(wish) for wish in accept_language.lower().replace(" ", "").split(",")]
    weighed = [(float(wish[3] or 1), wish) for wish in wishes if wish and wish[1] in languages()]
    weight, best = max(weighed, key=lambda pair: pair[0], default=(0, None))
    return best[1] + (best[2] or "").upper() if best and weight else ENGLISH


def language_for(accept_language: str) -> str:
    return locale_for(accept_language).partition("-")[0]
