"""Ends waits on a PostgreSQL that has stopped answering, and drops connections that it has closed.

A frozen server's kernel still acknowledges every packet, so neither TCP's timeouts nor the server's own fire.
"""

import logging
import os
import select
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.pool import ConnectionPoolEntry

_SUSPECT_AFTER_S = 3
_LONGEST_STATEMENT_S = 60
_TRUSTED_S = 2
log = logging.getLogger(__name__)


def ping_if_doubtful(engine: sa.Engine) -> None:
    """As `pool_pre_ping`, without its round trip for a connection that was just in use.

    A server that closes one makes its socket readable, which takes no round trip to see.
    """

    @sa.event.listens_for(engine, "checkin")
    def returned(_: object, entry: ConnectionPoolEntry) -> None:
        entry.info["returned_at"] = time.monotonic()

    @sa.event.listens_for(engine, "checkout")
    def taken(connection: Any, entry: ConnectionPoolEntry, _: object) -> None:
        news, moment = select.poll(), time.monotonic()
        news.register(connection, select.POLLIN)
        if news.poll(0) or moment - entry.info.get("returned_at", moment) > _TRUSTED_S:
            try:
                engine.dialect.do_ping(connection)
            except psycopg.Error as error:
                raise sa.exc.InvalidatePoolError from error


@dataclass
class _Link:
    socket: socket.socket
    waiting_since: float | None = None


class Watchdog:
    def __init__(self, address: str) -> None:
        self._address = address
        self._links: dict[psycopg.Connection[Any], _Link] = {}

    def watch(self, engine: sa.Engine) -> None:
        @sa.event.listens_for(engine, "connect")
        def opened(connection: psycopg.Connection[Any], _: object) -> None:
            # A descriptor of our own, since the driver's number may be reused once it is closed.
            self._links[connection] = _Link(socket.socket(fileno=os.dup(connection.fileno())))

        @sa.event.listens_for(engine, "after_cursor_execute")
        def answered(connection: sa.Connection, cursor: psycopg.Cursor[Any], *_: object) -> None:
            if link := self._links.get(cursor.connection):
                link.waiting_since = None

    def run(self, stopping: threading.Event) -> None:
        while not stopping.wait(0.5):
            waits_s = self._waits_s()
            frozen = max(waits_s.values(), default=0) > _SUSPECT_AFTER_S and not self._server_answers()
            for connection, wait_s in self._waits_s().items():
                if frozen or wait_s > _LONGEST_STATEMENT_S:
                    log.warning("the database does not answer; dropping a connection")
                    with suppress(OSError):
                        self._links[connection].socket.shutdown(socket.SHUT_RDWR)

    def _waits_s(self) -> dict[psycopg.Connection[Any], float]:
        waits_s, moment = {}, time.monotonic()
        for connection, link in list(self._links.items()):
            if connection.closed:
                self._links.pop(connection).socket.close()
            elif connection.info.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                link.waiting_since = since = link.waiting_since or moment
                waits_s[connection] = moment - since
            else:
                link.waiting_since = None
        return waits_s

    def _server_answers(self) -> bool:
        """A slow statement is no outage, and a refusal is an answer."""
        try:
            psycopg.connect(self._address, connect_timeout=3).close()
        except psycopg.Error as error:
            return not isinstance(error, psycopg.errors.ConnectionTimeout)
        return True
