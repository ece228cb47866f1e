"""Finding things in the audit trail, exporting it, and what it keeps of refusals."""

import csv
import io
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.accounts import actions_of, lenient, own_user  # noqa: F401
from tests.support.clinic import ok, refused
from tests.support.compose_postgres import lone_postgres
from voxscreen.clinic import tables
from voxscreen.clinic.audit import record_read
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.data_manager.audit import readers
from voxscreen.data_manager.audit.queries import entries, patient_named
from voxscreen.data_manager.audit.schemas import Filters, Whose
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database

START = datetime(2026, 1, 1, tzinfo=UTC)
ACTORS, PATIENTS = [new_id() for _ in range(3)], [new_id() for _ in range(3)]
ACTIONS = ["see_in_list"] * 6 + ["read_patient", "review", "one_from_a_later_release"]


@pytest.fixture
def clinic(lenient):  # noqa: F811
    return lenient


def some_entries(count, seed=0):
    """Many share a moment, and the clock goes back and forth."""
    pick = random.Random(seed)
    return [
        {
            "actor_id": pick.choice(ACTORS),
            "actor_kind": "clinician",
            "action": pick.choice(ACTIONS),
            "patient_id": pick.choice(PATIENTS),
            "request_id": "",
            "created_at": START + timedelta(minutes=pick.randrange(count // 5 + 1) * 30_000 // count),
        }
        for _ in range(count)
    ]


def new_database(request, folder, kind):
    url = (
        lone_postgres(request, folder).url.render_as_string(hide_password=False) if kind != "sqlite" else None
    )
    database = Database(Settings(data_dir=folder, database_url=url))
    request.addfinalizer(database.close)
    migrate_tables(database)
    return database


def add(database, rows):
    with database.write() as connection:
        connection.execute(sa.insert(tables.audit), rows)


def every_filter():
    spans = [(None, None), (START + timedelta(hours=20), START + timedelta(hours=60))]
    for patient, actor, (action, lists), (since, until) in product(
        (None, PATIENTS[0]), (None, ACTORS[0]), [(None, True), (None, False), ("review", True)], spans
    ):
        yield patient, Filters(since, until, action, lists, actor)


def passes(row, patient, filters):
    return (
        patient in (None, row.patient_id)
        and filters.actor_id in (None, row.actor_id)
        and filters.action in (None, row.action)
        and (filters.lists or row.action != "see_in_list")
        and (not filters.since or filters.since <= row.created_at < filters.until)
    )


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_the_pages_of_every_filter_hold_each_entry_once_and_in_order(request, tmp_path, kind):
    database = new_database(request, tmp_path, kind)
    add(database, some_entries(700))
    with database.read() as connection:
        rows = sorted(connection.execute(sa.select(tables.audit)), key=lambda row: (row.created_at, row.id))
        for patient, filters in every_filter():
            pages = [entries(connection, 45, None, filters, patient_id=patient)]
            while pages[-1].next_cursor:
                pages.append(entries(connection, 45, pages[-1].next_cursor, filters, patient_id=patient))
            wanted = [row.id for row in reversed(rows) if passes(row, patient, filters)]
            assert wanted and [entry.id for page in pages for entry in page.items] == wanted
            assert pages[0].actions == sorted(set(ACTIONS))
        assert patient_named(connection, Whose(reference=PATIENTS[1][:8].upper())) == PATIENTS[1]


def test_no_filter_costs_more_in_a_long_trail(request, tmp_path):
    def steps():
        """Of SQLite's virtual machine, for each filter's first page."""
        counts = []
        with database.read() as connection:
            ticks, sqlite = [], connection.connection.driver_connection
            sqlite.set_progress_handler(lambda: ticks.append(1), 100)
            for patient, filters in every_filter():
                entries(connection, 10, None, filters, patient_id=patient)
                counts.append(len(ticks))
                ticks.clear()
        return counts

    database = new_database(request, tmp_path, "sqlite")
    add(database, some_entries(2000))
    short = steps()
    # What each filter must step over: other patients', and all more recent and of the commonest action.
    later = {"patient_id": PATIENTS[1], "action": "see_in_list", "created_at": START + timedelta(days=9)}
    add(database, [row | later for row in some_entries(10_000)])
    add(database, [row | {"patient_id": PATIENTS[1]} for row in some_entries(10_000)])
    assert [
        (before, long) for before, long in zip(short, steps(), strict=True) if long > 1.5 * before + 2
    ] == []


def test_an_admin_finds_a_trail_by_its_reference_and_a_wrong_one_is_refused(clinic):
    clinician = own_user(clinic)
    patient = clinician.enrol()
    ok(clinician.delete(f"/v1/patients/{patient}"))
    found = clinic.admin.items("/v1/audit", reference=f" {patient[:8]} ")
    assert [entry["action"] for entry in found] == ["erase_patient", "enrol_patient"]
    refused(clinic.admin.get("/v1/audit", params={"reference": new_id()[:8]}), 422, "unknown_reference")
    refused(clinic.admin.get("/v1/audit", params={"reference": patient[:7]}), 422, "invalid")
    add(clinic.deployment.context.database, [some_entries(1)[0] | {"patient_id": patient[:9] + new_id()[9:]}])
    refused(clinic.admin.get("/v1/audit.csv", params={"reference": patient[:8]}), 422, "ambiguous_reference")
    assert clinic.admin.items("/v1/audit", reference=patient) == found
    for edge in ("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"):
        assert clinic.admin.items("/v1/audit", since=edge, until=edge) == []


def test_two_users_with_one_name_are_told_apart_and_the_export_is_safe_and_recorded(clinic, monkeypatch):
    monkeypatch.setattr(readers, "_ENTRIES_A_PIECE", 2)
    first, second = (own_user(clinic, name="=Dr Same") for _ in range(2))
    patient = first.enrol("Unmistakable Name")
    device = first.offer_pairing(patient)["id"]
    ok(first.put(f"/v1/patients/{patient}/care-team/{second.id}"))
    second.items("/v1/patients")
    ok(second.get(f"/v1/patients/{patient}"))

    def exported(reader, path, **filters):
        reply = reader.get(path, params=filters)
        assert reply.status_code == 200 and "Unmistakable" not in reply.text
        return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))[::-1]

    rows = exported(first, f"/v1/patients/{patient}/audit.csv", lists=False)
    assert [(row["action"], row["actor_email"], row["subject_email"]) for row in rows] == [
        ("enrol_patient", first.email, ""),
        ("add_device", first.email, ""),
        ("add_to_care_team", first.email, second.email),
        ("read_patient", second.email, ""),
    ]
    assert {row["actor_name"] for row in rows} == {"'=Dr Same"} and rows[1]["subject_id"] == device
    rows = exported(clinic.admin, "/v1/audit.csv", patient_id=patient)
    assert [row["action"] for row in rows[3:]] == ["see_in_list", "read_patient", "export_audit"]
    assert rows[1]["subject_id"] == ""
    assert first.items(f"/v1/patients/{patient}/audit", limit=1)[0]["actor_id"] == clinic.admin.id


def test_refusals_reach_the_patients_trail_and_made_up_ids_reach_none(clinic):
    clinician, stranger, admin = own_user(clinic), own_user(clinic), own_user(clinic, "admin")
    patient = clinician.enrol()
    assessment = clinician.settled(clinician.pair(patient).upload(voice=sounds.silence()))
    recording = assessment["recordings"][0]["id"]
    for path in (
        f"patients/{patient}",
        f"patients/{patient}/devices",
        f"assessments/{assessment['id']}/fhir",
    ):
        assert refused(stranger.get(f"/v1/{path}"), 404) == refused(
            stranger.get(f"/v1/{path}".replace(patient, new_id()).replace(assessment["id"], new_id())), 404
        )
    refused(stranger.get(f"/v1/recordings/{recording.upper()}/original"), 404)
    refused(stranger.delete(f"/v1/patients/{patient}"), 404)
    refused(admin.get(f"/v1/patients/{patient}/export.zip"), 403)
    refused(admin.get("/v1/patients/%00"), 403)
    refused(clinician.delete(f"/v1/patients/{patient}/care-team/{stranger.id}"), 404)

    trail = clinician.items(f"/v1/patients/{patient}/audit")[::-1]
    assert [(e["action"], e["actor_id"], e["subject_id"]) for e in trail if "refused" in e["action"]] == [
        ("refused_read", stranger.id, None),
        ("refused_item_read", stranger.id, assessment["id"]),
        ("refused_item_read", stranger.id, recording),
        ("refused_change", stranger.id, None),
        ("refused_read", admin.id, None),
    ]
    # An admin who has an assessment's id from a webhook must not learn whose it is by being refused it.
    shown = clinic.admin.items("/v1/audit", actor_id=stranger.id, action="refused_item_read")
    assert [(entry["patient_id"], entry["subject_id"]) for entry in shown] == [(None, None)] * 2
    assert "refused_item" not in clinic.admin.get("/v1/audit", params={"patient_id": patient}).text
    assert actions_of(clinic, stranger.id).count("refused_read") == 1
    assert actions_of(clinic, admin.id).count("refused_read") == 2


def test_the_same_read_at_the_same_instant_is_one_entry(clinic):
    database, reader, patient = clinic.deployment.context.database, Caller(new_id(), "clinician"), new_id()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: record_read(database, reader, "read_patient", [patient]), range(8)))
    assert actions_of(clinic, reader.id) == ["read_patient"]


def test_a_merged_patients_trail_holds_what_was_done_under_either_id(clinic):
    clinician = own_user(clinic)
    kept, duplicate = clinician.enrol(), clinician.enrol()
    ok(clinician.post(f"/v1/patients/{kept}/merge", json={"duplicate_id": duplicate}))
    found = clinician.items(f"/v1/patients/{kept}/audit", action="enrol_patient")
    assert [entry["patient_id"] for entry in found] == [duplicate, kept]
    assert clinic.admin.items("/v1/audit", reference=duplicate[:8], action="enrol_patient") == found
