import csv
import io
import shutil
from collections import Counter

import pytest

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.errors import ManifestError
from voxscreen.training.manifests.reading import Entry, read_manifests, read_recordings

ROWS = [
    ["recording", "speaker", "label", "sex", "age", "diagnoses", "severity", "voice", "egg"],
    ["a", "s1", "healthy", "female", "33", "", "9.7", "audio/a.wav", ""],
    [
        "b",
        "s2",
        "pathological",
        "male",
        "61",
        "Reinke Ödem;Laryngitis, acute",
        "",
        "audio/b.wav",
        "audio/c.wav",
    ],
]


def as_text(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "clinic/audio").mkdir(parents=True)
    for name in "abcd":
        (tmp_path / f"clinic/audio/{name}.wav").write_text(name)
    path = tmp_path / "clinic/manifest.csv"
    path.write_bytes(as_text().encode())
    return path


def test_a_clean_manifest(manifest):
    audio = manifest.parent / "audio"
    assert read_manifests([manifest])[1] == Entry(
        recording="b",
        speaker="s2",
        corpus="clinic",
        label="pathological",
        sex="male",
        age=61,
        diagnoses=("Reinke Ödem", "Laryngitis, acute"),
        voice=audio / "b.wav",
        egg=audio / "c.wav",
    )
    assert read_manifests([manifest.parent])[0].severity == 9.7


SAVED_FORMS = {
    "semicolons and decimal commas": as_text(delimiter=";").replace("9.7", "9,7").encode(),
    "tabs in UTF-16": as_text(delimiter="\t").encode("utf-16"),
    "byte-order mark": as_text().encode("utf-8-sig"),
    "decomposed letters": as_text().replace("Ö", "O\u0308").encode(),
    "letter case": as_text([[name.upper() for name in ROWS[0]], *ROWS[1:]])
    .replace("healthy", "Healthy")
    .replace("s1", "S1")
    .replace("female", "F")
    .encode(),
    "empty rows": as_text([[], ROWS[0], [""] * 9, ROWS[1], [], ROWS[2], [" "]]).encode(),
    "title and separator line": ("sep=;\nOur voices, 2026\n" + as_text(delimiter=";")).encode(),
    "stray spaces": as_text([[f" {cell}\u00a0" for cell in row] for row in ROWS]).encode(),
    "Windows paths": as_text().replace("/", "\\").encode(),
    "other columns": as_text([["note", *reversed(row), "", ""] for row in ROWS]).encode(),
    "ages as decimals": as_text().replace("33", "33.0").encode(),
    "old Mac line ends": as_text(lineterminator="\r").encode(),
    "NA for empty": as_text([[cell or "NA" for cell in row] for row in ROWS]).encode(),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_spreadsheets_file_reads_as_the_clean_one(manifest, form):
    clean = read_manifests([manifest])
    manifest.write_bytes(SAVED_FORMS[form])
    assert read_manifests([manifest]) == clean


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("pathological", "sick", "row 3: the label is 'sick'"),
        ("s2", "", "row 3: the speaker is empty"),
        ("61", "1961", "row 3: the age is '1961'"),
        ("female", "2", "row 2: the sex is '2'"),
        ("9.7", "9,7,1", "row 2: it has 11 cells"),
        ("9.7", "09-Jul", "row 2: the severity is '09-Jul'"),
        ("audio/b.wav", "audio/lost.wav", "row 3: there is no file .*lost.wav"),
        ("audio/a.wav", "", "row 2: it names neither"),
        ("audio/b.wav", "audio/a.wav", "row 3: it is the same audio as .*row 2, but the speaker differs"),
        ("speaker", "person", "row 1: there is no column named 'speaker'"),
        ("severity", "Age", "row 1: two columns are named 'age'"),
        ("voice,egg", "x,y", "no column named 'voice'"),
    ],
)
def test_a_mistake_is_named_with_its_row(manifest, right, wrong, message):
    manifest.write_bytes(as_text().replace(right, wrong).encode())
    with pytest.raises(ManifestError, match=message):
        read_manifests([manifest])


@pytest.mark.parametrize("code_page", ["cp1252", "mac_roman"])
def test_a_code_page_is_not_guessed(manifest, code_page):
    manifest.write_bytes(as_text().encode(code_page))
    with pytest.raises(ManifestError, match=r"row 3: this is not Unicode.*CSV UTF-8"):
        read_manifests([manifest])


def test_an_open_quote_in_an_ignored_column_loses_no_rows(manifest):
    manifest.write_text('speaker,label,voice,note\ns1,healthy,audio/a.wav,"loud\ns2,healthy,audio/b.wav,\n')
    with pytest.raises(ManifestError, match="row 2: a quote is left open"):
        read_manifests([manifest])


def test_a_recording_in_two_manifests_counts_once_in_either_order(manifest):
    other = manifest.with_name("with-egg.csv")
    shutil.copy(manifest.parent / "audio/a.wav", manifest.parent / "copy.wav")
    other.write_text("recording,speaker,label,voice,egg\nanother name,s1,healthy,copy.wav,audio/d.wav\n")
    entries = read_manifests([other, manifest])
    assert [(entry.recording, entry.corpus, entry.egg.name) for entry in entries] == [
        ("a", "clinic", "d.wav"),
        ("b", "clinic", "c.wav"),
    ]
    assert read_manifests([manifest, other, manifest]) == entries


def test_two_clinics_may_use_the_same_names(manifest):
    other = manifest.with_name("other.csv")
    other.write_text("recording,speaker,label,voice\na,s1,healthy,audio/d.wav\n")
    assert len(read_manifests([manifest, other])) == 3


def test_screening_needs_only_a_path_column(tmp_path):
    (tmp_path / "list.csv").write_text("Path\nmissing one.wav\n")
    [recording] = read_recordings(tmp_path / "list.csv")
    assert (recording.recording, recording.voice) == ("missing one.wav", tmp_path / "missing one.wav")


def test_the_svd_download_leaves_out_what_cannot_be_trusted(tmp_path):
    rows = {
        "1": "n,1997-11-20,,7,1979-11-20,w,",
        "2": "n,1997-11-20,,8,1979-11-21,w,",  # a day short of 18
        "3": 'p,2000-01-12,,9,1950-01-01,m,"Sängerstimme, Gesangsstimme"',
        "4": 'p,2000-01-12,,9,1950-01-01,m,"Laryngitis, Gesangsstimme"',
        "5": "p,2000-01-12,,9,1950-01-01,m,Cyste",  # corrupt
        "139": "p,2000-01-12,,9,1950-01-01,m,Cyste",
        "6": "p,2000-01-12,,9,1950-01-01,m,Cyste",  # listed without audio
    }
    header = "AufnahmeID,AufnahmeTyp,AufnahmeDatum,Diagnose,SprecherID,Geburtsdatum,Geschlecht,Pathologien"
    # One archive for each diagnosis repeats the recordings that have two.
    for archive in (tmp_path / "first", tmp_path / "second"):
        for number in list(rows)[:-1]:
            vowel = synthesise(duration_s=0.4, seed=int(number))
            (archive / number / "vowels").mkdir(parents=True)
            sound = b"FORMDS16" if number == "5" else wav_bytes(vowel.voice, vowel.rate_hz)
            (archive / number / f"vowels/{number}-a_n.nsp").write_bytes(sound)
        lines = [header, *(f"{number},{row}" for number, row in rows.items())]
        (archive / "overview.csv").write_text("\n".join(lines), encoding="utf-8")
    assert [(e.recording, e.speaker, e.label, e.age, e.diagnoses) for e in read_manifests([tmp_path])] == [
        ("svd-1", "svd-7", "healthy", 18, ()),
        ("svd-4", "svd-9", "pathological", 50, ("Gesangsstimme", "Laryngitis")),
    ]


def test_the_real_download_agrees_with_the_corpora(shared):
    archive = shared / "samples/svd-archive"
    [entry] = read_manifests([archive])
    entries = read_manifests([archive, *shared.glob("corpora/*/manifest.csv")])
    [listed] = [other for other in entries if other.recording == "svd-1580"]
    for field in ("recording", "speaker", "corpus", "label", "sex", "age", "diagnoses"):
        assert getattr(entry, field) == getattr(listed, field)
    assert (entry.voice.name, entry.egg.name) == ("1580-a_n.nsp", "1580-a_n-egg.egg")
    assert Counter(other.corpus for other in entries) == {
        "svd": 1370,
        "svd-egg": 226,
        "pvqd": 116,
        "voiced": 95,
    }
