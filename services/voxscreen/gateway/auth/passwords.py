"""Password hashing with Argon2id."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from voxscreen.runtime.keys import new_secret

_HASHER = PasswordHasher()
# Each hash takes 64 MB, so a crowd of logins must wait its turn.
_TURNS = threading.Semaphore(2)


def _typed(password: str) -> bytes:
    """Keyboards compose accented letters in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def hash_password(password: str) -> str:
    with _TURNS:
        return _HASHER.hash(_typed(password))


@cache
def decoy_hash() -> str:
    """Checked for an unknown address, so that the reply's timing does not tell who has an account."""
    return hash_password(new_secret())


def password_matches(password_hash: str, password: str) -> bool:
    """An invited user has no hash yet, and no password matches."""
    password_hash = password_hash or decoy_hash()
    with _TURNS:
        try:
            return _HASHER.verify(password_hash, _typed(password))
        except VerifyMismatchError:
            return False
