"""Hints that a queue has work or an assessment has settled, so that nobody has to poll quickly.

A wake-up may be lost: whoever listens also polls once a second.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

_CHANNEL = "voxscreen"
_NOTIFY = sa.select(sa.func.pg_notify(_CHANNEL, sa.bindparam("topic")))
log = logging.getLogger(__name__)


def send(connection: sa.Connection, topic: str, detail: str = "") -> None:
    """Wakes those who wait on `topic` if this transaction commits. Each listener is given the `detail`."""
    message = f"{topic} {detail}".rstrip()
    if connection.dialect.name == "sqlite":
        connection.info["topics"].add(message)
    else:
        connection.execute(_NOTIFY, {"topic": message})


class Wakeups:
    """PostgreSQL's NOTIFY carries them between processes. With SQLite, all services share one process."""

    def __init__(self) -> None:
        self._listeners: dict[str, tuple[Callable[[str], object], ...]] = {}
        self._changing = threading.Lock()

    @contextmanager
    def sent_with(self, connection: sa.Connection) -> Iterator[None]:
        topics = connection.info["topics"] = set[str]()
        yield
        for topic in topics:
            self._deliver(topic)

    @contextmanager
    def calling(self, topic: str, listener: Callable[[str], object]) -> Iterator[None]:
        with self._changing:
            self._listeners[topic] = (*self._listeners.get(topic, ()), listener)
        try:
            yield
        finally:
            with self._changing:
                if others := tuple(other for other in self._listeners[topic] if other is not listener):
                    self._listeners[topic] = others
                else:
                    del self._listeners[topic]

    @contextmanager
    def event(self, topic: str) -> Iterator[asyncio.Event]:
        event, loop = asyncio.Event(), asyncio.get_running_loop()
        with self.calling(topic, lambda _: loop.call_soon_threadsafe(event.set)):
            yield event

    def listen(self, address: str, stopping: threading.Event) -> None:
        """Receives other processes' wake-ups from PostgreSQL until told to stop."""
        import psycopg

        while not stopping.is_set():
            try:
                with psycopg.connect(address, autocommit=True, connect_timeout=3, keepalives_idle=10) as link:
                    link.execute(f"LISTEN {_CHANNEL}")
                    while not stopping.is_set():
                        for notice in link.notifies(timeout=1):
                            self._deliver(notice.payload)
            except psycopg.Error:
                log.warning("lost the database's wake-ups; reconnecting")
                stopping.wait(1)

    def _deliver(self, message: str) -> None:
        topic, _, detail = message.partition(" ")
        for listener in self._listeners.get(topic, ()):
            try:
                listener(detail)
            except Exception:
                # The sender has already committed, and must not be told otherwise.
                log.exception("a wake-up's listener failed")
