"""Backups made while serving, and restored into empty deployments of either shape."""

import gzip
import io
import subprocess
import tarfile
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import PASSWORD, Caller, Clinic, ok
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually, free_port
from voxscreen.backup.archive import ArchiveWriter, BackupError, read_archive
from voxscreen.backup.contents import TABLES, load_rows
from voxscreen.backup.encryption import unwrapped
from voxscreen.backup.restoring import restore_backup
from voxscreen.backup.upgrading import upgraded_rows
from voxscreen.backup.writing import write_backup
from voxscreen.clinic import tables
from voxscreen.clinic.migrations import migrate, revisions
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings

NAME = "Zoë O'Brien-Nguyễn"


def contents(engine):
    """Every row, but for what a deployment adds itself: audit entries, and when it first met its model."""
    queries = {name: sa.select(table).order_by(*table.primary_key) for name, table in TABLES.items()}
    queries["audit"] = queries["audit"].filter(tables.audit.c.action.in_(("upload", "review")))
    queries["models"] = sa.select(*tables.models.c["version", "facts"])
    # How far the attempts have got changes while the test looks.
    owed = tables.deliveries.c["id", "kind", "event_id", "user_id", "priority", "last_error"]
    queries["deliveries"] = queries["deliveries"].with_only_columns(*owed)
    with engine.connect() as connection:
        return {name: connection.execute(query).all() for name, query in queries.items()}


def log_in(deployment, user):
    clinic = Clinic.__new__(Clinic)
    clinic.url, clinic.nobody = deployment.url, Caller(deployment.url)
    return clinic.log_in(user.email)


def piped(deployment, *arguments, input=None):
    """`docker compose run --rm -T operator voxscreen ...`"""
    command, env = deployment.container("operator", ["voxscreen", *arguments])
    return subprocess.run(command, env=env, input=input, capture_output=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A small clinic's backup. Its mail server is down, so each assessment's mail is still owed."""
    folder = tmp_path_factory.mktemp("source")
    mail = {
        "smtp_host": "127.0.0.1",
        "smtp_port": free_port(),
        "smtp_security": "none",
        "mail_from": "voxscreen@clinic.example",
    }
    with Embedded(folder, **mail) as deployment:
        clinician = Clinic(deployment).new_user()
        phone = clinician.pair(clinician.enrol(NAME))
        first = clinician.settled(phone.upload(voice=sounds.voice(hoarse=True), egg=sounds.egg(hoarse=True)))
        ok(clinician.review(first, "pathological", message="Rest your voice."))
        second = clinician.settled(
            clinician.pair(other := clinician.enrol(), "egg").upload(egg=sounds.stereo())
        )
        eventually(lambda: len(clinician.items("/v1/notifications")) == 2 and phone.items("/v1/me/messages"))
        with deployment.engine().connect() as connection:
            eventually(lambda: all(connection.scalars(sa.select(tables.deliveries.c.last_error))))
        file = folder / "clinic.tar"
        made = deployment.run("backup", file, "--plain")
        assert made.returncode == 0 and "3 audio files" in made.stderr, made.stderr
        rows = contents(deployment.engine())
        people = {"clinician": clinician, "phone": phone, "other": other}
        yield SimpleNamespace(
            deployment=deployment, file=file, rows=rows, first=first, second=second, **people
        )


@pytest.fixture
def empty(tmp_path):
    """Makes embedded deployments that are not serving."""
    opened = []

    def make():
        opened.append(context := Context(Settings(data_dir=tmp_path / str(len(opened)))))
        migrate(context)
        return context

    yield make
    for context in opened:
        context.database.close()


def stored(context):
    root = context.settings.data_dir / "objects"
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def restored(context, data):
    with unwrapped(io.BytesIO(data), context.settings) as archive:
        restore_backup(context, archive)
    return context


def backed_up(context):
    summary = write_backup(context, file := io.BytesIO())
    return file.getvalue(), summary


@pytest.mark.slow
def test_a_clinic_moves_to_compose_and_back_with_its_work_in_flight(source, tmp_path):
    with Composed(tmp_path / "compose", backup_passphrase=PASSWORD) as compose:
        data = source.file.read_bytes()
        cut = piped(compose, "restore", "-", input=data[:-4096])
        assert cut.returncode == 1 and b"Nothing was restored" in cut.stderr
        assert compose.object_keys() == set() and contents(compose.engine())["users"] == []

        done = piped(compose, "restore", "-", input=data)
        assert done.returncode == 0, done.stderr
        mailbox = f"{compose.mailpit_url}/api/v1/messages"
        eventually(lambda: ok(httpx.get(mailbox, trust_env=False))["total"] == 2)
        eventually(lambda: contents(compose.engine()) == source.rows | {"deliveries": []})
        assert b"not empty" in piped(compose, "restore", "-", input=data).stderr

        clinician = log_in(compose, source.clinician)
        assert clinician.settled(source.first["id"])["report"] == source.first["report"]
        assert compose.processes["notifier"].stop() == 0
        unannounced = clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))
        ok(clinician.review(clinician.settled(source.first["id"]), "healthy", message="All is well."))
        assert compose.processes["signal-worker"].stop() == 0
        pending = clinician.pair(clinician.enrol()).upload(voice=sounds.voice(seed=1))
        made = piped(compose, "backup", "-")
        assert made.returncode == 0, made.stderr

    assert made.stdout.startswith(b"age-encryption.org/v1") and b"All is well" not in made.stdout
    (file := tmp_path / "compose.age").write_bytes(made.stdout)
    with Embedded(tmp_path / "embedded", backup_passphrase=PASSWORD) as embedded:
        done = embedded.run("restore", file)
        assert done.returncode == 0, done.stderr
        clinician = log_in(embedded, source.clinician)
        (recording,) = (decided := clinician.settled(pending))["recordings"]
        assert (decided["status"], decided["revision"]) == ("decided", 1)
        assert clinician.get(f"/v1/recordings/{recording['id']}/original").content == sounds.voice(seed=1)
        eventually(lambda: len(clinician.items("/v1/notifications")) == 4)
        assert {told["assessment_id"] for told in clinician.items("/v1/notifications")} == {
            source.first["id"],
            source.second["id"],
            unannounced["id"],
            pending,
        }
        grant = {"client_id": source.phone.id, "client_secret": source.phone.secret}
        token = ok(
            Caller(embedded.url).post("/v1/auth/token", data={"grant_type": "client_credentials"} | grant)
        )
        phone = Caller(embedded.url, token["access_token"])
        eventually(lambda: "All is well." in [told["message"] for told in phone.items("/v1/me/messages")])


def test_the_file_is_a_private_tar_and_is_never_overwritten(source):
    assert source.file.stat().st_mode & 0o777 == 0o600
    with tarfile.open(source.file) as archive:
        assert archive.getnames()[0] == "voxscreen-backup.json"
    before, again = source.file.read_bytes(), source.deployment.run("backup", source.file, "--plain")
    assert again.returncode == 1 and "never overwrites" in again.stderr
    assert source.file.read_bytes() == before


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_row_and_object_comes_back(source, empty, pack):
    context = restored(empty(), pack(source.file.read_bytes()))
    assert contents(context.database.engine) == source.rows
    assert set(stored(context).values()) == {
        sounds.voice(hoarse=True),
        sounds.egg(hoarse=True),
        sounds.stereo(),
    }


def test_rows_pass_through_the_migrations_unchanged(source, tmp_path):
    """Those of the release are in tests/system/test_upgrade.py. Here every kind of column must survive."""
    members = [
        member for member in read_archive(io.BytesIO(source.file.read_bytes())) if "rows/" in member[0]
    ]
    with upgraded_rows(members, revisions()[0], tmp_path) as batches:
        assert not list(tmp_path.iterdir())
        assert list(batches) == list(load_rows(TABLES, members))


def test_a_damaged_file_leaves_nothing_behind(source, empty):
    data, context = source.file.read_bytes(), empty()
    with tarfile.open(source.file) as archive:
        members = archive.getmembers()
    damaged = [b"", sounds.voice(), gzip.compress(data)[:20_000]]
    for member, following in pairwise(members):
        at = member.offset_data + member.size // 2
        damaged.append(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        damaged += [data[:at], data[: following.offset], data[: member.offset] + data[following.offset :]]
    for attempt in damaged:
        with pytest.raises(BackupError, match="Nothing was restored"):
            restored(context, attempt)
        assert stored(context) == {} and not any(contents(context.database.engine).values())
    assert contents(restored(context, data).database.engine) == source.rows


def test_a_failed_restore_leaves_a_store_that_outlived_its_database(source, empty):
    data, context = source.file.read_bytes(), empty()
    survivors = stored(restored(empty(), data))
    for key, audio in survivors.items():
        context.store.put(key, audio)
    with pytest.raises(BackupError):
        restored(context, data[:-4096])
    assert stored(context) == survivors


def test_a_deployment_in_use_is_left_alone(source, empty):
    context = restored(empty(), source.file.read_bytes())
    with pytest.raises(BackupError, match="not empty"):
        restored(context, source.file.read_bytes())
    assert contents(context.database.engine) == source.rows and len(stored(context)) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda name, data: (name, data.replace(b'"schema": "', b'"schema": "0')), "with that release"),
        (lambda name, data: (name.replace("objects/recordings", "objects/.."), data), "not a recording's"),
    ],
)
def test_a_sound_file_with_foreign_contents_is_refused(source, empty, change, cause):
    archive = ArchiveWriter(file := io.BytesIO())
    for member in read_archive(io.BytesIO(source.file.read_bytes())):
        archive.add(*change(*member))
    archive.finish()
    with pytest.raises(BackupError, match=cause):
        restored(empty(), file.getvalue())


def test_an_erasure_during_the_backup_is_no_loss(source, empty, monkeypatch):
    context = restored(empty(), source.file.read_bytes())
    (key,) = {row.object_key for row in source.rows["recordings"] if row.patient_id == source.other}
    get = context.store.get

    def erase_then_get(wanted):
        if wanted == key:
            with context.database.write() as connection:
                connection.execute(sa.delete(tables.patients).filter_by(id=source.other))
            context.store.delete(key)
        return get(wanted)

    monkeypatch.setattr(context.store, "get", erase_then_get)
    data, summary = backed_up(context)
    assert (summary.objects, summary.lost) == (2, set())
    assert [row.name for row in contents(restored(empty(), data).database.engine)["patients"]] == [NAME]


def test_a_write_during_the_backup_does_not_split_the_snapshot(source, empty):
    context = restored(empty(), source.file.read_bytes())

    class Interrupted(io.BytesIO):
        def writelines(self, parts):
            if b"rows/patients/" in parts[0]:
                with context.database.write() as connection:
                    connection.execute(sa.delete(tables.patients))
            super().writelines(parts)

    write_backup(context, file := Interrupted())
    assert contents(context.database.engine)["assessments"] == []
    assert contents(restored(empty(), file.getvalue()).database.engine) == source.rows


def test_lost_audio_is_named_and_the_rest_is_still_backed_up(source, empty):
    context = restored(empty(), source.file.read_bytes())
    gone, altered, _ = stored(context)
    context.store.delete(gone)
    context.store.put(altered, b"rot")
    data, summary = backed_up(context)
    assert summary.lost == {gone, altered}
    assert restore_backup(target := empty(), io.BytesIO(data)).lost == {gone, altered}
    assert contents(target.database.engine) == source.rows
