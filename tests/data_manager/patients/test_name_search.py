"""Each way of searching gives what a plain test of every patient would, in the same order."""

from datetime import date
from uuid import UUID

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.compose_postgres import lone_postgres
from voxscreen.clinic import tables
from voxscreen.clinic.care_teams import patients_of
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.data_manager.patients import name_search
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database

USER, PAGE = "clinician", 3
# Some share more letters than any start that has a key.
WORDS = [
    "a",
    "an",
    "ann",
    "anna",
    "bo",
    "bob",
    "ö",
    "7q",
    "70q",
    "papageorgiou",
    "papageorgious",
    "papageorgioux",
]
MANY_WORDS = [f"{letter}z" for letter in "cdefghijklmn"]
words = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3)
people = st.lists(st.tuples(words | words.map(MANY_WORDS.__add__), st.booleans()), min_size=12, max_size=30)


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("search"), None
    if request.param == "postgresql":
        url = lone_postgres(request, folder).url.render_as_string(hide_password=False)
    database = Database(Settings(data_dir=folder, database_url=url))
    request.addfinalizer(database.close)
    migrate_tables(database)
    with database.write() as connection:
        user = {"id": USER, "email": "", "name": "", "role": "clinician", "password_hash": ""}
        connection.execute(sa.insert(tables.users), user)
    return database


def enrol(connection, people):
    """Gives the clinician's own, as their sort name and id."""
    own = []
    for number, (parts, is_theirs) in enumerate(people):
        key, name = str(UUID(int=number * 7 % 31)), " ".join(parts)
        details = {"id": key, "name": name, "birth_date": date(1960, 1, 1), "sex": "male"}
        connection.execute(sa.insert(tables.patients), details)
        name_search.index_name(connection, key, name.title(), [])
        if is_theirs or number % 2:
            own.append((name.replace("ö", "o"), key))
            member = {"patient_id": key, "user_id": USER, "sort_name": own[-1][0]}
            connection.execute(sa.insert(tables.care_teams), member)
    return own


def by_name(connection, search):
    found = []
    while page := name_search.first_by_name(
        connection, patients_of(USER), search, max(found, default=None), PAGE
    ):
        found += page
        if len(page) < PAGE:
            break
    return found


@settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
@given(people, st.lists(words, min_size=3, max_size=3))
@example([(WORDS[-2:], True), (WORDS[-1:], True)] * 6, [["papageorgio"], WORDS[-1:], WORDS[-2:]])
@example([([*MANY_WORDS, "ann", "bob"], True), (["bob", "ann"], True), (["ann"], True)] * 4, [["a", "b"]])
def test_it_agrees_with_testing_everybody(database, people, searches):
    with database.engine.connect() as connection, pytest.MonkeyPatch.context() as patch:
        own, theirs = enrol(connection, people), patients_of(USER)
        for typed in searches:
            starts, search = [word.replace("ö", "o") for word in typed], " ".join(typed)
            expected = sorted(
                (name, key)
                for name, key in own
                if all(any(word.startswith(start) for word in name.split()) for start in starts)
            )
            for few, limits in ((1, ((2, 4), (99, 1))), (0, ((1, 99),)), (1000, ((3000, 1),))):
                for name, value in (("_FEW", few), ("_LONG_LIST", few + 1), ("_COUNTS_AND_ROWS", limits)):
                    patch.setattr(name_search, name, value)
                assert by_name(connection, search) == expected
                by_id = name_search.first_matches(
                    connection, theirs, search, theirs.selected_columns[:1], PAGE
                )
                assert [row.patient_id for row in by_id] == sorted(key for _, key in expected)[:PAGE]
