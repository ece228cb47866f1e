"""Telling a failure that will pass, and is worth retrying, from a fault in the work itself."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from voxscreen.errors import Unavailable, VoxscreenError

_HANG_S = 2
_INSUFFICIENT_PRIVILEGE = "42501"


def is_outage(error: BaseException) -> bool:
    if isinstance(error, exc.DBAPIError) and error.connection_invalidated:
        return True
    # SQLite reports a faulty statement with the same class as a full disk.
    if isinstance(error, exc.DBAPIError) and getattr(error.orig, "sqlite_errorname", "") == "SQLITE_ERROR":
        return False
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EMFILE)
    return isinstance(error, Unavailable | exc.OperationalError | exc.InterfaceError | exc.TimeoutError)


def describe(error: BaseException) -> str:
    """A cause that is safe to log: other libraries' messages can quote the data they failed on."""
    if isinstance(error, exc.DBAPIError) and is_outage(error):
        cause = str(error.orig).partition("\n")[0]
        return f"the database (VOXSCREEN_DATABASE_URL or DATA_DIR) is unavailable: {cause}"
    if isinstance(error, exc.DBAPIError) and getattr(error.orig, "sqlstate", "") == _INSUFFICIENT_PRIVILEGE:
        cause = str(error.orig).partition("\n")[0]
        return f"{cause}: `voxscreen migrate --database-roles` grants what clinic/privileges.py lists"
    if isinstance(error, VoxscreenError) or is_outage(error):
        return str(error)
    return type(error).__name__


@contextmanager
def passing_over_outages() -> Iterator[None]:
    """For work that a chore will finish."""
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            raise


class Breaker:
    """Once a server has hung, those who were queueing for it fail at once, and not one after another."""

    def __init__(self) -> None:
        self._open_until, self._cause = 0.0, ""

    @contextmanager
    def guarding(self) -> Iterator[None]:
        started = time.monotonic()
        if started < self._open_until:
            raise Unavailable(self._cause)
        try:
            yield
        except Exception as error:
            if is_outage(error) and time.monotonic() - started >= _HANG_S:
                self._open_until, self._cause = time.monotonic() + _HANG_S, describe(error)
            raise
