import csv
import io
import re
import shutil
from collections import Counter
from datetime import date

import openpyxl
import pytest

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.errors import ManifestError
from voxscreen.training.manifests.dialect import Dialect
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
    "their own words": as_text()
    .replace("voice", "Filename")
    .replace("speaker", "Patient ID")
    .replace("sex,age", "Gender,Age (years)")
    .replace("healthy", "Normal")
    .encode(),
    "totals and a note": as_text(
        [*ROWS, ["Total", "2", "", "", "47", "", "", "2"], [], ["By A. Clerk"]]
    ).encode(),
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
    with pytest.raises(ManifestError, match=r"row 3: the column 'diagnoses' is not Unicode.*--encoding"):
        read_manifests([manifest])
    assert read_manifests([manifest], Dialect(encoding=code_page))[1].diagnoses[0] == "Reinke Ödem"


def test_a_code_page_does_not_matter_in_a_column_that_is_not_used(manifest):
    clean = read_manifests([manifest])
    manifest.write_bytes(as_text([[*row, "?"] for row in ROWS]).encode().replace(b"?", b"M\xfcller"))
    assert read_manifests([manifest]) == clean


def test_every_mistake_of_every_file_is_named_at_once(manifest):
    rows = [f"s{n},{n % 2},audio/a.wav,40" for n in range(30)]
    manifest.write_text("\n".join(["Case,label,voice,age", *rows, "s,healthy,lost.wav,old"]))
    with pytest.raises(ManifestError) as raised:
        read_manifests([manifest, manifest.with_name("lost.csv")])
    count, *lines = str(raised.value).splitlines()
    expected = [
        "row 1: there is no column named 'speaker'.*'Case'.*--column speaker=HEADER",
        "rows 2, 4, 6, .* and 5 more: the label is '0'.*--label 0=healthy",
        "rows 3, 5, .*--label 1=healthy, or =pathological",
        "row 32: the age is 'old'",
        "row 32: there is no file",
        "lost.csv: No such file",
    ]
    assert count == "6 things to mend:"
    assert all(re.search(pattern, line) for pattern, line in zip(expected, lines, strict=True)), lines


def test_options_settle_what_is_ambiguous(manifest):
    manifest.write_text(
        "Case,Group,Status,Take,Gender,age\nA,x,1.0,audio/a.wav,2,>89\nB,y,0,audio/b.wav,1,\n"
    )
    columns = {"speaker": "case", "voice": "Take", "age": ""}
    codes = {"labels": {"0": "healthy", "1": "pathological"}, "sexes": {"1": "male", "2": "female"}}
    with pytest.raises(
        ManifestError, match=r"could be in 'Group' or 'Status'. Say which with --column label="
    ):
        read_manifests([manifest], Dialect(columns=columns, **codes))
    entries = read_manifests([manifest], Dialect(columns=columns | {"label": "Status"}, **codes))
    assert [(e.speaker, e.label, e.sex, e.age) for e in entries] == [
        ("a", "pathological", "female", None),
        ("b", "healthy", "male", None),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"patient": "x"}}, "cannot name 'patient'"),
        ({"columns": {"age": "Alter"}}, "no manifest has that header"),
        ({"labels": {"1": "ill"}}, "takes healthy or pathological"),
        ({"encoding": "ansi-ish"}, "--encoding ansi-ish is not known"),
    ],
)
def test_a_mistyped_option_is_named(manifest, options, message):
    with pytest.raises(ManifestError, match=message):
        read_manifests([manifest], Dialect(**options))


def test_sex_u_is_not_known_and_a_row_called_total_is_kept_if_it_has_a_file(manifest):
    manifest.write_text("speaker,label,sex,voice\nTotal,healthy,U,audio/a.wav\n")
    assert [(entry.speaker, entry.sex) for entry in read_manifests([manifest])] == [("total", None)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this study"])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell or None for cell in row])
    book.save(path)
    return book


def test_a_workbook_reads_as_the_csv_does(manifest):
    clean, path = read_manifests([manifest]), manifest.with_suffix(".xlsx")
    workbook(path, Voices=[["File:", "voices.xlsx"], [], *ROWS, ["Total", "2"]])
    manifest.unlink()
    assert read_manifests([manifest.parent]) == clean
    workbook(path, Old=ROWS[:2], New=ROWS)
    with pytest.raises(ManifestError, match=r"'Old' and 'New'. Say which with --sheet"):
        read_manifests([path])
    assert read_manifests([path], Dialect(sheet="new")) == clean
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ManifestError, match="cannot be opened as a workbook"):
        read_manifests([path])


def test_a_workbooks_numbers_dates_and_merged_cells_read_as_they_show(tmp_path):
    book = workbook(
        tmp_path / "m.xlsx", V=[["MRN", "age", "file", "on"], ["1017", "9", "a.wav"], ["", "", "b.wav"]]
    )
    book["V"].merge_cells("B2:B3")
    book["V"]["D2"] = date(2026, 3, 1)
    book.save(tmp_path / "m.xlsx")
    first, second = read_recordings(tmp_path / "m.xlsx")
    assert (first.cells["MRN"], first.cells["on"], second.age) == ("1017", "2026-03-01", 9)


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
