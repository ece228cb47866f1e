"""The age format, held against the standard tool and against pyrage."""

import errno
import gzip
import io
import os
import pty
import random
import subprocess
import tracemalloc

import pyrage
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.compose_file import program
from voxscreen.backup import passphrase
from voxscreen.backup.archive import BackupError
from voxscreen.backup.encryption import encrypted, encrypter, unwrapped
from voxscreen.runtime.settings import Settings

PHRASE = "a pässphrase of several words"
KEY = pyrage.x25519.Identity.generate()
BY_PHRASE = Settings(backup_passphrase=PHRASE)
BY_KEY = Settings(backup_recipients=[str(KEY.to_public())], backup_identity=f"# a comment\n{KEY}\n")
CHUNK = 64 * 1024
BOTH = pytest.mark.parametrize("secret", [BY_PHRASE, BY_KEY], ids=["passphrase", "key"])


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(passphrase, "_WORK", 10)


def content(size):
    return b"." + random.Random(size).randbytes(size - 1)


def locked(data, secret, file=None):
    file = file or io.BytesIO()
    with encrypted(file, encrypter(secret)) as plain:
        plain.write(data)
    return file.getvalue()


def opened(data, secret, size=None):
    """Like the archive's reader, it knows how much to expect."""
    with unwrapped(io.BytesIO(data), secret) as plain:
        if len(found := plain.read(size)) < (size or 0):
            raise BackupError("too short")
        return found


def age(*arguments, typed=b""):
    """The tool takes a passphrase only from a terminal."""
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    try:
        command = [program("age"), *arguments]
        done = subprocess.run(command, stdin=theirs, capture_output=True, start_new_session=True, timeout=120)
    finally:
        os.close(ours)
        os.close(theirs)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_standard_tool_and_we_open_each_others_files(tmp_path):
    data, plain, ours, key = content(2 * CHUNK), tmp_path / "plain", tmp_path / "ours", tmp_path / "key"
    plain.write_bytes(data)
    key.write_text(str(KEY))
    ours.write_bytes(locked(data, BY_PHRASE))
    assert ours.read_bytes().split(b"\n")[1].endswith(b" 18")
    assert age("--decrypt", ours, typed=f"{PHRASE}\n".encode()) == data
    assert opened(age("--passphrase", plain, typed=f"{PHRASE}\n".encode() * 2), BY_PHRASE) == data
    ours.write_bytes(locked(data, BY_KEY))
    assert age("--decrypt", "--identity", key, ours) == data
    assert opened(age("--recipient", str(KEY.to_public()), plain), BY_KEY) == data


@pytest.mark.parametrize("size", [1, CHUNK - 1, CHUNK, CHUNK + 1, 3 * CHUNK])
def test_any_length_comes_back(quick, size):
    data = locked(content(size), BY_PHRASE)
    assert pyrage.passphrase.decrypt(data, PHRASE) == opened(data, BY_PHRASE) == content(size)


@BOTH
def test_it_may_be_gzipped_inside_or_out(quick, secret):
    data = content(1000)
    assert opened(gzip.compress(locked(gzip.compress(data), secret)), secret) == data


@BOTH
def test_any_change_or_cut_is_refused(quick, secret):
    size = CHUNK + 100
    whole = locked(content(size), secret)

    @settings(max_examples=60)
    @given(st.integers(32, 250) | st.integers(32, len(whole) - 1), st.booleans())
    def check(at, cut):
        # The work factor is left alone: a larger one only costs time.
        flipped = b"" if cut or at in (55, 56) else bytes([whole[at] ^ 1]) + whole[at + 1 :]
        with pytest.raises(BackupError, match="Nothing was restored"):
            opened(whole[:at] + flipped, secret, size)

    check()


@pytest.mark.parametrize(
    ("made", "given", "cause"),
    [
        (BY_PHRASE, Settings(backup_passphrase="another"), "does not open"),
        (BY_PHRASE, BY_KEY, "Set VOXSCREEN_BACKUP_PASSPHRASE"),
        (BY_KEY, BY_PHRASE, "--identity"),
        (BY_KEY, Settings(backup_identity=str(pyrage.x25519.Identity.generate())), "does not open"),
        (BY_KEY, Settings(backup_identity=str(KEY.to_public())), "AGE-SECRET-KEY"),
    ],
)
def test_the_wrong_secret_is_named(quick, made, given, cause):
    with pytest.raises(BackupError, match=cause):
        opened(locked(content(10), made), given, 10)


@BOTH
@pytest.mark.parametrize("short_bytes", [1, 4 * CHUNK])
def test_a_disk_that_fills_is_reported_even_in_the_last_write(quick, secret, short_bytes):
    size = 5 * CHUNK + 10

    class Small(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > size + 150 - short_bytes:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    with pytest.raises(OSError, match="No space"):
        locked(content(size), secret, Small())


@BOTH
def test_it_streams(quick, secret, tmp_path):
    piece, file = content(2**20), tmp_path / "large"
    tracemalloc.start()
    with file.open("wb") as output, encrypted(output, encrypter(secret)) as plain:
        for _ in range(16):
            plain.write(piece)
        assert file.stat().st_size > 15 * 2**20
    with file.open("rb") as source, unwrapped(source, secret) as plain:
        assert plain.read(len(piece)) == piece and source.tell() < 2 * len(piece)
    assert tracemalloc.get_traced_memory()[1] < 4 * len(piece)
    tracemalloc.stop()
