"""What people paste into a field, and what they are told when it is refused."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, TypeAdapter, ValidationError

from voxscreen.runtime.fields import Day, Email, Id, Line, Name, Paragraphs, Password, Sent
from voxscreen.runtime.http.problems import Refusal, invalid

ID = "0f8fad5b-d9cb-469f-a165-70867728950e"


def read(kind, text):
    return TypeAdapter(kind).validate_python(text)


@pytest.mark.parametrize(
    ("kind", "pasted", "stored"),
    [
        (Paragraphs, "Rest.\vHum.\fDrink.\u2028Sip.\r\n\tSlowly.", "Rest.\nHum.\nDrink.\nSip.\r\n\tSlowly."),
        (Paragraphs, "2\x1e3 times a day, in\x1fhal\xading", "2-3 times a day, inhaling"),
        (Paragraphs, "10\x0720\x00", "10 20"),
        (Name, "\ufeffAnn\xa0Lee\u200b\r\n", "Ann Lee"),
        (Name, "Zoë\tO’Neil\u200e", "Zoë O’Neil"),
        (Email, "\u202aAnn@Clinic.example\u202c ", "ann@clinic.example"),
        (Id, f"\u200b{ID.upper()}\n", ID),
        (Password, " twelve\u200b signs\t", " twelve\u200b signs\t"),
    ],
)
def test_pasted_text_is_stored_as_it_looked(kind, pasted, stored):
    assert read(kind, pasted) == stored


@pytest.mark.parametrize(
    "text",
    [
        "علی\u200cرضا",
        "അവന്\u200d",
        "Well done 👩\u200d⚕\ufe0f",
        "C++\u200e בבית",
        "ภาษา\u200bไทย",
        "葛\U000e0100",
    ],
)
def test_invisible_characters_that_carry_meaning_stay(text):
    assert read(Name, text) == read(Paragraphs, text) == text


@given(st.text(st.one_of(st.characters(codec="utf-8"), st.characters(categories=["Cc", "Cf", "Zs", "Zl"]))))
def test_any_text_becomes_one_line_and_keeps_its_digits(text):
    line = read(Line, text[:200])
    assert read(Line, line) == line
    assert not {unicodedata.category(sign) for sign in line} & {"Cc", "Zl", "Zp"}
    assert list(filter(str.isdigit, line)) == list(filter(str.isdigit, text[:200]))


class Form(Sent):
    name: Name
    born: Day
    password: Password
    ratings: list[int] = Field(max_length=3)
    effort: int = Field(le=10)


def test_each_field_at_fault_gets_words_of_its_own():
    with pytest.raises(ValidationError) as refused:
        Form(name="\u200b", born="1/2/60", password="hunter2", ratings=[1, "x"], effort=11)
    assert {each["field"]: each["message"] for each in invalid(refused.value.errors()).members["errors"]} == {
        "name": "Fill this in.",
        "born": "Must be a date, such as 1960-04-01.",
        "password": "Use at least 12 characters.",
        "ratings.1": "Must be a whole number.",
        "effort": "Must be 10 or less.",
    }


def test_a_rules_refusal_can_be_about_a_field():
    dated, taken = Refusal(422, "invalid", "at: is in the future"), Refusal(409, "x", "Taken.", field="email")
    assert dated.members["errors"] == [{"field": "at", "message": "This is in the future."}]
    assert taken.members == {"code": "x", "errors": [{"field": "email", "message": "Taken."}]}
    assert "errors" not in Refusal(409, "x", "Add another first: one is needed.").members
