"""What goes wrong in each shape. Each fault returns once the deployment is ready again."""

import signal
import time
from functools import partial

import psutil
import sqlalchemy as sa

from tests.faults.mishaps import filled, frozen
from tests.support.compose import SERVERS
from tests.support.compose_file import SERVICES
from tests.support.deployment import answers, eventually

WORKERS = ("signal-worker", "ml-worker", "notifier")
_OUTAGE_S = 1
_FROZEN_S = 5
# Long enough for every client to give up on the server.
_HANG_S = 14


class ComposeFaults:
    def __init__(self, deployment):
        self.deployment, self.takeovers_s = deployment, []
        self._database = sa.create_engine(deployment.engine().url, pool_pre_ping=True)
        self._disk = deployment.processes["postgres"].folder
        # A worker that is removed for good is succeeded by a replica of another name.
        self._names = {name: name for name in (*SERVICES, *SERVERS)}

    def one_round(self, number):
        """Over three rounds each worker is frozen and removed, and each server both stopped and killed."""
        restarts = (self.crash, self.restart)
        return [
            *(partial(self.kill, service) for service in SERVICES),
            *(partial(restarts[(number + turn) % 2], server) for turn, server in enumerate(SERVERS)),
            partial(self.hang, ("postgres", "minio")[number % 2]),
            partial(self.cut_connections),
            *([partial(self.fill_the_databases_disk)] if self._disk.is_mount() else []),
            partial(self.freeze, WORKERS[number % 3]),
            partial(self.remove, WORKERS[(number + 1) % 3]),
        ]

    def close(self):
        self._database.dispose()

    def _jobs_in_hand(self, process):
        held = (
            "SELECT workflow_uuid FROM dbos.workflow_status WHERE status = 'PENDING' AND executor_id LIKE :id"
        )
        with self._database.connect() as connection:
            return set(connection.scalars(sa.text(held), {"id": f"%-{process.popen.pid}-%"}))

    def _freeze_in_a_job(self, process):
        def caught():
            if self._jobs_in_hand(process):
                process.send(signal.SIGSTOP)
                time.sleep(0.05)
                if jobs := self._jobs_in_hand(process):
                    return jobs
                process.send(signal.SIGCONT)
            return None

        return eventually(caught, timeout_s=90, every_s=0.005)

    def _time_takeover(self, jobs, started):
        unfinished = sa.text(
            "SELECT count(*) FROM dbos.workflow_status "
            "WHERE workflow_uuid = ANY(:jobs) AND status <> 'SUCCESS'"
        )

        def finished():
            with self._database.connect() as connection:
                return not connection.scalar(unfinished, {"jobs": list(jobs)})

        eventually(finished, timeout_s=90, every_s=0.1)
        self.takeovers_s.append(time.monotonic() - started)

    def kill(self, service):
        process = self.deployment.processes[self._names[service]]
        if service in WORKERS:
            self._freeze_in_a_job(process)
        process.kill()
        self.deployment.revive(self._names[service])

    def crash(self, server):
        self.deployment.processes[server].kill()
        time.sleep(_OUTAGE_S)
        self.deployment.revive(server)

    def restart(self, server):
        self.deployment.processes[server].stop()
        time.sleep(_OUTAGE_S)
        self.deployment.revive(server)

    def hang(self, server):
        with frozen(self.deployment.processes[server]):
            time.sleep(_HANG_S)

    def cut_connections(self):
        """Every one at once, in the middle of whatever it was doing."""
        others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
        with self._database.connect() as connection:
            assert connection.execute(sa.text(f"{others} AND pid <> pg_backend_pid()")).all()

    def fill_the_databases_disk(self):
        """PostgreSQL may stop when its log has no room. Docker would start it again."""
        postgres = self.deployment.processes["postgres"]
        complaints = postgres.log.read_text().count("No space left")
        with filled(self._disk):
            eventually(lambda: postgres.log.read_text().count("No space left") > complaints, timeout_s=90)
            time.sleep(_OUTAGE_S)
        eventually(
            lambda: postgres.accepts() or (postgres.popen.poll() is not None and postgres.start()),
            timeout_s=90,
        )

    def freeze(self, service):
        """It wakes only once another has finished its jobs, and then goes on with them itself."""
        process, replica = (
            self.deployment.processes[self._names[service]],
            self.deployment.add_replica(service),
        )
        try:
            self._time_takeover(self._freeze_in_a_job(process), time.monotonic())
        finally:
            process.send(signal.SIGCONT)
        self.deployment.wait_until_ready(self._names[service])
        assert self.deployment.processes[replica].stop() == 0
        self.deployment.remove(replica)

    def remove(self, service):
        name, self._names[service] = self._names[service], self.deployment.add_replica(service)
        jobs, started = self._freeze_in_a_job(self.deployment.processes[name]), time.monotonic()
        self.deployment.remove(name)
        self._time_takeover(jobs, started)


class EmbeddedFaults:
    takeovers_s = ()

    def __init__(self, deployment, mailpit):
        self.deployment, self._mailpit, self._database = deployment, mailpit, deployment.engine()

    def one_round(self, number):
        others = (self.restart_mail_server, self.freeze, self.stop)
        return [partial(fault) for fault in (self.kill, self.kill_helpers, others[number % 3], self.kill)]

    def close(self):
        self._database.dispose()

    def _wait_for_a_job(self):
        with self._database.connect() as connection:
            running = sa.text("SELECT count(*) FROM workflow_status WHERE status = 'PENDING'")
            eventually(lambda: connection.scalar(running), timeout_s=90, every_s=0.005)

    def kill(self):
        self._wait_for_a_job()
        self.deployment.process.kill()
        self.deployment.start()

    def stop(self):
        self._wait_for_a_job()
        assert self.deployment.stop() == 0
        self.deployment.start()

    def kill_helpers(self):
        """As the kernel does when memory runs out."""
        self._wait_for_a_job()
        for helper in psutil.Process(self.deployment.process.popen.pid).children():
            helper.kill()

    def freeze(self):
        self._wait_for_a_job()
        self.deployment.process.send(signal.SIGSTOP)
        time.sleep(_FROZEN_S)
        self.deployment.process.send(signal.SIGCONT)

    def restart_mail_server(self):
        self._mailpit.kill()
        time.sleep(_OUTAGE_S)
        self._mailpit.start()
        self._mailpit.wait_until(lambda: answers(f"{self._mailpit.url}/readyz"))
