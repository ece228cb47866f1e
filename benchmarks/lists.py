"""Every list, filter, search, trend, statistic and chore, in a small clinic and a large one.

Both run at once and take turns at each request, so that whatever else the machine does falls on both.
It can only add time, so each one's fastest turn counts.
"""

import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.large_clinic import (
    ALSO_LONG,
    EMAIL,
    FAMILY_NAMES,
    FIRST_NAMES,
    LONG,
    RARE_NAME,
    WEEKLY,
    context_of,
    large_clinic,
    numbered_id,
)
from benchmarks.load import SHAPES, Client
from benchmarks.measuring import elapsed_ms, table
from tests.support.service_clients import add_client, connect
from voxscreen.clinic import activity
from voxscreen.clinic.failed_jobs import forget_moot
from voxscreen.clinic.monitoring.drift import clinic_drift
from voxscreen.data_manager.changes.numbering import number_changes
from voxscreen.data_manager.inbox.shelving import shelve_handed_over
from voxscreen.data_manager.recordings.loose_objects import expire_audio, sweep
from voxscreen.ml_worker.features import drop_expired_features
from voxscreen.notifier.alerting import remind_patients
from voxscreen.notifier.announcing import escalate, send_digests

SMALL = 10_000


def _days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"


def _poll(client, path):
    etag = client.ask("GET", path)[0].headers["etag"]
    return partial(client.ask, "GET", path, **{"If-None-Match": etag})


def _worklist_queries(client):
    yield "worklist", ""
    yield "worklist, next page", f"cursor={client.get('/v1/assessments')['next_cursor']}"
    yield "worklist, one patient's newest", f"patient_id={numbered_id(LONG)}&order=newest"
    for query in (
        *("worrying=true", "status=failed", "reviewed=true&outcome=pathological"),
        *("status=decided&outcome=borderline", "status=pending&outcome=retake"),
    ):
        yield f"worklist?{query}", query
    # The small clinic has only so many retakes, and a longer page would take longer to send.
    yield "worklist?status=decided&outcome=retake", "status=decided&outcome=retake&limit=15"


def _searches():
    common, family = FIRST_NAMES[0], FAMILY_NAMES
    return {
        "nobody": "zulu",
        "five patients": RARE_NAME,
        "an identifier": "7000074",
        "one letter": "m",
        "two common prefixes": "ma+jo",
        "the commonest first name": common,
        "the commonest whole name": f"{common}+{family[0]}",
        "two common names that nobody has both of": f"{common}+{FIRST_NAMES[1]}",
        **{f"family name number {place}": family[place - 1] for place in (3, 10, 30, 100)},
    }


def _reads(clinic, clinician):
    """By name: who asks, and for what."""
    doctor, admin = Client(clinic, clinician), Client(clinic, clinic.admin)
    phone = Client(clinic, clinician.pair(numbered_id(WEEKLY)))
    record = Client(clinic, connect(clinic, add_client(clinic)))
    for name, query in _worklist_queries(doctor):
        yield name, doctor, f"/v1/assessments?{query}"
    for name, words in _searches().items():
        yield f"worklist, search for {name}", doctor, f"/v1/assessments?q={words}"
        yield f"patients, search for {name}", doctor, f"/v1/patients?q={words}"
    for path in (
        *("patients", "patients?identifier=MRN%7C7000074", "notifications", "notifications?unread=true"),
        f"patients/namesakes?name={FIRST_NAMES[0]}+{FAMILY_NAMES[0]}&birth_date=1999-01-01",
        *("overdue", "overdue/count", "clinicians"),
    ):
        yield path.partition("&")[0], doctor, f"/v1/{path}"
    weekly, long = f"/v1/patients/{numbered_id(WEEKLY)}", f"/v1/patients/{numbered_id(LONG)}"
    for part in ("assessments", "withdrawn", "milestones", "schedule", "audit", "devices"):
        yield f"a patient's {part}", doctor, f"{long}/{part}"
    for part in ("trend", "comparison", "progress.pdf"):
        yield f"{part} of 50 sittings", doctor, f"{weekly}/{part}"
    for part in ("trend", "comparison"):
        yield f"{part} of 1,000 sittings", doctor, f"{long}/{part}"
    yield "CSV of one patient", doctor, f"/v1/exports/assessments.csv?patient_id={numbered_id(WEEKLY)}"
    for part in ("", "/duplicates", "/fhir"):
        yield f"an assessment{part}", doctor, f"/v1/assessments/{numbered_id(WEEKLY)}{part}"
    for path in ("me", "me/assessments", "me/messages", "me/schedule", "me/push"):
        yield path, phone, f"/v1/{path}"
    yield "changes", record, "/v1/changes"
    yield "changes since a day", record, f"/v1/changes?since={_days_ago(500)}"
    yield "a service client's search", record, "/v1/patients?identifier=MRN|7000074"
    yield from ((path, admin, f"/v1/{path}") for path in ("status", "users", "webhooks"))
    for name, query in {
        "all": "",
        "without lists": "lists=false",
        "a rare action": "action=create_user",
        "an actor": f"actor_id={clinician.id}",
        "a month": f"since={_days_ago(500)}&until={_days_ago(470)}",
        "a reference": f"reference={numbered_id(WEEKLY)[:8]}",
        "a patient and an actor": f"patient_id={numbered_id(LONG)}&actor_id={clinician.id}",
    }.items():
        yield f"audit, {name}", admin, f"/v1/audit?{query}"


def _writes(clinic, clinician):
    """Each correction takes another assessment of one long history."""
    doctor, today = Client(clinic, clinician), f"{datetime.now(UTC):%Y-%m-%d}"
    patient = clinician.enrol()
    phone, turns = Client(clinic, clinician.pair(patient)), count()
    waiting = doctor.get(f"/v1/patients/{numbered_id(ALSO_LONG)}/assessments?limit=100")["items"]

    def mend(method, action, body):
        return lambda: doctor.send(method, f"/v1/assessments/{waiting.pop()['id']}/{action}", body)

    def change(method, part, body):
        return lambda: doctor.send(method, f"/v1/patients/{patient}/{part}", body(next(turns)))

    def enrol():
        number = {"system": "benchmark", "value": f"{patient}-{next(turns)}"}
        details = {"name": "Test Patient", "birth_date": "1970-01-01", "sex": "male", "identifiers": [number]}
        return doctor.send("POST", "/v1/patients", details)

    yield "enrol", enrol
    yield "add findings", mend("PUT", "findings", {"confirmed": "healthy"})
    yield "withdraw", mend("POST", "withdraw", {"reason": "A test"})
    yield "correct a date", mend("PUT", "date", {"reason": "A test", "recorded_at": _days_ago(3)})
    yield "move", mend("POST", "move", {"reason": "A test", "patient_id": clinician.enrol()})
    milestone, plan = {"day": today, "kind": "other"}, {"next_due_on": today}
    yield "add a milestone", change("POST", "milestones", lambda n: milestone | {"note": str(n)})
    yield "set a schedule", change("PUT", "schedule", lambda n: plan | {"every_days": 7 + n % 7})
    yield "enrol and merge", change("POST", "merge", lambda n: {"duplicate_id": enrol()["id"]})
    yield "answers alone", partial(phone.send, "POST", "/v1/me/answers", {"smoking": True})


def _chores(context, version):
    def drift():
        with context.database.read() as connection:
            clinic_drift(connection, version)

    chores = escalate, send_digests, remind_patients, forget_moot, number_changes, shelve_handed_over
    for chore in (*chores, expire_audio, sweep, drop_expired_features):
        yield f"chore: {chore.__name__}", partial(chore, context)
    yield "chore: compact activity", partial(activity.compact, context.database)
    yield "chore: drift", drift


def _work(clinic):
    clinician = clinic.log_in(EMAIL)
    doctor = Client(clinic, clinician)
    work = {name: partial(client.ask, "GET", path) for name, client, path in _reads(clinic, clinician)}
    work["worklist, unchanged (304)"] = _poll(doctor, "/v1/assessments")
    work["trend of 1,000 sittings, unchanged (304)"] = _poll(
        doctor, f"/v1/patients/{numbered_id(LONG)}/trend"
    )
    metrics = f"{clinic.deployment.metrics_urls()[-1]}/metrics"
    work["/metrics"] = lambda: build_opener(ProxyHandler({})).open(metrics).read()
    # A clinic that was kept may have been filled under another model than today's.
    version = doctor.get(f"/v1/assessments/{numbered_id(WEEKLY)}")["report"]["model_version"]
    work["a model's record"] = partial(doctor.ask, "GET", f"/v1/performance?model_version={version}")
    work |= _chores(context_of(clinic.deployment, audio_retention_days=36_000), version)
    return work | dict(_writes(clinic, clinician))


def _compare(small, large, turns):
    for name in small:
        pair = small[name], large[name]
        slow = max(map(elapsed_ms, pair)) > 300
        times = [list(map(elapsed_ms, pair)) for _ in range(5 if slow else turns)]
        few, many = map(min, zip(*times, strict=True))
        yield name, few, many, many / few


def run(options):
    sizes = SMALL, 30_000 if options.quick else 1_000_000
    for shape in options.shape or SHAPES:
        with ExitStack() as stack:
            folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            clinics = [stack.enter_context(large_clinic(shape, size, folder)) for size in sizes]
            rows = _compare(*map(_work, clinics), 5 if options.quick else 12)
            header = ("", *(f"{size:,}" for size in sizes), "ratio (target 2)")
            table(f"The fastest turn's ms, by number of assessments, {shape}", header, rows)
