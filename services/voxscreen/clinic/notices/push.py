"""The key that signs this deployment's Web Push messages, as RFC 8292 (VAPID) specifies.

It is a sealed row, so every replica has the same one and a backup holds it.
"""

import base64

import sqlalchemy as sa
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from voxscreen.clinic.tables import push_keys
from voxscreen.runtime.keys import seal, unseal
from voxscreen.runtime.settings import Settings


def signing_key(connection: sa.Connection, settings: Settings) -> tuple[str, str] | None:
    """The private key as PEM, and the public one as a browser takes it. Raises LostKey."""
    row = connection.execute(sa.select(push_keys)).first()
    return (unseal(settings, row.private_key), row.public_key) if row else None


def add_signing_key(connection: sa.Connection, settings: Settings) -> None:
    """Raises IntegrityError if there is one already."""
    key = ec.generate_private_key(ec.SECP256R1())
    encoding = serialization.Encoding
    private = key.private_bytes(encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(encoding.X962, serialization.PublicFormat.UncompressedPoint)
    row = {
        "id": "vapid",
        "private_key": seal(settings, private.decode()),
        "public_key": base64.urlsafe_b64encode(public).decode().rstrip("="),
    }
    connection.execute(sa.insert(push_keys), row)
