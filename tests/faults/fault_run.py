"""Faults under steady uploads, and then the reckoning: none lost, stuck, decided twice or untold."""

import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import count
from unittest.mock import patch

import httpx
import sqlalchemy as sa

from tests.faults.faults import ComposeFaults, EmbeddedFaults
from tests.faults.traffic import Traffic
from tests.support.clinic import Clinic, ok
from tests.support.compose import Composed
from tests.support.compose_file import program
from tests.support.compose_postgres import Postgres
from tests.support.deployment import Embedded, Process, answers, environment, eventually, free_port
from voxscreen.clinic import tables
from voxscreen.runtime.jobs.tables import failed_jobs

SETTINGS = {"uploads_per_minute": 6000, "orphan_grace_s": 10, "chore_interval_s": 1}
_UNFINISHED = {
    "pending assessments": sa.select(tables.assessments.c.id).filter_by(status="pending"),
    "unannounced events": sa.select(tables.events.c.id).filter_by(announced=False),
    "owed deliveries": sa.select(tables.deliveries.c.id),
    "loose objects": sa.select(tables.loose_objects.c.object_key),
}


@contextmanager
def compose_shape(folder):
    with (
        patch.object(Postgres, "disk_mb", 400),
        Composed(folder, **SETTINGS) as deployment,
        closing(ComposeFaults(deployment)) as faults,
    ):
        yield deployment, faults, deployment.mailpit_url


@contextmanager
def embedded_shape(folder):
    smtp_port, port = free_port(), free_port()
    places = [f"--smtp=127.0.0.1:{smtp_port}", f"--listen=127.0.0.1:{port}", f"--database={folder}/mail.db"]
    command = [program("mailpit"), "--disable-version-check", "--smtp-disable-rdns", "--max=0", *places]
    mailpit = Process(command, environment(), folder / "mailpit.log")
    mailpit.url = f"http://127.0.0.1:{port}"
    mail = {
        "smtp_host": "127.0.0.1",
        "smtp_port": smtp_port,
        "smtp_security": "none",
        "mail_from": "voxscreen@clinic.example",
    }
    mailpit.start()
    try:
        mailpit.wait_until(lambda: answers(f"{mailpit.url}/readyz"))
        with (
            Embedded(folder, **SETTINGS, **mail) as deployment,
            closing(EmbeddedFaults(deployment, mailpit)) as faults,
        ):
            yield deployment, faults, mailpit.url
    finally:
        mailpit.stop()


SHAPES = {"embedded": embedded_shape, "composed": compose_shape}


def _rows(engine, table):
    wanted = [column for column in table.columns if column.name not in ("features", "report", "result")]
    with engine.connect() as connection:
        return connection.execute(sa.select(*wanted)).all()


def _wait_until_drained(engine):
    deadline = time.monotonic() + 120
    while True:
        with engine.connect() as connection:
            left = {name: connection.scalars(query).all() for name, query in _UNFINISHED.items()}
        if not any(left.values()):
            return
        assert time.monotonic() < deadline, f"stuck: {left}"
        time.sleep(0.25)


def _check_none_lost(deployment, traffic, clinicians):
    engine = deployment.engine()
    uploads = {row.idempotency_key: row for row in _rows(engine, tables.uploads)}
    assert len(uploads) == len(traffic.acknowledged) == len(_rows(engine, tables.uploads))
    recordings, kept = _rows(engine, tables.recordings), defaultdict(dict)
    for row in recordings:
        original = clinicians[row.patient_id].get(f"/v1/recordings/{row.id}/original")
        kept[row.upload_id][row.channel] = sha256(original.content).hexdigest()
    for upload in traffic.acknowledged:
        assert uploads[upload.key].assessment_id == upload.assessment_id
        assert kept[uploads[upload.key].id] == upload.checksums
    assert deployment.object_keys() == {row.object_key for row in recordings}


def _check_each_decided_once(engine, traffic):
    assert _rows(engine, failed_jobs) == []
    assert {row.state for row in _rows(engine, tables.recordings)} == {"scored"}
    decisions = Counter(row.upload_id for row in _rows(engine, tables.revisions))
    assert decisions == {row.id: 1 for row in _rows(engine, tables.uploads)}
    sittings = {(upload.sitting, upload.assessment_id) for upload in traffic.acknowledged}
    assert len(sittings) == len(dict(sittings)) == len(_rows(engine, tables.assessments))
    return len(sittings)


def _check_all_told(engine, traffic, clinicians, mailpit_url):
    """Returns how many mails came, and how many of them were repeats."""
    events = _rows(engine, tables.events)
    first_news = Counter(event.assessment_id for event in events if event.kind == "decision")
    assert first_news == {upload.assessment_id: 1 for upload in traffic.acknowledged}
    inboxes = Counter((row.event_id, row.user_id) for row in _rows(engine, tables.notifications))
    assert inboxes == {(event.id, clinicians[event.patient_id].id): 1 for event in events}

    listing = httpx.get(f"{mailpit_url}/api/v1/messages?limit=100000", trust_env=False, timeout=60)
    mails = ok(listing)["messages"]
    # SMTP cannot deliver exactly once, so a repeat must carry the first one's Message-ID.
    distinct = {mail["MessageID"]: mail for mail in mails}.values()
    received = Counter((mail["To"][0]["Address"], mail["Subject"][-9:-1]) for mail in distinct)
    assert received == Counter((clinicians[e.patient_id].email, e.assessment_id[:8]) for e in events)
    return len(mails), len(mails) - len(distinct)


def fault_run(shape, folder, *, uploads, faults):
    """Runs whole rounds of faults until both counts are reached. Returns the run's figures."""
    with SHAPES[shape](folder) as (deployment, mishaps, mailpit_url):
        clinic, done, started = Clinic(deployment), Counter(), time.monotonic()
        with Traffic(clinic) as traffic:

            def let_some_through():
                goal = len(traffic.acknowledged) + uploads // faults
                eventually(lambda: traffic.check() or len(traffic.acknowledged) >= goal, timeout_s=120)

            for number in count():
                for fault in mishaps.one_round(number):
                    let_some_through()
                    fault()
                    done[" ".join([fault.func.__name__, *fault.args])] += 1
                if done.total() >= faults and len(traffic.acknowledged) >= uploads:
                    break
            let_some_through()
        duration_s, engine = time.monotonic() - started, deployment.engine()
        _wait_until_drained(engine)

        logins = {user.id: clinic.log_in(user.email) for user in traffic.clinicians}
        clinicians = {row.patient_id: logins[row.user_id] for row in _rows(engine, tables.care_teams)}
        _check_none_lost(deployment, traffic, clinicians)
        assessments = _check_each_decided_once(engine, traffic)
        mails, repeats = _check_all_told(engine, traffic, clinicians, mailpit_url)
        assert all(takeover_s <= 30 for takeover_s in mishaps.takeovers_s), mishaps.takeovers_s

        received = {row.id: row.created_at for row in _rows(engine, tables.uploads)}
        waits = [row.created_at - received[row.upload_id] for row in _rows(engine, tables.revisions)]
        return {
            "shape": shape,
            "duration_s": round(duration_s),
            "faults": done.total(),
            "faults_by_kind": dict(done),
            "uploads": len(traffic.acknowledged),
            "assessments": assessments,
            "attempts_turned_away": dict(traffic.refusals),
            "mails": mails,
            "repeated_mails": repeats,
            "longest_wait_for_a_decision_s": round(max(waits).total_seconds(), 1),
            "takeovers_s": [round(takeover_s, 1) for takeover_s in mishaps.takeovers_s],
        }
