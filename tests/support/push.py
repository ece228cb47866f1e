"""A browser's side of Web Push, written from RFC 8291 and RFC 8292, for a receiver on loopback."""

import base64
import json
import os
import re

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from voxscreen.runtime.fields import now


def _text(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _bytes(text):
    return base64.urlsafe_b64decode(text + "==")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


def _derived(secret, salt, info, length):
    return HKDF(hashes.SHA256(), length, salt, info).derive(secret)


def zone_at(hour):
    """One where it is now that hour."""
    return f"Etc/GMT{(now().hour - hour + 12) % 24 - 12:+d}"


class Subscriber:
    def __init__(self, receiver):
        self._receiver, self._path = receiver, f"/push/{os.urandom(8).hex()}"
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        self.origin = f"http://127.0.0.1:{receiver.server_port}"
        keys = {"p256dh": _text(self._public), "auth": _text(self._auth)}
        self.subscription = {"endpoint": self.origin + self._path, "keys": keys}

    @property
    def calls(self):
        return [call for call in self._receiver.calls if call.path == self._path]

    def decrypted(self, call):
        salt, sender, sealed = call.body[:16], call.body[21:86], call.body[86:]
        shared = self._key.exchange(ec.ECDH(), _point(sender))
        secret = _derived(shared, self._auth, b"WebPush: info\0" + self._public + sender, 32)
        key = _derived(secret, salt, b"Content-Encoding: aes128gcm\0", 16)
        nonce = _derived(secret, salt, b"Content-Encoding: nonce\0", 12)
        return AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2").decode()

    @property
    def alerts(self):
        return [json.loads(self.decrypted(call)) for call in self.calls]


def verified_claims(call, public_key):
    signed, signature, key = re.fullmatch(
        r"vapid t=(.+)\.(.+), k=(.+)", call.headers["authorization"]
    ).groups()
    assert key == public_key
    halves = (int.from_bytes(half) for half in (_bytes(signature)[:32], _bytes(signature)[32:]))
    _point(_bytes(key)).verify(
        utils.encode_dss_signature(*halves), signed.encode(), ec.ECDSA(hashes.SHA256())
    )
    return json.loads(_bytes(signed.partition(".")[2]))
