import unicodedata

import numpy as np
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxscreen.data_manager.exports.printed_report import printed_report
from voxscreen.data_manager.printing.lettering import Lettering

NAMES = [
    "Zoë Łukasz Şıǧ Nguyễn Thị Ánh Ọláyínká",
    "Παπαδόπουλος Достоевський Ґүлнұр Հակոբյան ბერიძე",
    "محمد پرویز שרה",
    "लक्ष्मी শ্রীকান্ত ਸਿੰਘ પટેલ ପଟ୍ଟନାୟକ தமிழ்ச்செல்வி రెడ్డి ಶ್ರೀ നായർ සිල්වා",
    "น้ำทิพย์ ສີສຸກ សុខ အောင် ገብረ ᐃᓄᒃ ⵎⴰⵙⵉⵏ",
    "张伟 陳大文 山田はな 𠮷田 김민준",
]
LONG = "Hum gently through a straw for five minutes. " * 222


def only_page(pdf):
    (page,) = pypdfium2.PdfDocument(pdf)
    return page


def words_of(pdf):
    return " ".join(only_page(pdf).get_textpage().get_text_range().replace("\u200b", "").split())


def ink_in_margins(pdf):
    grey = np.array(only_page(pdf).render(grayscale=True).to_pil())
    grey[25:-25, 35:-35] = 255
    return bool((grey < 250).any())


def test_it_says_all_that_a_clinician_needs(assessment, facts):
    reviewed = assessment(
        reviews=[{}, {"verdict": "healthy", "message": "Only a cold.", "therapy": "Rest."}],
        answers={"neck_lump": True, "smoking": False, "vocal_effort": 1},
        priority="raised",
        cautions=["This patient is a minor."],
    )
    words = words_of(printed_report(reviewed))
    for expected in (
        *("Ann Example", "2 Jul 1961", "64 years", "5 Mar 2026, 09:30 UTC", "Pathological", "pathology 0.83"),
        *("Voice 0.87 (weight 0.80)", "EGG 0.68 (weight 0.20)", "raised most by noise", "Voice profile"),
        *("co-occurrence 0.71, CSD >0.99", "far less accurate"),
        "Fundamental frequency 150.0 Hz 160.0 to 260.0 Low",
        "Jitter (3.10) % 0.10 to 0.90 Unreliable",
        "Jitter 2.90 % 0.10 to 1.20 High",
        "ratio 13.98 dB 14.01 to 30.00 Low",
        "Speed quotient –",
        *("A lump in the neck Yes", "Smoking No", "Vocal effort, 0 to 10 1", "warning sign", "is a minor"),
        *("verdict: healthy", "Supersedes 1 earlier review", "Test Clinician", "Only a cold.", "Rest."),
        *("Model test-model.", facts.error_rates, "A screening aid, not a diagnosis.", reviewed.id),
    ):
        assert expected in words
    assert "Shortened" not in words
    assert "yet reviewed" not in words
    assert "edema" not in words
    assert "closer to edema than to nodules." in words_of(printed_report(reviewed, subtype=True))


def test_a_review_of_an_earlier_revision_is_not_shown_as_the_verdict(assessment):
    words = words_of(printed_report(assessment(reviews=[{"message": "All well."}], revision=2)))
    assert "Not yet reviewed by a clinician. It has changed since" in words
    assert "All well." not in words


def test_a_withdrawn_report_says_so_and_gives_no_advice(assessment):
    withdrawn = assessment(reviews=[{"message": "All well."}], withdrawn_at="2026-03-06T10:00Z")
    words = words_of(printed_report(withdrawn))
    assert "Withdrawn: entered in error" in words and "Withdrawn on 6 Mar 2026" in words
    assert "All well." not in words and "verdict" not in words


@pytest.mark.parametrize("status", ["pending", "failed"])
def test_an_assessment_with_no_report_says_so(assessment, status):
    words = words_of(printed_report(assessment(report=None, status=status)))
    assert status.capitalize() in words
    assert "There is no result" in words
    assert "Not yet reviewed" in words


@pytest.mark.parametrize("name", NAMES, ids=["latin", "european", "semitic", "indic", "other", "cjk"])
def test_every_letter_of_a_name_is_printed_and_can_be_extracted(assessment, name):
    words = words_of(printed_report(assessment(name, report=None)))
    assert "U+" not in words
    assert set(unicodedata.normalize("NFKD", name)) <= set(unicodedata.normalize("NFKD", words))


def test_arabic_is_joined_and_runs_from_right_to_left(assessment):
    def boxes(name):
        text = only_page(printed_report(assessment(name, report=None))).get_textpage()
        return {chr(pypdfium2.raw.FPDFText_GetUnicode(text, i)): text.get_charbox(i) for i in range(60)}

    def width(box):
        return box[2] - box[0]

    joined, apart = boxes("سعد"), boxes("س ع د")
    assert joined["س"][0] > joined["ع"][0] > joined["د"][0]
    assert width(joined["س"]) < 0.85 * width(apart["س"])


def test_a_letter_with_no_font_is_given_by_its_number(assessment):
    words = words_of(printed_report(assessment("Tenzin བ", report=None)))
    assert "Tenzin [U+0F56]" in words
    assert "given as its Unicode number" in words


def test_only_the_fonts_that_a_text_needs_are_chosen():
    lettering = Lettering()
    lettering.prepare("Nguyễn Достоевский")
    assert len(lettering.font_files) == 1
    languages = [lettering.prepare(name)["language"] for name in ("张伟", "渡辺直美", "金민준")]
    assert languages == ["zh", "ja", "ko"]
    assert len(lettering.font_files) == 2


def test_markup_stays_text(assessment):
    markup = '#panic("x") *b* _i_ $a$ <l> @r // c \\ ] "q" -- ~'
    assert words_of(printed_report(assessment(markup, reviews=[{"message": markup}]))).count(markup) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Ann", LONG),
        ("W" * 200, "W" * 10_000),
        ("﷽" * 200, "a\n" * 5000),
        ("བ" * 200, ("e" + "\u0301" * 24) * 400),
    ],
    ids=["prose", "one word", "lines", "accents"],
)
def test_the_longest_texts_stay_on_the_page_and_are_said_to_be_shortened(assessment, name, message):
    review = {"message": message, "therapy": "Rest.", "clinician_name": name}
    pdf = printed_report(assessment(name, reviews=[review], priority="urgent"))
    words = words_of(pdf)
    assert "Message to the patient Shortened to fit" in words
    assert "Therapy Rest." in words
    assert "A screening aid, not a diagnosis." in words
    assert not ink_in_margins(pdf)


def test_a_message_that_there_is_room_for_is_printed_whole(assessment):
    message = LONG[:900] + "The end."
    words = words_of(printed_report(assessment(reviews=[{"message": message}])))
    assert message in words
    assert "Shortened" not in words


@settings(max_examples=8)
@given(st.text(st.characters(exclude_categories=["Cs"], max_codepoint=0x1FAFF), min_size=100, max_size=200))
def test_any_text_gives_one_page(assessment, text):
    pdf = printed_report(assessment(text, report=None, reviews=[{"message": text}]))
    assert "A screening aid" in words_of(pdf)


def test_an_accent_that_cannot_sit_on_its_letter_is_given_by_its_number():
    assert Lettering().prepare("\u05b4 שִׁ 🔧\u032a e\u0301")["text"] == "[U+05B4] שִׁ 🔧[U+032A] e\u0301"


def test_a_glyph_that_cannot_be_drawn_does_not_withhold_the_report(assessment):
    stray = assessment(report=None, reviews=[{"message": "Rest.\n\U00010efd"}])
    assert "Rest." in words_of(printed_report(stray))


def test_a_text_is_never_cut_inside_a_number(assessment):
    words = words_of(printed_report(assessment(reviews=[{"therapy": "1234567890123456 " * 580}])))
    assert "1234567890123456 …" in words
