"""The age format with a passphrase (https://age-encryption.org/v1), as a stream.

pyrage streams only for keys: for a passphrase it wants the whole file in memory, and a clinic's does not fit.
"""

import base64
import hmac
import os
import re
from collections.abc import Iterator
from itertools import count
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from voxscreen.backup.archive import BackupError, damaged

START = b"age-encryption.org/v1\n-> scrypt "
# As the age tool has them: a guess costs 2**18 kB of memory, and no file may ask for over 2**22.
_WORK, _MOST_WORK = 18, 22
_BASE64 = rb"[A-Za-z0-9+/]"
_HEADER = re.compile(rb"(%b(%b{22}) ([1-9]\d)\n(%b{43})\n---) (%b{43})\n" % (START, *[_BASE64] * 3))
_HEADER_BYTES = 150
_CHUNK_BYTES, _TAG_BYTES, _RANDOM_BYTES = 64 * 1024, 16, 16


def _encode(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")


def _decode(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    scrypt = Scrypt(b"age-encryption.org/v1/scrypt" + salt, length=32, n=2**work, r=8, p=1)
    return ChaCha20Poly1305(scrypt.derive(passphrase.encode()))


def _signature(file_key: bytes, header: bytes) -> bytes:
    return _encode(hmac.digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), header, "sha256"))


def _cipher(file_key: bytes, salt: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(HKDF(SHA256(), 32, salt, b"payload").derive(file_key))


def _chunks(reader: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each with its nonce, which holds its place and whether it is the last."""
    chunk = reader.read(size)
    for place in count():
        following = reader.read(size)
        yield place.to_bytes(11) + bytes([not following]), chunk
        if not (chunk := following):
            return


def encrypt_io(reader: IO[bytes], writer: IO[bytes], passphrase: str) -> None:
    file_key, salt, payload_salt = (os.urandom(_RANDOM_BYTES) for _ in range(3))
    wrapped = _wrapper(passphrase, salt, _WORK).encrypt(bytes(12), file_key, None)
    header = b"%b%b %d\n%b\n---" % (START, _encode(salt), _WORK, _encode(wrapped))
    writer.write(b"%b %b\n%b" % (header, _signature(file_key, header), payload_salt))
    cipher = _cipher(file_key, payload_salt)
    for nonce, chunk in _chunks(reader, _CHUNK_BYTES):
        writer.write(cipher.encrypt(nonce, chunk, None))


def decrypt_io(reader: IO[bytes], writer: IO[bytes], passphrase: str) -> None:
    found = _HEADER.fullmatch(reader.read(_HEADER_BYTES))
    if not found or int(found[3]) > _MOST_WORK:
        raise damaged("its age header is unsound")
    header, salt, work, wrapped, signature = found.groups()
    try:
        file_key = _wrapper(passphrase, _decode(salt), int(work)).decrypt(bytes(12), _decode(wrapped), None)
    except InvalidTag:
        raise BackupError(
            "VOXSCREEN_BACKUP_PASSPHRASE does not open this backup. Nothing was restored."
        ) from None
    if not hmac.compare_digest(signature, _signature(file_key, header)):
        raise damaged("its age header was altered")
    cipher = _cipher(file_key, reader.read(_RANDOM_BYTES))
    try:
        for nonce, chunk in _chunks(reader, _CHUNK_BYTES + _TAG_BYTES):
            writer.write(cipher.decrypt(nonce, chunk, None))
    except InvalidTag:
        raise damaged("it was altered or cut short") from None
