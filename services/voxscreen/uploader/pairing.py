"""The device's credentials, which tie it to one patient."""

import ipaddress
import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from voxscreen.errors import VoxscreenError

_FILE = "pairing.json"


class DeviceError(VoxscreenError):
    """The uploader cannot go on until a person acts."""


@dataclass(frozen=True)
class Pairing:
    server: str
    client_id: str
    client_secret: str = field(repr=False)
    paired_at: float
    """In seconds since the epoch. A file from before then may be another patient's."""
    behind_s: float = 0
    """How far this computer's clock was then behind the server's."""


def parse_invitation(url_or_code: str, server: str | None, *, allow_http: bool) -> tuple[str, str]:
    """The server and the code, from SERVER/record#code=CODE or from a code and a server."""
    code = url_or_code.strip()
    try:
        if "://" in code:
            address, _, fragment = code.partition("#")
            code = parse_qs(fragment).get("code", [""])[0]
            server = server or address.rstrip("/").removesuffix("/record")
        if not code:
            raise DeviceError("The pairing address has no code. Copy all of it, in quotes, with its #code=.")
        if not server:
            raise DeviceError("A code needs --server, such as https://voice.clinic.example.")
        server = server.strip().rstrip("/")
        parts = urlsplit(server)
    except ValueError as error:
        raise DeviceError(f"The server's address cannot be read: {error}.") from error
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise DeviceError(f"The server's address must start with https://, and {server!r} does not.")
    if parts.scheme == "http" and not (allow_http or _is_loopback(parts.hostname)):
        raise DeviceError(
            f"{server} would carry recordings unencrypted. Use its https:// address, "
            "or --allow-http on a network that you trust."
        )
    return server, code


def make_private_folder(state_dir: Path) -> None:
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=state_dir).close()
    except OSError as error:
        raise DeviceError(f"Cannot write to {state_dir}: {error.strerror}. Set --state-dir.") from error


def save_pairing(state_dir: Path, pairing: Pairing) -> None:
    # A temporary file is private from its first byte, and the rename leaves the old pairing or the new.
    with tempfile.NamedTemporaryFile("w", dir=state_dir, delete=False) as file:
        json.dump(asdict(pairing), file)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(state_dir / _FILE)


def load_pairing(state_dir: Path) -> Pairing:
    try:
        return Pairing(**json.loads((state_dir / _FILE).read_bytes()))
    except FileNotFoundError:
        raise DeviceError("This machine is not paired. Run `voxscreen device pair` first.") from None
    except (OSError, ValueError, TypeError) as error:
        raise DeviceError(f"{state_dir / _FILE} cannot be read ({error}). Pair again.") from error


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
