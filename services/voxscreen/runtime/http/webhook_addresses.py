"""Which addresses a webhook may go to: public HTTPS ones, and hosts that the operator allows."""

import hashlib
import ipaddress
import socket
from collections.abc import Callable, Collection

import httpx

from voxscreen.errors import VoxscreenError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_REMEDY = "The operator can allow this host with VOXSCREEN_WEBHOOK_ALLOWED_HOSTS."


class ForbiddenAddress(VoxscreenError):
    """A webhook's address breaks the rule."""


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        # These forms are routed to the IPv4 address inside them.
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return _is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def address_digest(url: str) -> str:
    """The same for every spelling of one address. It is stored, so a change here needs a migration."""
    target = httpx.URL(url)
    port = target.port or (443 if target.scheme == "https" else 80)
    place = (
        f"{target.scheme}://{target.raw_host.decode().lower().rstrip('.')}:{port}{target.raw_path.decode()}"
    )
    return hashlib.sha256(place.encode()).hexdigest()


def resolve(host: str, flags: int = 0) -> list[str]:
    return [
        str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    ]


def literal_only(host: str) -> list[str]:
    """A resolver that asks nobody: it reads numeric hosts in any notation, and knows only `localhost`."""
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return ["127.0.0.1"]
    try:
        return resolve(host, socket.AI_NUMERICHOST)
    except (OSError, UnicodeError):
        return []


def is_allowed(url: str, allowed_hosts: Collection[str]) -> bool:
    """Whether the operator has vouched for this address's host."""
    return httpx.URL(url).raw_host.decode() in {allowed.lower() for allowed in allowed_hosts}


def permitted_addresses(
    url: str, allowed_hosts: Collection[str], resolver: Callable[[str], list[str]] = resolve
) -> list[str]:
    """The IP addresses to connect to. Use these, not the name, which may resolve elsewhere next time."""
    try:
        target = httpx.URL(url)
        host = target.raw_host.decode()
    except (httpx.InvalidURL, ValueError):
        raise ForbiddenAddress("A webhook needs an address such as https://example.org/hook.") from None
    if target.scheme not in ("http", "https") or not host or not 0 < (target.port or 1) < 65536:
        raise ForbiddenAddress("A webhook needs an address such as https://example.org/hook.")
    if target.userinfo:
        raise ForbiddenAddress("Leave the user name and password out: verify the signature instead.")
    if is_allowed(url, allowed_hosts):
        return resolver(host)
    if target.scheme != "https":
        raise ForbiddenAddress(f"A webhook must use HTTPS. {_REMEDY}")
    addresses = resolver(host)
    if not all(map(_is_public, addresses)):
        raise ForbiddenAddress(f"A webhook must go to a public address. {_REMEDY}")
    return addresses
