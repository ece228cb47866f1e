"""Keys that sign tokens. The newest signs; the older ones still verify, so a rotation logs nobody out."""

import hashlib
import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from jose import JOSEError, jwk, jwt
from jose.backends.base import Key

from voxscreen.errors import SettingsError
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.objects import sync_folder

# `token_keys` sign access tokens. `gateway_keys` sign what the gateway passes to the data manager.
Purpose = Literal["token_keys", "gateway_keys"]
PURPOSES: tuple[Purpose, ...] = ("token_keys", "gateway_keys")
_ALGORITHM = "HS256"
_REQUIRED = {"require_exp": True, "require_aud": True, "require_sub": True}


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


def create_keys(settings: Settings) -> None:
    for purpose in PURPOSES:
        path = key_file(settings, purpose)
        if not getattr(settings, purpose) and not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_secret(path, new_secret())


def rotate_keys(settings: Settings, *, keep_previous: bool) -> None:
    for purpose in PURPOSES:
        if getattr(settings, purpose):
            raise SettingsError(f"VOXSCREEN_{purpose.upper()} is set: put a new key first in it, and restart")
    for purpose in PURPOSES:
        previous = Keyring(settings, purpose).secrets()[:1] if keep_previous else []
        write_secret(key_file(settings, purpose), "\n".join([new_secret(), *previous]))


class Keyring:
    """Follows its file, so a rotation needs no restart."""

    def __init__(self, settings: Settings, purpose: Purpose) -> None:
        self._purpose = purpose
        self._fixed = [key.get_secret_value() for key in getattr(settings, purpose)]
        self._path = key_file(settings, purpose)
        self._loaded: tuple[object, dict[str, Key]] = (None, {})
        self._keys()

    def secrets(self) -> list[str]:
        return self._fixed or self._path.read_text().split()

    def _keys(self) -> dict[str, Key]:
        try:
            stamp = self._fixed or ((stat := self._path.stat()).st_ino, stat.st_mtime_ns)
            if stamp != self._loaded[0]:
                keys = {digest(secret)[:8]: jwk.construct(secret, _ALGORITHM) for secret in self.secrets()}
                self._loaded = (stamp, keys)
        except OSError as error:
            raise SettingsError(
                f"cannot read {self._path}: {error.strerror}. Set VOXSCREEN_{self._purpose.upper()}, "
                "or run `voxscreen secrets create` with the same VOXSCREEN_KEYS_DIR."
            ) from None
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
