"""The compose shape with no Docker engine: each container of docker-compose.yml is a local process."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import boto3
import sqlalchemy as sa

from tests.support.compose_file import ROOT, SERVICES, Loopback, program, read_compose
from tests.support.compose_postgres import Postgres
from tests.support.deployment import VOXSCREEN, Process, answers, environment

SERVERS = ("postgres", "minio", "mailpit")


class Composed:
    """Offers what `Embedded` does. `settings` reach the services only as far as the file passes them on.

    `processes` holds each server and service by its name in the file, and replicas as `ml-worker-2`.
    """

    shape = "compose"

    def __init__(self, folder, release=None, **settings):
        for name in (*SERVERS, "initdb", "docker-compose"):
            program(name)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.settings, self.loopback = folder, settings, Loopback(folder / "volumes")
        self.release = release
        self.port = self.loopback.port("gateway", 8000)
        self.url = f"http://127.0.0.1:{self.port}"
        self.minio_url = f"http://127.0.0.1:{self.loopback.port('minio', 9000)}"
        self.mailpit_url = f"http://127.0.0.1:{self.loopback.port('mailpit', 8025)}"
        self.processes, self._ready, self._replicas = {}, {}, {name: name for name in SERVICES}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        if "postgres" in self.processes:
            self.processes["postgres"].remove()

    def start(self):
        """`docker compose up`: starts what is not running, with the settings as they are now."""
        self.start_servers()
        self._finish("migrate")
        stopped = [name for name in self._replicas if not self.is_running(name)]
        for name in stopped:
            self._start_service(name)
        for name in self._replicas:
            self.wait_until_ready(name)

    def start_servers(self):
        root = self.release.source if self.release else ROOT
        self.services = read_compose(root=root, **self.settings, port=self.port)["services"]
        passed = {name for service in self.services.values() for name in service.get("environment", ())}
        assert not (lost := {f"VOXSCREEN_{name.upper()}" for name in self.settings} - passed), lost
        self._finish("setup")
        if not self.processes:
            self._describe_servers()
        for name in SERVERS:
            if not self.is_running(name):
                self.processes[name].start()
        for name in SERVERS:
            self.wait_until_ready(name)

    def stop(self):
        """Keeps the data. Returns 0 if every service that was running stopped cleanly."""
        running = [self.processes[name] for name in self._replicas if self.is_running(name)]
        try:
            with ThreadPoolExecutor(8) as threads:
                return next(filter(None, list(threads.map(Process.stop, running))), 0)
        finally:
            with ThreadPoolExecutor(8) as threads:
                list(threads.map(lambda process: process.stop(), self.processes.values()))

    def is_running(self, name):
        popen = name in self.processes and self.processes[name].popen
        return bool(popen) and popen.poll() is None

    def wait_until_ready(self, name):
        self.processes[name].wait_until(self._ready[name])

    def revive(self, name):
        """Starts a server or service that was stopped or killed, and waits until it is ready."""
        self.processes[name].start()
        self.wait_until_ready(name)

    def add_replica(self, service, wait=True):
        """`--scale`. Returns the new process's name."""
        name = f"{service}-{sum(other.startswith(service) for other in self.processes) + 1}"
        self._replicas[name] = service
        self._start_service(name)
        if wait:
            self.wait_until_ready(name)
        return name

    def remove(self, name):
        """Kills a replica, which `start` will not bring back."""
        self.processes[name].kill()
        del self._replicas[name]

    def start_caddy(self, domain="localhost"):
        """The `tls` profile. Returns its HTTPS port; its certificates are in that volume."""
        command, env = self.container("caddy")
        command[0], env["BIND"] = program("caddy"), "127.0.0.1"
        env["DOMAIN"] = domain
        self.processes["caddy"] = Process(command, env, self.folder / "caddy.log")
        self.processes["caddy"].start()
        return int(env["HTTPS_PORT"])

    def container(self, name, command=None):
        """The command and the environment that stand for a container, or for `exec` in it."""
        service = self.services[self._replicas.get(name, name)]
        voxscreen = self.release.voxscreen if self.release else VOXSCREEN
        path = os.pathsep.join([str(Path(voxscreen).parent), os.environ["PATH"]])
        env = environment() | {"PATH": path} | self.loopback.environment(name, service)
        return command or self.loopback.command(name, service), env

    def _finish(self, name):
        command, env = self.container(name)
        done = subprocess.run(command, env=env, capture_output=True, text=True, cwd=self.folder)
        assert done.returncode == 0, done.stdout + done.stderr

    def _describe_servers(self):
        port = self.loopback.port("postgres", 5432)
        postgres = Postgres(*self.container("postgres"), port, self.folder / "postgres.log")
        self.processes["postgres"], self._ready["postgres"] = postgres, postgres.accepts
        checks = {"minio": f"{self.minio_url}/minio/health/cluster", "mailpit": f"{self.mailpit_url}/readyz"}
        for name, url in checks.items():
            command, env = self.container(name)
            self.processes[name] = Process([program(name), *command], env, self.folder / f"{name}.log")
            self._ready[name] = partial(answers, url)

    def _start_service(self, name):
        self.processes[name] = Process(*self.container(name), self.folder / f"{name}.log", cwd=self.folder)
        self._ready[name] = partial(answers, f"{self.metrics_url(name)}/readyz")
        self.processes[name].start()

    def run(self, *arguments, input=None):
        """Runs a `voxscreen` command in the container that docs/operations.md names for it."""
        places = {"users": "gateway"} | (
            {} if self.release else dict.fromkeys(("backup", "restore", "clients"), "operator")
        )
        name = places.get(arguments[0], "data-manager")
        command, env = self.container(name, ["voxscreen", *map(str, arguments)])
        return subprocess.run(command, env=env, input=input, capture_output=True, text=True)

    def engine(self):
        return sa.create_engine(self.processes["postgres"].url, poolclass=sa.NullPool)

    def s3(self):
        return boto3.client(
            "s3",
            endpoint_url=self.minio_url,
            region_name="us-east-1",
            aws_access_key_id=self.services["minio"]["environment"]["MINIO_ROOT_USER"],
            aws_secret_access_key=(self.loopback.volume("secrets") / "voxscreen_s3_secret_key").read_text(),
        )

    def object_keys(self):
        pages = self.s3().get_paginator("list_objects_v2").paginate(Bucket="voxscreen")
        return {entry["Key"] for page in pages for entry in page.get("Contents", ())}

    def metrics_url(self, name):
        return f"http://127.0.0.1:{self.loopback.port(name, 9100)}"

    def metrics_urls(self):
        return [self.metrics_url(name) for name in self._replicas]

    def logs(self):
        """Of the five services and their replicas."""
        return "".join(
            run.log.read_text() for name, run in self.processes.items() if name.startswith(SERVICES)
        )
