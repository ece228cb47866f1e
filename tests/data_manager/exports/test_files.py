import io
import re
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.data_manager.exports.archive import Member, zipped
from voxscreen.data_manager.exports.spreadsheet import as_text, csv_bytes


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", " =1", "007", "1/2", "12e34", "TRUE"]
)
def test_what_a_spreadsheet_would_interpret_gets_an_apostrophe(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "Anne-Marie O'Neil", "王小明", "5 minutes; then rest", "a@b.example"])
def test_other_text_is_unchanged(text):
    assert as_text(text) == text


@given(st.text('=+-@;\t\r\n" a,'))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_uses(text):
    safe = as_text(text)
    assert safe.replace("'", "") == text
    line = csv_bytes([["id", safe]]).decode()
    for cell in (safe, *re.split(r"[;\t\r\n]", line)):
        assert not cell.lstrip('" ').startswith(tuple("=+-@"))


def test_an_archive_never_holds_a_large_member_whole():
    size = 8 * 2**20
    members = (Member(f"{number}.wav", map(bytes, [size // 16] * 16), compress=False) for number in range(3))
    tracemalloc.start()
    try:
        sent = sum(map(len, zipped(members)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sent > 3 * size
    assert peak < 0.5 * size


def test_an_archive_that_fails_midway_does_not_open():
    def members():
        yield Member("first.wav", [bytes(2**21)], compress=False)
        raise OSError

    received = io.BytesIO()
    with pytest.raises(OSError):
        received.writelines(zipped(members()))
    assert received.tell() > 2**20
    assert not zipfile.is_zipfile(received)
