"""Telling a failure that will pass, and is worth retrying, from a fault in the work itself."""

import errno

from sqlalchemy import exc

from voxscreen.errors import Unavailable, VoxscreenError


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
    if isinstance(error, VoxscreenError) or is_outage(error):
        return str(error)
    return type(error).__name__
