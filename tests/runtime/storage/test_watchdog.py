import pytest
import sqlalchemy as sa

from tests.support.compose_postgres import lone_postgres
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database

BACKEND = sa.select(sa.func.pg_backend_pid())


@pytest.mark.slow
def test_a_connection_that_the_server_has_just_closed_fails_no_request(request, tmp_path, monkeypatch):
    url = lone_postgres(request, tmp_path).url.render_as_string(hide_password=False)
    database, pings = Database(Settings(data_dir=tmp_path, database_url=url)), []
    request.addfinalizer(database.close)
    ping = database.engine.dialect.do_ping
    monkeypatch.setattr(database.engine.dialect, "do_ping", lambda link: pings.append(1) or ping(link))

    def backend():
        with database.write() as connection:
            return connection.scalar(BACKEND)

    assert (first := backend()) == backend() and not pings
    with database.read() as connection:
        assert connection.scalar(sa.select(sa.func.pg_terminate_backend(first, 5000)))
    assert backend() != first and pings
