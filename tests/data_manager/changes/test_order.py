"""The list misses nothing, whatever the order of commits and whatever the clocks say."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.compose_postgres import lone_postgres
from voxscreen.clinic.errors import Gone
from voxscreen.clinic.integration.changes import note_patient
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.clinic.tables import changes, patients
from voxscreen.data_manager.changes import numbering
from voxscreen.data_manager.changes.queries import changes_after, starting_place
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database


def migrated(request, folder, url=None):
    database = Database(Settings(data_dir=folder, database_url=url))
    request.addfinalizer(database.close)
    migrate_tables(database)
    return database


@pytest.fixture(scope="module")
def sqlite(request, tmp_path_factory):
    return migrated(request, tmp_path_factory.mktemp("changes"))


@pytest.fixture(scope="module")
def postgresql(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    return migrated(request, folder, lone_postgres(request, folder).url.render_as_string(hide_password=False))


def enrol(connection):
    patient = {"id": new_id(), "name": "A", "birth_date": date(1970, 1, 1), "sex": "other"}
    connection.execute(sa.insert(patients), patient)
    note_patient(connection, patient["id"], "enrolment")
    return patient["id"]


def committed(database):
    with database.write() as connection:
        return enrol(connection)


def emptied(database):
    with database.write() as connection:
        connection.execute(sa.delete(changes))
    return database


def read(database, cursor=None, since=None, limit=500):
    numbering.number_batch(database)
    with database.read() as connection:
        page = changes_after(connection, starting_place(connection, cursor, since), limit)
    return [change.patient_id for change in page.items], page.cursor


@pytest.mark.slow
def test_a_change_that_commits_after_a_later_one_is_not_passed(postgresql):
    with emptied(postgresql).write() as slow:
        first = enrol(slow)
        second = committed(postgresql)
        seen, cursor = read(postgresql)
        polled_at = now()
    assert seen == [second]
    assert read(postgresql, cursor)[0] == read(postgresql, since=polled_at)[0] == [first]


@pytest.mark.slow
def test_readers_who_race_each_other_and_the_writers_each_get_every_change_once(postgresql):
    emptied(postgresql)
    with ThreadPoolExecutor(6) as threads:

        def follow():
            seen, cursor = [], None
            while True:
                finished = all(write.done() for write in writes)
                found, cursor = read(postgresql, cursor, limit=7)
                seen += found
                if finished and not found:
                    return seen

        writes = [threads.submit(lambda: [committed(postgresql) for _ in range(30)]) for _ in range(3)]
        first, *others = (reader.result() for reader in [threads.submit(follow) for _ in range(3)])
    assert sorted(first) == sorted(patient for write in writes for patient in write.result())
    assert others == [first, first]


@settings(max_examples=25)
@given(set_back_h=st.lists(st.sampled_from([0, 0, 30, 10_000]), min_size=2, max_size=6))
def test_a_clock_that_goes_back_hides_nothing(sqlite, set_back_h):
    start, made, cursor = now() - timedelta(days=1), [], None
    emptied(sqlite)
    with pytest.MonkeyPatch.context() as patch:
        for hour, back_h in enumerate([0, *set_back_h]):
            patch.setattr(numbering, "now", lambda h=hour - back_h: start + timedelta(hours=h))
            made.append(committed(sqlite))
            found, cursor = read(sqlite, cursor)
            assert found == made[-1:]
    for hour, back_h in enumerate([0, *set_back_h]):
        found, _ = read(sqlite, since=start + timedelta(hours=hour + 0.5))
        assert set(found) >= set(made[hour + 1 :])
        assert back_h or found == made[hour + 1 :]


def test_a_cursor_outlives_an_erasure_and_not_the_loss_of_its_entry(sqlite):
    kept = committed(emptied(sqlite))
    _, before_the_backup = read(sqlite)
    erased = committed(sqlite)
    _, cursor = read(sqlite)
    with sqlite.write() as connection:
        connection.execute(sa.delete(patients).filter_by(id=erased))
    later = committed(sqlite)
    assert (read(sqlite, cursor)[0], read(sqlite)[0]) == ([later], [kept, later])

    with sqlite.write() as connection:
        connection.execute(sa.delete(changes).where(changes.c.number > 1))
    after_the_restore = [committed(sqlite) for _ in range(3)]
    assert read(sqlite, before_the_backup)[0] == after_the_restore
    with pytest.raises(Gone, match="restored"):
        read(sqlite, cursor)


def test_a_page_takes_as_many_steps_in_a_long_list_as_in_a_short_one(sqlite):
    def steps_with(count):
        patient, start, steps = committed(emptied(sqlite)), now() - timedelta(days=1), []
        rows = (
            {"number": number, "numbered_at": start + timedelta(seconds=number)} for number in range(1, count)
        )
        with sqlite.write() as connection:
            connection.execute(
                sa.insert(changes).values(kind="patient.correction", patient_id=patient), [*rows]
            )

        def watch(connection, *_):
            connection.set_progress_handler(lambda: steps.append(1), 1)

        sa.event.listen(sa.pool.Pool, "checkout", watch)
        try:
            _, cursor = read(sqlite, since=start + timedelta(seconds=count / 2), limit=20)
            assert len(read(sqlite, cursor, limit=20)[0]) == 20
        finally:
            sa.event.remove(sa.pool.Pool, "checkout", watch)
            sqlite.close()
        return len(steps)

    short = steps_with(100)
    assert steps_with(5000) < 1.2 * short
