"""The age format around a backup's archive, so that the standard `age` tool opens it too."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, cast

import pyrage

from voxscreen.backup import passphrase
from voxscreen.backup.archive import BackupError, damaged
from voxscreen.runtime.settings import Settings

Filter = Callable[[IO[bytes], IO[bytes]], None]
"""Reads the first file to its end, and writes the second."""

_GZIP, _AGE = b"\x1f\x8b", b"age-encryption.org/"
_NO_SECRET = """A backup is encrypted, and there is nothing to encrypt it with. Do one of these:
  export VOXSCREEN_BACKUP_PASSPHRASE='...'     and keep it where you will find it if this machine is lost
  voxscreen backup FILE --recipient age1...    with a public key from `age-keygen`
  voxscreen backup FILE --plain                for a bare tar
With Compose, put the passphrase in .env and run:
  docker compose run --rm -T operator voxscreen backup - >FILE"""


class _Watched(io.RawIOBase):
    """pyrage drops an error in its last write, which would pass off a cut file as whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = error
            raise


def _through_pyrage(function: Callable[..., None], keys: Sequence[object]) -> Filter:
    def run(reader: IO[bytes], writer: IO[bytes]) -> None:
        watched = _Watched(writer)
        try:
            function(reader, watched, keys)
        except pyrage.DecryptError as error:
            raise BackupError(f"The key does not open this backup ({error}). Nothing was restored.") from None
        except OSError as error:
            raise damaged(f"it was altered or cut short ({error})") from None
        finally:
            if watched.error:
                raise watched.error

    return run


def encrypter(settings: Settings) -> Filter:
    """Keys win over the passphrase: age takes one kind or the other."""
    if settings.backup_recipients:
        try:
            keys = [pyrage.x25519.Recipient.from_str(key) for key in settings.backup_recipients]
        except pyrage.RecipientError:
            raise BackupError("A recipient is a public key from `age-keygen`, and begins age1.") from None
        return _through_pyrage(pyrage.encrypt_io, keys)
    if (secret := settings.backup_passphrase) is None:
        raise BackupError(_NO_SECRET)
    return lambda reader, writer: passphrase.encrypt_io(reader, writer, secret.get_secret_value())


def _decrypter(settings: Settings, start: bytes) -> Filter:
    if start == passphrase.START:
        if (secret := settings.backup_passphrase) is None:
            raise BackupError("This backup has a passphrase. Set VOXSCREEN_BACKUP_PASSPHRASE.")
        return lambda reader, writer: passphrase.decrypt_io(reader, writer, secret.get_secret_value())
    if settings.backup_identity is None:
        raise BackupError("This backup needs its age key. Give --identity, or set VOXSCREEN_BACKUP_IDENTITY.")
    lines = map(str.strip, settings.backup_identity.get_secret_value().splitlines())
    try:
        keys = [pyrage.x25519.Identity.from_str(line) for line in lines if line and line[0] != "#"]
    except pyrage.IdentityError:
        raise BackupError("An identity is what `age-keygen` wrote, and has AGE-SECRET-KEY-1.") from None
    return _through_pyrage(pyrage.decrypt_io, keys)


@contextmanager
def _alongside(work: Callable[[], None], theirs: IO[bytes], ours: IO[bytes]) -> Iterator[IO[bytes]]:
    """Runs `work` at one end of a pipe, and gives the other. The error is that of whichever failed first."""
    failures: list[Exception] = []

    def run() -> None:
        with suppress(BrokenPipeError), theirs:
            try:
                work()
            except Exception as error:
                failures.append(error)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(run)
        try:
            yield ours
        except Exception:
            if failures:
                raise failures[0] from None
            raise
        finally:
            writing = ours.writable()
            with suppress(BrokenPipeError):
                ours.close()
    # A reader that got this far has checked all that it needs.
    if failures and writing:
        raise failures[0]


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.pipe()
    return os.fdopen(reader, "rb"), os.fdopen(writer, "wb")


@contextmanager
def encrypted(file: IO[bytes], encrypt: Filter) -> Iterator[IO[bytes]]:
    reader, writer = _pipe()
    with _alongside(lambda: encrypt(reader, file), reader, writer) as plain:
        yield plain


class _Rewound(io.RawIOBase):
    """A stream whose start has been looked at. A pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), cast("io.BufferedIOBase", rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto(buffer)


@contextmanager
def unwrapped(file: IO[bytes], settings: Settings) -> Iterator[IO[bytes]]:
    """The bare archive, from under any age and gzip."""
    try:
        with ExitStack() as stack:
            start = file.read(len(passphrase.START))
            whole: IO[bytes] = io.BufferedReader(_Rewound(start, file))
            if start.startswith(_GZIP):
                inner = cast("IO[bytes]", stack.enter_context(gzip.open(whole)))
            elif start.startswith(_AGE):
                decrypt, (reader, writer) = _decrypter(settings, start), _pipe()
                inner = stack.enter_context(_alongside(lambda: decrypt(whole, writer), writer, reader))
            else:
                yield whole
                return
            yield stack.enter_context(unwrapped(inner, settings))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(f"it cannot be unzipped ({error})") from None
