"""A real PostgreSQL, set up from the same variables as its image."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import sqlalchemy as sa

from tests.support.compose_file import program
from tests.support.deployment import Process, environment, free_port


class Postgres(Process):
    disk_mb = None
    """Gives it a disk of its own that a test can fill, where mounting one is allowed."""

    def __init__(self, command, variables, port, log):
        self.variables, self.port = variables, port
        # It refuses to run as root, and another account cannot enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="voxscreen-postgres-"))
        options = {"cwd": self.folder}
        if os.geteuid() == 0:
            if self.disk_mb:
                disk = ["-t", "tmpfs", "-o", f"size={self.disk_mb}m,mode=700", "tmpfs"]
                subprocess.run(["mount", *disk, self.folder], capture_output=True)
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.data = self.folder / "data"
        place = ["-D", str(self.data), "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        super().__init__([program(command[0]), *place, *command[1:]], environment(), log, **options)

    @property
    def url(self):
        password = Path(self.variables["POSTGRES_PASSWORD_FILE"]).read_text()
        user, name = self.variables["POSTGRES_USER"], self.variables["POSTGRES_DB"]
        return sa.URL.create("postgresql+psycopg", user, password, "127.0.0.1", self.port, name)

    def start(self):
        if not self.data.exists():
            self._initialise()
        super().start()

    def _initialise(self):
        url, password_file = self.url, self.folder / "password"
        password_file.write_text(url.password)
        password_file.chmod(0o644)
        account = [f"--username={url.username}", f"--pwfile={password_file}", "--auth=scram-sha-256"]
        for command, text in (
            ([program("initdb"), *account, "--no-sync", "--encoding=UTF8", "--locale=C", self.data], ""),
            ([self.command[0], "--single", "-F", "-D", self.data], f"CREATE DATABASE {url.database}"),
        ):
            command += ["postgres"] if text else []
            done = subprocess.run(command, input=text, capture_output=True, text=True, **self.options)
            assert done.returncode == 0, done.stderr

    def accepts(self):
        address = self.url.set(drivername="postgresql").render_as_string(hide_password=False)
        with suppress(psycopg.OperationalError), psycopg.connect(address, connect_timeout=2):
            return True

    def kill(self):
        """Every backend too, as when its container is killed. Each is in a process group of its own."""
        backends = []
        if self.popen.poll() is None:
            self.send(signal.SIGSTOP)
            backends = psutil.Process(self.popen.pid).children()
        for backend in backends:
            with suppress(psutil.NoSuchProcess):
                backend.kill()
        super().kill()

    def stop(self):
        if self.popen and self.popen.poll() is None:
            # The image's stop signal. SIGTERM would wait for every client to leave.
            self.send(signal.SIGINT)
            self.popen.wait(60)
        return super().stop()

    def remove(self):
        if self.folder.is_mount():
            subprocess.run(["umount", "--lazy", self.folder], check=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def lone_postgres(request, folder):
    """One with no deployment around it, which runs until the test or fixture ends."""
    (password := folder / "password").write_text("for-this-test")
    account = {"POSTGRES_USER": "root", "POSTGRES_DB": "root", "POSTGRES_PASSWORD_FILE": password}
    postgres = Postgres(["postgres"], account, free_port(), folder / "postgres.log")
    request.addfinalizer(postgres.remove)
    request.addfinalizer(postgres.stop)
    postgres.start()
    postgres.wait_until(postgres.accepts)
    return postgres
