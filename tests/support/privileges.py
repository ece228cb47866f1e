"""Holds each query that a service runs inside a test's own process to clinic/privileges.py.

So a missing grant fails a quick test on SQLite, by name, and not only the compose shape.
"""

import inspect
import re
from functools import lru_cache

import pytest
import sqlalchemy as sa

from voxscreen.clinic.privileges import PRIVATE, SERVICES, TABLES

_MODULES = {f"voxscreen.{service.replace('-', '_')}": service for service in SERVICES}
_WRITES = {"I": r"INSERT INTO (\w+)", "U": r"^UPDATE (\w+)", "D": r"DELETE FROM (\w+)"}


@lru_cache(maxsize=2000)
def _needs(compiled):
    """Each table, with letters of which any one will do."""
    statement = compiled.statement
    text = str(statement)
    needs = {(table, letter) for letter, pattern in _WRITES.items() for table in re.findall(pattern, text)}
    for table, column in re.findall(r'\b([a-z_]+?)(?:_\d+)?\."?(\w+)', text):
        needs.add((table, "S" if column in PRIVATE.get(table, ()) else "sS"))
    if isinstance(statement, sa.Select) and text.endswith("FOR UPDATE"):
        needs |= {(table.name, "LU") for table in statement.get_final_froms() if isinstance(table, sa.Table)}
    return {(table, letters) for table, letters in needs if table in TABLES}


def missing(service, compiled):
    place = SERVICES.index(service)
    return {
        f"{service} needs {letters[0]} on {table}"
        for table, letters in _needs(compiled)
        if not set(letters) & set(TABLES[table][place])
    }


def _running_service():
    frame = inspect.currentframe()
    while frame := frame.f_back:
        if service := _MODULES.get(".".join(frame.f_globals.get("__name__", "").split(".")[:2])):
            return service, f"{frame.f_code.co_filename}:{frame.f_lineno}"
    return None, None


@pytest.fixture(autouse=True)
def within_privileges():
    found = {}

    def watch(connection, cursor, text, parameters, context, many):
        service, place = _running_service()
        if service and context.compiled is not None:
            found.update(dict.fromkeys(missing(service, context.compiled), place))

    sa.event.listen(sa.Engine, "before_cursor_execute", watch)
    yield
    sa.event.remove(sa.Engine, "before_cursor_execute", watch)
    lines = "".join(f"\n{need} ({place})" for need, place in sorted(found.items()))
    assert not found, f"Ask for less, or grant this in clinic/privileges.py:{lines}"
