import json
import re
from pathlib import Path
from string import Formatter

import pytest

import voxscreen
from voxscreen.gateway.page_rules import rules_module
from voxscreen.languages.words import ENGLISH, languages, locale_for, words_of
from voxscreen.runtime.settings import Settings


def parameters(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", languages())
def test_every_language_has_every_key_with_the_same_parameters(language):
    own, english = words_of(language), words_of(ENGLISH)
    assert {key: parameters(text) for key, text in own.items()} == {
        key: parameters(text) for key, text in english.items()
    }
    assert all(text.strip() for text in own.values())
    assert own["page.direction"] in ("ltr", "rtl")


def test_german_is_not_left_in_english():
    same = {key for key, text in words_of("de").items() if text == words_of(ENGLISH)[key]}
    assert same == {"page.direction"}


def test_the_patients_page_holds_no_sentence_of_its_own():
    web = Path(voxscreen.__file__).parent / "gateway" / "web"
    scripts = [*web.glob("record/**/*.js"), *web.glob("shared/sitting/*.js")]
    code = [re.sub(r"(?s:/\*.*?\*/)|// .*", "", script.read_text()) for script in scripts]
    assert len(code) > 10
    assert [found for text in code for found in re.findall(r"[\"`][A-Z][a-z]* [a-z]+.*", text)] == []


@pytest.mark.parametrize(
    ("asked", "locale"),
    [
        ("de-AT,de;q=0.9,en;q=0.8", "de-AT"),
        ("en-GB, de", "en-GB"),
        ("en;q=0.5, DE-ch;q=0.7", "de-CH"),
        ("tlh, de;q=0.1", "de"),
        ("de-Latn-DE-1996", "de-DE"),
        ("de;q=0", "en"),
        ("de;q=high, ../de, *", "en"),
        ("", "en"),
    ],
)
def test_the_browser_chooses(asked, locale):
    assert locale_for(asked) == locale


@pytest.mark.parametrize(
    ("own", "locale", "read"),
    [
        (None, "de-AT", ["Guten Morgen, wie geht es Ihnen?"]),
        ("One. | Two: three.", "de", ["One.", "Two: three."]),
        ("en: One. | de: Eins. | de: Zwei.", "de", ["Eins.", "Zwei."]),
        ("en: One.", "de", ["Guten Morgen, wie geht es Ihnen?"]),
    ],
)
def test_a_clinic_may_choose_what_is_read_in_each_language(own, locale, read):
    line = next(
        line for line in rules_module(Settings(sentences=own), locale).splitlines() if "SENTENCES" in line
    )
    assert line.endswith(f"({json.dumps(read)});")
