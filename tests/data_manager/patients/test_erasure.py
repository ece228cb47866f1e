"""Erasure while something else is going on."""

import random
import sqlite3
import string
import subprocess
import time
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.failed_jobs import list_failed
from voxscreen.errors import Unavailable
from voxscreen.runtime.storage.objects import DamagedObject

pytestmark = IN_PROCESS


def audio(clinic):
    return {path for path in (clinic.deployment.data_dir / "objects").rglob("*") if path.is_file()}


@pytest.mark.parametrize("written_first", [True, False])
def test_an_upload_in_flight_leaves_nothing(clinic, clinician, patient, phone, monkeypatch, written_first):
    store, before = clinic.deployment.context.store, audio(clinic)

    def put(key, data, write=store.put):
        if written_first:
            write(key, data)
        ok(clinician.delete(f"/v1/patients/{patient}"), 204)
        assert audio(clinic) == before
        if not written_first:
            write(key, data)

    monkeypatch.setattr(store, "put", put)
    refused(phone.send_recording(voice=sounds.voice()), 404)
    assert audio(clinic) == before


def test_no_copy_of_a_name_stays_where_an_index_moved_it(clinic, clinician):
    chance = random.Random(1)
    names = ["".join(chance.choices(string.ascii_lowercase, k=12)) for _ in range(240)]
    patients = [clinician.enrol(f"{name} Surname") for name in names]
    for patient in patients[::3]:
        ok(clinician.delete(f"/v1/patients/{patient}"), 204)
    files = clinic.deployment.data_dir.glob("voxscreen.sqlite*")
    search = ["grep", "-aoh", *(f"-e{name}" for name in [names[1], *names[::3]]), *files]
    assert set(subprocess.check_output(search, text=True).split()) == {names[1]}


def test_an_open_reader_holds_up_nobody_and_the_name_goes_when_it_does(clinic, clinician):
    patient, folder = clinician.enrol("Quorvexa Surname"), clinic.deployment.data_dir

    def on_disk():
        # By another process: closing a descriptor here would release this one's locks on the file.
        return subprocess.run(["grep", "-qi", "quorvexa", *folder.glob("voxscreen.sqlite*")]).returncode == 0

    with closing(sqlite3.connect(folder / "voxscreen.sqlite")) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM patients").fetchall()
        started = time.monotonic()
        ok(clinician.delete(f"/v1/patients/{patient}"), 204)
        assert time.monotonic() - started < 5 and on_disk()
    clinic.deployment.context.database.tend()
    assert not on_disk()


@pytest.mark.parametrize(
    "outage", [Unavailable("down"), sa.exc.OperationalError("", (), OSError("disk is full"))]
)
def test_an_outage_after_the_erasure_does_not_deny_it(clinic, clinician, patient, phone, monkeypatch, outage):
    def fail(*_):
        raise outage

    context, before = clinic.deployment.context, audio(clinic)
    phone.upload(voice=sounds.voice())
    with monkeypatch.context() as patch:
        patch.setattr(context.store, "delete", fail)
        patch.setattr(context.database, "flush_log", fail)
        ok(clinician.delete(f"/v1/patients/{patient}"), 204)
    clinic.deployment.do_chores()
    assert audio(clinic) <= before


def test_audio_that_will_not_go_is_shown_and_holds_up_no_other(
    clinic, clinician, patient, phone, monkeypatch
):
    context, before = clinic.deployment.context, audio(clinic)
    phone.upload(voice=sounds.voice(), egg=sounds.egg())
    stuck = min(audio(clinic) - before)

    def delete(key, remove=context.store.delete):
        if key.endswith(stuck.name):
            raise DamagedObject(key, "AccessDenied")
        remove(key)

    def shown():
        return [failure.cause for failure in list_failed(context) if failure.job == "delete_audio"]

    with monkeypatch.context() as patch:
        patch.setattr(context.store, "delete", delete)
        ok(clinician.delete(f"/v1/patients/{patient}"), 204)
        clinic.deployment.do_chores()
    assert audio(clinic) - before == {stuck} and "AccessDenied" in shown()[0]
    clinic.deployment.do_chores()
    assert audio(clinic) <= before and shown() == []
