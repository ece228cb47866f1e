"""`voxscreen backup` and `restore`: what they encrypt, and what does not stop them."""

import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import pyotp
import pyrage
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from tests.faults.mishaps import filled, small_disk
from tests.support import sounds
from tests.support.clinic import PASSWORD, Clinic, ok, refused
from tests.support.in_process import InProcess
from voxscreen.backup import passphrase
from voxscreen.cli.main import app
from voxscreen.clinic import tables
from voxscreen.clinic.sealed import seal_stored_secrets
from voxscreen.runtime.context import Context
from voxscreen.runtime.keys import key_file, read_keys, unseal
from voxscreen.runtime.settings import Settings


def voxscreen(*arguments, data_dir):
    return CliRunner().invoke(app(), [*map(str, arguments), "--data-dir", str(data_dir)])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("source")) as deployment:
        clinic = Clinic(deployment)
        user = clinic.new_user()
        for seed in range(3):
            user.pair(user.enrol()).upload(voice=sounds.silence(1 + seed))
        totp = pyotp.TOTP(ok(user.post("/v1/account/second-factor", json={"password": PASSWORD}))["secret"])
        ok(user.post("/v1/account/second-factor/confirm", json={"otp": totp.now()}))
        webhook = ok(clinic.admin.post("/v1/webhooks", json={"url": "https://hook.clinic.example/"}))
        return SimpleNamespace(folder=deployment.data_dir, user=user, totp=totp, webhook=webhook)


@pytest.fixture
def folder(source, tmp_path):
    return shutil.copytree(source.folder, tmp_path / "data")


def column(folder, wanted):
    with closing(Context(Settings(data_dir=folder)).database) as database, database.read() as connection:
        return connection.scalars(sa.select(wanted).where(wanted.is_not(None))).all()


def holds_a_secret(source, data):
    return any(secret.encode() in data for secret in (source.totp.secret, source.webhook["secret"]))


def stored(folder):
    return b"".join(file.read_bytes() for file in folder.glob("voxscreen.sqlite*"))


def test_with_no_passphrase_or_key_it_refuses_and_gives_the_commands(folder, tmp_path):
    done = voxscreen("backup", tmp_path / "backup", data_dir=folder)
    for way in ("VOXSCREEN_BACKUP_PASSPHRASE=", "--recipient", "--plain", "run --rm -T operator"):
        assert way in str(done.exception)
    assert list(tmp_path.iterdir()) == [folder] and "back_up" not in column(folder, tables.audit.c.action)


@pytest.mark.parametrize("by_key", [False, True])
def test_sealed_secrets_work_after_a_restore_under_other_keys(source, folder, tmp_path, monkeypatch, by_key):
    key, file, fresh = pyrage.x25519.Identity.generate(), tmp_path / "backup", tmp_path / "fresh"
    (tmp_path / "key").write_text(str(key))
    monkeypatch.setenv("VOXSCREEN_BACKUP_PASSPHRASE", PASSWORD)
    monkeypatch.setattr(passphrase, "_WORK", 10)
    lock, unlock = (
        (["--recipient", key.to_public()], ["--identity", tmp_path / "key"]) if by_key else ([], [])
    )
    assert voxscreen("backup", file, *lock, data_dir=folder).exit_code == 0
    assert column(folder, tables.audit.c.action).count("finish_backup") == 1
    assert voxscreen("restore", file, *unlock, data_dir=fresh / "data").exit_code == 0
    assert source.user.email.encode() not in file.read_bytes()
    assert not holds_a_secret(source, stored(folder) + stored(fresh / "data"))

    (sealed,) = column(fresh / "data", tables.webhooks.c.secret)
    with InProcess(fresh) as deployment:
        settings, clinic = deployment.context.settings, Clinic(deployment)
        assert read_keys(settings, "sealing_keys") != read_keys(Settings(data_dir=folder), "sealing_keys")
        assert unseal(settings, sealed) == source.webhook["secret"]
        refused(clinic.ask_token(source.user.email), 400, "otp_required")
        ok(clinic.ask_token(source.user.email, otp=source.totp.at(time.time() + 30)))


def test_bare_secrets_are_sealed_and_rotation_seals_them_again(source, folder):
    context = Context(settings := Settings(data_dir=folder))
    with context.database.write() as connection:
        connection.execute(sa.update(tables.webhooks), {"secret": source.webhook["secret"]})
    for _ in range(2):
        assert voxscreen("secrets", "rotate", "--revoke", data_dir=folder).exit_code == 0
    seal_stored_secrets(context)
    # Read while it is open: closing would empty the log anyway.
    assert not holds_a_secret(source, stored(folder))
    context.database.close()
    key_file(settings, "sealing_keys").write_text(read_keys(settings, "sealing_keys")[0])
    sealed = *column(folder, tables.users.c.totp_secret), *column(folder, tables.webhooks.c.secret)
    assert [unseal(settings, each) for each in sealed] == [source.totp.secret, source.webhook["secret"]]


def test_what_cannot_be_read_is_named_and_the_rest_is_backed_up(source, folder, tmp_path):
    gone, unreadable, whole = column(folder, tables.recordings.c.object_key)
    for key in (gone, unreadable):
        (folder / "objects" / key).unlink()
    (folder / "objects" / unreadable).mkdir()
    (folder / "keys/sealing_keys").unlink()
    done = voxscreen("backup", tmp_path / "backup", "--plain", data_dir=folder)
    told = str(done.exception)
    assert done.exit_code == 1 and whole not in told
    assert all(name in told for name in (gone, unreadable, source.user.id, source.webhook["id"]))

    done = voxscreen("restore", tmp_path / "backup", data_dir=tmp_path / "fresh")
    assert gone in str(done.exception) and (tmp_path / "fresh/objects" / whole).is_file()
    # The second factor is still asked for, and putting the key back mends it.
    assert column(tmp_path / "fresh", tables.users.c.totp_secret) == column(
        folder, tables.users.c.totp_secret
    )


def test_a_full_disk_is_backed_up_to_another(source, tmp_path):
    with small_disk(tmp_path / "disk", size_mb=8) as disk:
        folder = shutil.copytree(source.folder, disk / "data")
        # As when it is serving, and has spent its reserve.
        with closing(Context(Settings(data_dir=folder)).database) as serving:
            serving.flush_log()
            serving.check()
            with filled(disk):
                done = voxscreen("backup", tmp_path / "backup", "--plain", data_dir=folder)
    assert done.exit_code == 0 and "takes no writes" in done.stderr, done.exception
    assert voxscreen("restore", tmp_path / "backup", data_dir=tmp_path / "fresh").exit_code == 0
    assert len(column(tmp_path / "fresh", tables.patients.c.id)) == 3
