"""Keys that sign tokens and seal secrets. The newest is used; older ones still verify and unseal."""

import base64
import fcntl
import hashlib
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from cryptography.fernet import Fernet, InvalidToken
from jose import JOSEError, jwk, jwt
from jose.backends.base import Key

from voxscreen.errors import SettingsError, VoxscreenError
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.objects import sync_folder

# `token_keys` sign access tokens. `gateway_keys` sign what the gateway passes to the data manager.
# `sealing_keys` encrypt the secrets that the database must give back.
Purpose = Literal["token_keys", "gateway_keys", "sealing_keys"]
_SIGNING: tuple[Purpose, ...] = ("token_keys", "gateway_keys")
_SEALED = "sealed:"
_ALGORITHM = "HS256"
_REQUIRED = {"require_exp": True, "require_aud": True, "require_sub": True}


class LostKey(VoxscreenError):
    """No key here opens a sealed secret."""


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """What the database keeps of a random secret. A password needs Argon2 instead."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def write_secret(path: Path, text: str, mode: int = 0o600) -> None:
    """Replaces the file whole, so that a reader or a crash never sees half of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def key_file(settings: Settings, purpose: Purpose) -> Path:
    return (settings.keys_dir or settings.data_dir / "keys") / purpose


def _unreadable(path: Path, error: OSError) -> SettingsError:
    return SettingsError(
        f"cannot read {path}: {error.strerror}. Set VOXSCREEN_{path.name.upper()}, "
        "or run `voxscreen secrets create` with the same VOXSCREEN_KEYS_DIR."
    )


def read_keys(settings: Settings, purpose: Purpose) -> list[str]:
    """The newest first."""
    path = key_file(settings, purpose)
    try:
        return [key.get_secret_value() for key in getattr(settings, purpose)] or path.read_text().split()
    except OSError as error:
        raise _unreadable(path, error) from None


@contextmanager
def _changing_keys(settings: Settings) -> Iterator[None]:
    """Two processes at once would each replace a key that the other may have sealed with."""
    folder = key_file(settings, "sealing_keys").parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def create_keys(settings: Settings) -> None:
    # Such a deployment has kept nothing in its folder so far, and the folder may not outlive the process.
    stateless = settings.database_url and settings.token_keys and not settings.keys_dir
    purposes: tuple[Purpose, ...] = _SIGNING if stateless else (*_SIGNING, "sealing_keys")
    for purpose in purposes:
        path = key_file(settings, purpose)
        if not getattr(settings, purpose) and not path.exists():
            with _changing_keys(settings):
                if not path.exists():
                    write_secret(path, new_secret())


def rotate_keys(settings: Settings, *, keep_previous: bool) -> None:
    for purpose in _SIGNING:
        if getattr(settings, purpose):
            raise SettingsError(f"VOXSCREEN_{purpose.upper()} is set: put a new key first in it, and restart")
    kept = {purpose: read_keys(settings, purpose)[: int(keep_previous)] for purpose in _SIGNING}
    with _changing_keys(settings):
        if key_file(settings, "sealing_keys").exists() and not settings.sealing_keys:
            # None is dropped: a secret stays under its old key until the next start seals it again.
            kept["sealing_keys"] = read_keys(settings, "sealing_keys")
        for purpose, previous in kept.items():
            write_secret(key_file(settings, purpose), "\n".join([new_secret(), *previous]))


def _ciphers(settings: Settings) -> Iterator[Fernet]:
    for key in read_keys(settings, "sealing_keys"):
        yield Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()))


def _opened(cipher: Fernet, stored: str) -> str | None:
    try:
        return cipher.decrypt(stored.removeprefix(_SEALED)).decode()
    except InvalidToken:
        return None


def seal(settings: Settings, secret: str) -> str:
    """What the database keeps of a secret that must be read back. List its column in clinic/sealed.py."""
    return _SEALED + next(_ciphers(settings)).encrypt(secret.encode()).decode()


def unseal(settings: Settings, stored: str) -> str:
    if not stored.startswith(_SEALED):
        return stored
    for cipher in _ciphers(settings):
        if (secret := _opened(cipher, stored)) is not None:
            return secret
    raise LostKey(
        "none of the sealing keys (VOXSCREEN_SEALING_KEYS or KEYS_DIR) opens a stored secret. Put back the "
        "key that sealed it, or remove that second factor or webhook and add it again"
    )


def is_freshly_sealed(settings: Settings, stored: str) -> bool:
    return _opened(next(_ciphers(settings)), stored) is not None


class Keyring:
    """Follows its file, so a rotation needs no restart."""

    def __init__(self, settings: Settings, purpose: Purpose) -> None:
        self._settings, self._purpose = settings, purpose
        self._fixed = bool(getattr(settings, purpose))
        self._path = key_file(settings, purpose)
        self._loaded: tuple[object, dict[str, Key]] = (None, {})
        self._keys()

    def _keys(self) -> dict[str, Key]:
        try:
            stamp = self._fixed or ((stat := self._path.stat()).st_ino, stat.st_mtime_ns)
            if stamp != self._loaded[0]:
                found = read_keys(self._settings, self._purpose)
                keys = {digest(secret)[:8]: jwk.construct(secret, _ALGORITHM) for secret in found}
                self._loaded = (stamp, keys)
        except OSError as error:
            raise _unreadable(self._path, error) from None
        return self._loaded[1]

    def sign(self, claims: Mapping[str, Any], *, audience: str, lifetime_s: int) -> str:
        name, key = next(iter(self._keys().items()))
        issued = int(time.time())
        whole = {**claims, "aud": audience, "iat": issued, "exp": issued + lifetime_s}
        return jwt.encode(whole, key, algorithm=_ALGORITHM, headers={"kid": name})

    def verify(self, token: str, *, audience: str) -> dict[str, Any] | None:
        """The claims, or None unless the token is ours, for this audience, and unexpired."""
        try:
            key = self._keys().get(str(jwt.get_unverified_header(token).get("kid")))
            if key is None:
                return None
            return jwt.decode(token, key, algorithms=[_ALGORITHM], audience=audience, options=_REQUIRED)
        except (JOSEError, RecursionError):
            return None
