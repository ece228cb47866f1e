"""The fonts that print people's text. All come from installed packages, none from the system."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypedDict

# Joiners, marks of direction and variation selectors steer their neighbours and have no glyph.
_STEERING = re.compile("[\n\u061c\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_SPACING = str.maketrans({"\t": " ", "\ufeff": "", "\u2060": ""})
_CODE_POINTS = 0x110000


class Lettered(TypedDict):
    text: str
    right_to_left: bool
    language: str
    spelt_out: bool
    """Whether a letter that no font has was replaced by its Unicode number."""


def _folder(package: str) -> Path:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


@cache
def _font_files() -> tuple[Path, ...]:
    """In the order that they are tried. The last is 16 MB."""
    noto = _folder("manimgx_fonts")
    latin = noto / "NotoSans[wght].ttf"
    scripts = sorted(path for path in noto.glob("*.ttf") if path != latin and "Italic" not in path.name)
    return (
        latin,
        *scripts,
        # For Inuktitut, Tifinagh and N'Ko.
        _folder("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf",
        _folder("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf",
    )


@cache
def _coverage(font_file: Path) -> bytearray:
    """A bit for each code point."""
    from fontTools.ttLib import TTFont

    bits = bytearray(_CODE_POINTS // 8)
    with TTFont(font_file, lazy=True) as font:
        # The glyphs' own names are not needed, and reading them takes longer than all the rest.
        font.setGlyphOrder([".notdef"])
        for point in font.getBestCmap():
            bits[point >> 3] |= 1 << (point & 7)
    return bits


def _font_for(letter: str) -> Path | None:
    if letter.isascii() or _STEERING.match(letter):
        return _font_files()[0]
    point = ord(letter)
    return next((file for file in _font_files() if _coverage(file)[point >> 3] >> (point & 7) & 1), None)


class Lettering:
    """Prepares each text on a page, and keeps track of the fonts that they need."""

    def __init__(self) -> None:
        self._needed = {_font_files()[0]}

    @property
    def font_files(self) -> list[Path]:
        return [file for file in _font_files() if file in self._needed]

    def prepare(self, text: str) -> Lettered:
        text = "\n".join(text.translate(_SPACING).splitlines())
        fonts = {letter: _font_for(letter) for letter in set(text)}
        self._needed.update(filter(None, fonts.values()))
        numbers = {ord(letter): f"[U+{ord(letter):04X}]" for letter, font in fonts.items() if font is None}
        text = text.translate(numbers)
        directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
        return Lettered(
            text=text,
            right_to_left=next(directions, "L") != "L",
            language=_han_language(text) if _font_files()[-1] in fonts.values() else "en",
            spelt_out=bool(numbers),
        )


def _han_language(text: str) -> str:
    """Some characters are drawn differently in China, Japan and Korea, and a name does not say which."""
    if re.search("[\uac00-\ud7af]", text):
        return "ko"
    han = "".join(re.findall("[\u4e00-\u9fff]", text))
    in_japanese_use = b"?" not in han.encode("cp932", errors="replace")
    return "ja" if in_japanese_use or re.search("[\u3040-\u30ff]", text) else "zh"
