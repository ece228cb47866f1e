"""The worklist, search and a trend as the database grows. One clinician has every patient: the worst case."""

import json
import random
from datetime import UTC, date, datetime, timedelta
from functools import partial
from uuid import UUID

import sqlalchemy as sa

from benchmarks.load import SHAPES, Client, Upload, deployed
from benchmarks.measuring import median_ms, table
from voxscreen.clinic import tables
from voxscreen.clinic.assessments import rank
from voxscreen.clinic.names import search_keys
from voxscreen.runtime.storage.columns import metadata

PER_PATIENT = 20
FIRST_NAMES = ("alpha", "bravo", "charlie", "delta", "echo")
START = datetime(2024, 1, 1, tzinfo=UTC)


def _insert(connection, table_, rows):
    if connection.dialect.name == "sqlite":
        connection.execute(sa.insert(table_), rows)
        return
    with connection.connection.cursor().copy(f"COPY {table_.name} ({', '.join(rows[0])}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(
                [json.dumps(value) if isinstance(value, list) else value for value in row.values()]
            )


def _history(chance, template, patient_id):
    for _ in range(PER_PATIENT):
        probability, reviewed = chance.random(), chance.random() < 0.8
        state = template | {
            "id": str(UUID(int=chance.getrandbits(128))),
            "patient_id": patient_id,
            "recorded_at": START + timedelta(days=700 * chance.random()),
            "created_at": START + timedelta(days=700 * chance.random()),
            "probability": probability,
            "outcome": ("healthy", "borderline", "pathological")[int(3 * probability)],
            "reviewed": reviewed,
            "verdict": "healthy" if reviewed else None,
        }
        yield state | {"rank": rank(state)}


def _add_patients(connection, numbers, clinician_id, template):
    """Straight into the tables that lists read: a million uploads would take hours."""
    chance, rows = (
        random.Random(numbers[0]),
        {name: [] for name in ("patients", "name_words", "care_teams", "assessments")},
    )
    for number in numbers:
        key, words = str(UUID(int=chance.getrandbits(128))), (FIRST_NAMES[number % 5], f"n{number}x")
        words += ("foxtrot",) if 20 <= number < 25 else ()
        details = {"birth_date": date(1960, 1, 1), "sex": "unknown", "created_at": START}
        rows["patients"].append({"id": key, "name": " ".join(words)} | details)
        rows["name_words"] += [{"patient_id": key, "word": word} for word in search_keys(" ".join(words))]
        rows["care_teams"].append({"patient_id": key, "user_id": clinician_id, "sort_name": " ".join(words)})
        rows["assessments"] += _history(chance, template, key)
    rows["worklist"] = [
        {"assessment_id": state["id"], "user_id": clinician_id}
        | {
            name: state[name]
            for name in ("patient_id", "rank", "status", "outcome", "created_at", "model_version")
        }
        for state in rows["assessments"]
    ]
    for name, batch in rows.items():
        _insert(connection, metadata.tables[name], batch)


def _time_lists(client):
    def get(path):
        return json.loads(client.ask("GET", path)[1])

    patient = get("/v1/patients?q=n7x")["items"][0]["id"]
    paths = {
        "worklist": "/v1/assessments",
        "its next page": f"/v1/assessments?cursor={get('/v1/assessments')['next_cursor']}",
        "reviewed and pathological": "/v1/assessments?reviewed=true&outcome=pathological",
        "failed (none)": "/v1/assessments?status=failed",
        "decided and retake (none)": "/v1/assessments?status=decided&outcome=retake",
        "search, two common words, never together": "/v1/assessments?q=al+br",
        "a model's record": "/v1/performance",
        "search, one patient": "/v1/assessments?q=n7x",
        "search, five patients": "/v1/assessments?q=foxtrot",
        "search, a fifth of all patients": "/v1/assessments?q=delta",
        "search, two words": "/v1/assessments?q=charlie+n7x",
        "search, nobody": "/v1/assessments?q=zulu",
        "patients": "/v1/patients",
        "patients, searched": "/v1/patients?q=foxtrot",
        "a patient's trend": f"/v1/patients/{patient}/trend",
    }
    return {name: median_ms(partial(client.ask, "GET", path), 31) for name, path in paths.items()}


def run(options):
    sizes = (1000, 10_000, 100_000) if options.quick else (1000, 100_000, 1_000_000)
    for shape in options.shape or SHAPES:
        with deployed(shape) as clinic:
            clinician, timed, patients = clinic.new_user(), [], 0
            Client(clinic, clinician).decide(clinician.enrol(), Upload(1.26, ["voice"]))
            with clinic.deployment.engine().connect() as connection:
                template = connection.execute(sa.select(tables.assessments)).one()._asdict() | {
                    "escalate_at": None
                }
                if shape == "embedded":
                    connection.exec_driver_sql("PRAGMA cache_size = -2000000")
                for size in sizes:
                    for first in range(patients, size // PER_PATIENT, 2500):
                        _add_patients(
                            connection,
                            range(first, min(first + 2500, size // PER_PATIENT)),
                            clinician.id,
                            template,
                        )
                        connection.commit()
                    patients = size // PER_PATIENT
                    if shape == "compose":
                        # What autovacuum does by itself within a minute.
                        connection.exec_driver_sql("ANALYZE")
                        connection.commit()
                    timed.append(_time_lists(Client(clinic, clinic.log_in(clinician.email))))
        rows = [
            (name, *(at[name] for at in timed), max(at[name] for at in timed[1:]) / timed[0][name])
            for name in timed[0]
        ]
        header = ("request", *(f"{size:,}" for size in sizes), "worst ratio (target 2)")
        table(f"Median ms over HTTP by number of assessments, {shape}", header, rows)
