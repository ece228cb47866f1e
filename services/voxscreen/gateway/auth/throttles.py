"""Limits on guessing, counted in the database so that they hold across gateway processes and restarts."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from ipaddress import IPv6Address, ip_network

import sqlalchemy as sa
from fastapi import Request

from voxscreen.clinic.tables import guesses
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest
from voxscreen.runtime.storage.database import Database


@dataclass(frozen=True)
class Limit:
    count: int
    minutes: int

    def __str__(self) -> str:
        return f"{self.count} in {self.minutes} min"


# Keyed by account and address together, so that a stranger's guesses do not lock the owner out.
GUESSES_AT_ACCOUNT_FROM_ADDRESS = Limit(5, minutes=5)
# More than one address can spend in an hour, for the same reason.
GUESSES_AT_ACCOUNT = Limit(200, minutes=60)
WRONG_PASSWORDS_FROM_ADDRESS = Limit(30, minutes=1)
WRONG_CODES_FROM_ADDRESS = Limit(10, minutes=1)
# A new password does not lift this one, or whoever can have links made could guess for ever.
GUESSES_AT_SECOND_FACTOR = Limit(20, minutes=60)
# Each step makes the gateway call the provider. A sign-on takes two.
SIGN_ON_STEPS_FROM_ADDRESS = Limit(240, minutes=1)


def address_of(request: Request) -> str:
    """One home has a whole IPv6 network to choose addresses from."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        return str(IPv6Address(host).ipv4_mapped or ip_network((host, 64), strict=False))
    return host


def too_many(limit: object, wait_s: float) -> Refusal:
    whole_s = max(1, math.ceil(wait_s))
    detail = f"Too many attempts: the limit is {limit}. Try again in {whole_s} s."
    return Refusal(429, "too_many_requests", detail, {"Retry-After": str(whole_s)})


def _counter(limit: Limit, key: tuple[str, ...]) -> str:
    """A digest, since people type their password where the email address should go."""
    return digest(repr((limit.count, limit.minutes, key)))


def _require_room(connection: sa.Connection, limit: Limit, counter: str) -> None:
    moment = now()
    # One that expires later than it could was made while the clock was wrong. A minute is for other gateways.
    live = guesses.c.expires_at.between(moment, moment + timedelta(minutes=limit.minutes + 1))
    expiries = connection.scalars(
        sa.select(guesses.c.expires_at).filter_by(counter=counter).where(live)
    ).all()
    if len(expiries) >= limit.count:
        raise too_many(limit, (min(expiries) - moment).total_seconds())


def _count(connection: sa.Connection, limit: Limit, counter: str) -> None:
    connection.execute(
        sa.insert(guesses), {"counter": counter, "expires_at": now() + timedelta(minutes=limit.minutes)}
    )


class Throttle:
    def __init__(self, database: Database) -> None:
        self._database = database

    def spend(self, limit: Limit, *key: str) -> None:
        counter = _counter(limit, key)
        with self._database.write() as connection:
            if not self._database.embedded:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(counter.encode()))))
            _require_room(connection, limit, counter)
            _count(connection, limit, counter)

    def allows(self, limit: Limit, *key: str) -> bool:
        """Spends one, if there is one left."""
        try:
            self.spend(limit, *key)
        except Refusal:
            return False
        return True

    def forgive(self, limit: Limit, *key: str) -> None:
        with self._database.write() as connection:
            connection.execute(sa.delete(guesses).filter_by(counter=_counter(limit, key)))

    @contextmanager
    def counting_failures(self, limit: Limit, *key: str) -> Iterator[None]:
        """A whole clinic may share one address, so its successes cost nothing."""
        counter = _counter(limit, key)
        with self._database.read() as connection:
            _require_room(connection, limit, counter)
        try:
            yield
        except Refusal as refusal:
            if refusal.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                with self._database.write() as connection:
                    _count(connection, limit, counter)
            raise

    def forget_expired(self) -> None:
        with self._database.write() as connection:
            connection.execute(sa.delete(guesses).where(guesses.c.expires_at < now()))
