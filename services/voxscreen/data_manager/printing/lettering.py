"""The fonts that print people's text. All come from installed packages, none from the system."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypedDict

# Joiners, marks of direction and variation selectors steer their neighbours and have no glyph.
_STEERING = re.compile("[\n\u061c\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_SPACING = str.maketrans({"\t": " ", "\ufeff": "", "\u2060": ""})
_MOST_MARKS = 30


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
def _font(file: Path) -> Any:
    """It maps the file, so looking a letter up reads only a few pages of it."""
    import uharfbuzz

    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(file)))


def _font_for(letters: str) -> Path | None:
    """The first font that has all of them."""
    drawn = _STEERING.sub("", letters)
    if any(unicodedata.category(letter) == "Cc" for letter in drawn):
        return None
    having = (
        file for file in _font_files() if all(_font(file).get_nominal_glyph(ord(each)) for each in drawn)
    )
    return next(having, None)


class Lettering:
    """Prepares each text on a page, and keeps track of the fonts that they need."""

    def __init__(self) -> None:
        self._needed = {_font_files()[0]}
        self._font_for = cache(_font_for)

    @property
    def font_files(self) -> list[Path]:
        return [file for file in _font_files() if file in self._needed]

    def prepare(self, text: str) -> Lettered:
        text = "\n".join(text.translate(_SPACING).splitlines())
        fonts, printed, base = set(), [], ""
        for letter in text:
            # An accent needs something to sit on, and a font that has the two of them.
            is_mark = unicodedata.category(letter)[0] == "M" and not _STEERING.match(letter)
            cluster = base[-_MOST_MARKS:] + letter if is_mark else letter
            font = self._font_for(cluster) if base.strip() or not is_mark else None
            fonts.add(font)
            printed.append(letter if font else f"[U+{ord(letter):04X}]")
            base = "" if font is None or letter == "\n" else base if _STEERING.match(letter) else cluster
        self._needed.update(filter(None, fonts))
        text = "".join(printed)
        directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
        return Lettered(
            text=text,
            right_to_left=next(directions, "L") != "L",
            language=_han_language(text) if _font_files()[-1] in fonts else "en",
            spelt_out=None in fonts,
        )


def _han_language(text: str) -> str:
    """Some characters are drawn differently in China, Japan and Korea, and a name does not say which."""
    if re.search("[\uac00-\ud7af]", text):
        return "ko"
    han = "".join(re.findall("[\u4e00-\u9fff]", text))
    in_japanese_use = b"?" not in han.encode("cp932", errors="replace")
    return "ja" if in_japanese_use or re.search("[\u3040-\u30ff]", text) else "zh"
