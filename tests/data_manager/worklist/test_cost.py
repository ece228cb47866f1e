"""Every list gives the right rows of a large clinic, and reads few others. One clinician has every patient.

The work is counted, not timed: steps of SQLite's engine, and the rows that PostgreSQL's plans read.
"""

import random
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import product
from types import SimpleNamespace
from uuid import UUID

import pytest
import sqlalchemy as sa

from tests.support.compose_postgres import lone_postgres
from voxscreen.clinic import names, tables
from voxscreen.clinic.assessments import first_rank, rank
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.clinic.monitoring.drift import clinic_drift
from voxscreen.data_manager.patients import name_search
from voxscreen.data_manager.patients.queries import by_name
from voxscreen.data_manager.performance import queries as performance
from voxscreen.data_manager.schedules.queries import count_overdue, overdue
from voxscreen.data_manager.worklist.queries import worklist_page
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database

PATIENTS, EACH, PAGE = 3000, 5, 10
CLINICIAN = Caller(str(UUID(int=1)), "clinician")
START = datetime(2026, 1, 1, tzinfo=UTC)
WEEKLY = {"every_days": 7, "first_due_on": START.date(), "time_zone": "UTC", "counts_from": START}
OUTCOMES = ("healthy", "borderline", "pathological", "retake")


def name_of(number):
    """Mary and Jones are each a third of the clinic, and three patients are both."""
    if number in (5, 1500, 2999):
        return "Mary Jones"
    return ("Mary Smith", "Peter Jones", "Zoe Brown")[number % 3] if number else "Ann Rare"


def history(chance, patient_id):
    blank = {
        column.name: False if isinstance(column.type, sa.Boolean) else None for column in tables.assessments.c
    }
    for _ in range(EACH):
        status = chance.choices(("decided", "pending", "failed"), (80, 10, 10))[0]
        outcome = chance.choices(OUTCOMES, (60, 15, 24.8, 0.2))[0]
        moment = START + timedelta(days=300 * chance.random())
        state = blank | {"id": str(UUID(int=chance.getrandbits(128))), "patient_id": patient_id}
        state |= {"recorded_at": moment, "created_at": moment, "revision": 1, "channels": ["voice"]}
        state |= {"status": status, "priority": "routine", "reviewed": chance.random() < 0.5}
        if status == "decided" or (status == "pending" and chance.random() < 0.01):
            state |= {"outcome": outcome, "probability": chance.random(), "model_version": "model"}
            state["confirmed"] = "healthy" if chance.random() < 0.002 else None
        yield state | {"rank": rank(state)}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def large(request, tmp_path_factory):
    folder, url, chance = tmp_path_factory.mktemp("large"), None, random.Random(0)
    if request.param == "postgresql":
        url = lone_postgres(request, folder).url.render_as_string(hide_password=False)
    settings = Settings(data_dir=folder, database_url=url)
    database = Database(settings)
    request.addfinalizer(database.close)
    migrate_tables(database)
    named = {str(UUID(int=chance.getrandbits(128))): name_of(number) for number in range(PATIENTS)}
    states = sorted(
        (state for key in named for state in history(chance, key)), key=lambda s: (s["rank"], s["id"])
    )
    details, team = {"birth_date": date(1960, 1, 1), "sex": "male"}, {"user_id": CLINICIAN.id}
    late = {key: START - timedelta(hours=number) for number, key in enumerate(named)}
    rows = {
        tables.users: [
            {"id": CLINICIAN.id, "email": "", "name": "", "role": "clinician", "password_hash": ""}
        ],
        tables.models: [{"version": "model", "facts": {}}],
        tables.patients: [{"id": key, "name": name} | details for key, name in named.items()],
        tables.name_words: [row for key, name in named.items() for row in names.search_rows(key, name)],
        tables.care_teams: [
            {"patient_id": key, "sort_name": name.lower()} | team for key, name in named.items()
        ],
        tables.assessments: states,
        tables.schedules: [{"patient_id": key, "overdue_at": at} | WEEKLY for key, at in late.items()],
        tables.awaited: [{"patient_id": key, "overdue_at": at} | team for key, at in late.items()],
    }
    listed = [name for name in tables.worklist.c.keys() if name in states[0]]  # noqa: SIM118
    with database.write() as connection:
        for table, batch in rows.items():
            # With RETURNING, many rows go in each statement.
            connection.execute(sa.insert(table).returning(table.c[0]), batch)
        copied = sa.select(sa.literal(CLINICIAN.id), *tables.assessments.c["id", *listed])
        connection.execute(
            sa.insert(tables.worklist).from_select(["user_id", "assessment_id", *listed], copied)
        )
        if url:
            connection.exec_driver_sql("ANALYZE")
    with database.read() as connection:
        yield SimpleNamespace(connection=connection, named=named, states=states, settings=settings)


def rows_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0) if "Scan" in plan["Node Type"] else 0
    return own * plan["Actual Loops"] + sum(map(rows_read, plan.get("Plans", ())))


@contextmanager
def reading_at_most(connection, rows, what):
    """SQLite takes at least ten steps to read and test a row."""
    statements, work = [], []

    def note(connection, cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    if connection.dialect.name == "sqlite":
        connection.connection.set_progress_handler(lambda: work.append(5), 50)
    else:
        sa.event.listen(connection, "before_cursor_execute", note)
    try:
        yield
    finally:
        if connection.dialect.name == "sqlite":
            connection.connection.set_progress_handler(None, 0)
        else:
            sa.event.remove(connection, "before_cursor_execute", note)
    for statement, parameters in statements:
        plan = connection.exec_driver_sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters).scalar()
        work.append(rows_read(plan[0]["Plan"]))
    assert sum(work) <= rows, what


def passes(state, filters):
    equal = ("patient_id", "status", "outcome", "reviewed")
    return all(getattr(filters, name) in (None, state[name]) for name in equal) and (
        not filters.worrying or state["rank"] < first_rank("pending")
    )


def two_pages(read):
    first = read(None)
    return [
        item.id
        for page in (first, *([read(first.next_cursor)] if first.next_cursor else ()))
        for item in page.items
    ]


def worklist_ids(large, filters, order="priority"):
    return two_pages(lambda cursor: worklist_page(large.connection, CLINICIAN, filters, order, PAGE, cursor))


def first_passing(states, filters):
    passing = (state["id"] for state in states if passes(state, filters))
    return [key for key, _ in zip(passing, range(2 * PAGE), strict=False)]


def test_every_combination_of_filters(large):
    statuses, patient = (None, "pending", "decided", "failed"), next(iter(large.named))
    for status, outcome in product(statuses, (None, "healthy", "retake")):
        states = [state for state in large.states if passes(state, Filters(status=status, outcome=outcome))]
        for patient_id, reviewed, worrying in product((None, patient), (None, True, False), (False, True)):
            filters = Filters("", patient_id, status, outcome, reviewed, worrying)
            with reading_at_most(large.connection, 400, filters):
                assert worklist_ids(large, filters) == first_passing(states, filters)


def test_a_late_page_of_the_reviewed(large):
    filters = Filters(reviewed=True)
    cursor = None
    for _ in range(4):
        cursor = worklist_page(large.connection, CLINICIAN, filters, "priority", 500, cursor).next_cursor
    with reading_at_most(large.connection, 200, filters):
        assert worklist_page(large.connection, CLINICIAN, filters, "priority", PAGE, cursor).items


@pytest.mark.parametrize(
    "search", ["ma jo", "jones m", "zoe jones", "mary smith jones", "rar", "nobody", "ma", "p j"]
)
@pytest.mark.parametrize("more", [{}, {"status": "decided", "outcome": "healthy", "reviewed": False}])
def test_a_search(large, search, more, monkeypatch):
    # A common word is counted up to a limit, which must be well within this clinic for growth to show.
    monkeypatch.setattr(name_search, "_FEW", 10)
    monkeypatch.setattr(name_search, "_LONG_LIST", 40)
    monkeypatch.setattr(name_search, "_COUNTS_AND_ROWS", ((40, 80), (320, 640)))

    def is_found(name):
        return all(any(word.startswith(start) for word in name.lower().split()) for start in search.split())

    found, filters = {key for key, name in large.named.items() if is_found(name)}, Filters(search, **more)
    expected = first_passing((state for state in large.states if state["patient_id"] in found), filters)
    with reading_at_most(large.connection, 1200, search):
        assert worklist_ids(large, filters) == expected
    by_sort_name = sorted(found, key=lambda key: (large.named[key], key))[: 2 * PAGE]
    with reading_at_most(large.connection, 700, search):
        listed = two_pages(lambda cursor: by_name(large.connection, CLINICIAN, search, "", PAGE, cursor))
    assert listed == by_sort_name


def test_a_clinician_with_few_patients_reads_none_of_the_others(large, monkeypatch):
    monkeypatch.setattr(name_search, "_LONG_LIST", 40)
    with reading_at_most(large.connection, 100, "a third of the clinic is called Zoe"):
        assert not by_name(
            large.connection, Caller(str(UUID(int=2)), "clinician"), "zoe", "", PAGE, None
        ).items


def test_a_models_record(large, monkeypatch):
    monkeypatch.setattr(performance, "MOST_COUNTED", 50)
    monkeypatch.setattr("voxscreen.clinic.monitoring.drift.WINDOW", 25)
    with reading_at_most(large.connection, 1500, "the page"):
        record = performance.performance(large.connection, large.settings, CLINICIAN, None)
    examined = [state for state in large.states if state["confirmed"] and state["outcome"] != "retake"]
    assert (record.assessments, record.confirmed.false_alarms.total) == (50, len(examined))
    assert record.drift.recent.start - record.drift.earlier.end > timedelta(days=90)
    with reading_at_most(large.connection, 500, "the whole clinic's drift"):
        assert clinic_drift(large.connection, "model") == record.drift


def test_the_overdue(large):
    cursor = overdue(large.connection, CLINICIAN, 500, None).next_cursor
    with reading_at_most(large.connection, 400, "a later page and the count"):
        page = overdue(large.connection, CLINICIAN, PAGE, cursor)
        assert count_overdue(large.connection, CLINICIAN).more
    assert [item.patient_id for item in page.items] == list(large.named)[::-1][500 : 500 + PAGE]
