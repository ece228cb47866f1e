"""A clinic of any size, made inside its database from one real sitting: a million uploads would take hours.

One clinician has every patient, which is the worst case. Names are as uneven as real ones, and histories
run from a few sittings to over a hundred. Three patients have the same history in a clinic of any size.
"""

import random
import shutil
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate, product

import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import PASSWORD, Clinic, ok
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually
from voxscreen.clinic import tables
from voxscreen.clinic.assessments import first_rank
from voxscreen.clinic.names import search_rows, sort_name
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.columns import metadata

EMAIL = "everyone@clinic.example"
PER_PATIENT = 20
LONG_HISTORY, WEEKLY_HISTORY = 1000, 50
LONG, ALSO_LONG, WEEKLY = range(3)
_SCATTER, _DAYS = 2654435761, 1000
_SYLLABLES = ["ma", "jo", "an", "sa", "ro", "le", "da", "ka", "be", "mi", "ti", "no", "ga", "wi", "hu", "pe"]
FIRST_NAMES = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=2)]
FAMILY_NAMES = ["".join(parts).title() + "n" for parts in product(_SYLLABLES, repeat=3)]
for _names in (FIRST_NAMES, FAMILY_NAMES):
    random.Random(0).shuffle(_names)
RARE_NAME, RARE_PATIENTS = "Foxtrot", range(20, 25)

_DIALECTS = {
    "sqlite": {
        "numbers": "(WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < {size} - 1) "
        "SELECT n FROM c) AS numbers",
        "id": "printf('%08x-0000-4000-8000-000000000000', ({0}) * {scatter} % 4294967296)",
        "moment": "datetime({0}, 'unixepoch') || '.000000'",
    },
    "postgresql": {
        "numbers": "generate_series(0, CAST({size} - 1 AS bigint)) AS n",
        "id": "(lpad(to_hex(({0}) * {scatter} % 4294967296), 8, '0') || '-0000-4000-8000-000000000000') "
        'COLLATE "C"',
        "moment": "to_timestamp({0})",
    },
}
# Each of a, b and c runs evenly from 0 to 999, without regard to the others.
_SITTINGS = """
CREATE TEMPORARY TABLE sittings AS
WITH drawn AS (
    SELECT n, n * 389 % 1009 * 1000 / 1009 AS a, n * 577 % 1013 * 1000 / 1013 AS b,
        n * 7919 % 100003 AS c, {start_s} + n * {span_s} / {size} AS at_s
    FROM {numbers}
), judged AS (
    SELECT n, a, b, at_s,
        CASE WHEN n % {long_step} < 2 THEN n % {long_step} WHEN n % {weekly_step} = 2 THEN 2
            ELSE 3 + c * (c + 20000) * ({patients} - 3) / 12003600009 END AS patient,
        CASE WHEN a < 550 THEN 'healthy' WHEN a < 800 THEN 'borderline' WHEN a < 998 THEN 'pathological'
            ELSE 'retake' END AS outcome,
        b >= 20 AND n < {size} * 9 / 10 AS reviewed
    FROM drawn
)
SELECT n, b, {id} AS id, {patient_id} AS patient_id, {moment} AS moment, outcome, reviewed,
    patient < 3 AS whole, CASE WHEN a < 998 THEN a / 1000.0 END AS probability,
    CASE WHEN reviewed THEN CASE WHEN a < 700 THEN 'healthy' ELSE 'pathological' END END AS verdict,
    CASE WHEN reviewed AND b > 900 THEN 'healthy' END AS confirmed,
    CASE WHEN reviewed THEN {reviewed} + 100000000000 - at_s
        ELSE CASE outcome WHEN 'healthy' THEN {healthy} WHEN 'borderline' THEN {borderline}
            WHEN 'retake' THEN {retake} ELSE {pathological} END + (1000 - a) * 100000000000 + at_s END AS rank
FROM judged
"""
_ABOUT = {"assessment_id": "s.id", "upload_id": "s.id", "event_id": "s.id", "review_id": "s.id"}
_ABOUT |= {"created_at": "s.moment", "recorded_at": "s.moment", "delivered_at": "s.moment"}
_ABOUT |= {
    name: f"s.{name}"
    for name in ("id", "patient_id", "outcome", "probability", "reviewed", "verdict", "confirmed", "rank")
}
# A table, which of the real sitting's rows is copied, for which sittings, and what else differs.
# Only the three patients whose pages are opened have whole reports and features.
_COPIES = (
    ("assessments", "TRUE", "TRUE", {"escalated": "NOT s.reviewed"}),
    ("worklist", "TRUE", "TRUE", {}),
    ("uploads", "TRUE", "TRUE", {"idempotency_key": "s.id"}),
    (
        "recordings",
        "t.channel = 'voice'",
        "TRUE",
        {"object_key": "'recordings/00/' || s.id", "sha256": "s.id", "features_expire_at": "NULL"}
        | {name: f"CASE WHEN s.whole THEN t.{name} END" for name in ("features", "result")},
    ),
    ("revisions", "TRUE", "TRUE", {"report": "CASE WHEN s.whole THEN t.report ELSE '{}' END"}),
    ("reviews", "TRUE", "s.reviewed", {}),
    ("messages", "TRUE", "s.reviewed", {}),
    ("events", "t.kind = 'decision'", "TRUE", {"dealt_with": "s.reviewed"}),
    ("inbox", "TRUE", "TRUE", {"id": None, "read": "s.reviewed"}),
    (
        "changes",
        "t.kind = 'assessment.review'",
        "TRUE",
        {"id": None, "patient_id": "NULL", "number": "s.n + 100", "numbered_at": "s.moment"},
    ),
    ("audit", "t.action = 'upload'", "TRUE", {"id": None, "subject_id": "s.id"}),
    (
        "audit",
        "t.action = 'review'",
        "TRUE",
        {"id": None, "action": "CASE WHEN s.b < 100 THEN 'review' ELSE 'see_in_list' END"},
    ),
)


def numbered_id(number):
    """Of the patient, or the assessment, with this number."""
    return f"{number * _SCATTER % 2**32:08x}-0000-4000-8000-000000000000"


def _insert(connection, table, rows):
    if connection.dialect.name == "sqlite":
        connection.execute(sa.insert(table), rows)
        return
    with connection.connection.cursor().copy(f"COPY {table.name} ({', '.join(rows[0])}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(list(row.values()))


def _names(count):
    """By Zipf's law: the commonest first name is a sixth of all, and the commonest family name a ninth."""
    chance = random.Random(1)
    first, family = (
        chance.choices(names, cum_weights=list(accumulate(1 / n for n in range(1, len(names) + 1))), k=count)
        for names in (FIRST_NAMES, FAMILY_NAMES)
    )
    return [f"{first[n]} {RARE_NAME if n in RARE_PATIENTS else family[n]}" for n in range(count)]


def _add_patients(connection, count, clinician_id):
    """Each has an identifier and a weekly schedule, and a fifth are overdue."""
    today, rows = datetime.now(UTC), {}
    details = {"birth_date": date(1960, 1, 1), "sex": "unknown", "created_at": today - timedelta(days=_DAYS)}
    weekly = {"every_days": 7, "first_due_on": today.date(), "time_zone": "UTC", "counts_from": today}
    for number, name in enumerate(_names(count)):
        key, record = numbered_id(number), f"{7_000_000 + number * 37}"
        due = today + timedelta(days=30 if number % 5 else -2 - number % 90)
        own, team = {"patient_id": key}, {"patient_id": key, "user_id": clinician_id}
        for table, added in {
            tables.patients: [{"id": key, "name": name} | details],
            tables.identifiers: [own | {"folded": f"mrn|{record}", "system": "MRN", "value": record}],
            tables.name_words: search_rows(key, name, [record]),
            tables.care_teams: [team | {"sort_name": sort_name(name)}],
            tables.schedules: [own | weekly | {"due_on": due.date(), "overdue_at": due}],
            tables.awaited: [team | {"overdue_at": due}],
        }.items():
            rows.setdefault(table, []).extend(added)
    for table, batch in rows.items():
        _insert(connection, table, batch)


def _add_sittings(connection, size):
    sql, span_s = _DIALECTS[connection.dialect.name], _DAYS * 86_400
    concerns = ("reviewed", "healthy", "borderline", "retake", "pathological")
    sittings = _SITTINGS.format(
        size=size,
        patients=size // PER_PATIENT,
        numbers=sql["numbers"].format(size=size),
        id=sql["id"].format("n", scatter=_SCATTER),
        patient_id=sql["id"].format("patient", scatter=_SCATTER),
        moment=sql["moment"].format("at_s"),
        start_s=int(datetime.now(UTC).timestamp()) - span_s - 3600,
        span_s=span_s,
        long_step=size // LONG_HISTORY,
        weekly_step=size // WEEKLY_HISTORY,
        **{concern: first_rank(concern) for concern in concerns},
    )
    connection.execute(sa.text(sittings))
    for name, model, which, own in _COPIES:
        columns = metadata.tables[name].c.keys()
        values = {column: (_ABOUT | own).get(column, f't."{column}"') for column in columns}
        values = {f'"{column}"': value for column, value in values.items() if value}
        for statement in (
            f"CREATE TEMPORARY TABLE t AS SELECT * FROM {name} t WHERE {model} LIMIT 1",
            f"INSERT INTO {name} ({', '.join(values)}) SELECT {', '.join(values.values())} "
            f"FROM sittings s CROSS JOIN t WHERE {which}",
            "DROP TABLE t",
        ):
            connection.execute(sa.text(statement))


def _fill(engine, size, clinician_id):
    """Indexes are built last, which is many times quicker."""
    filled = {"name_words", *(name for name, *_ in _COPIES)}
    indexes = [index for name in filled for index in metadata.tables[name].indexes]
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if embedded := engine.dialect.name == "sqlite":
            hurry = "cache_size = -3000000", "journal_mode = OFF", "synchronous = OFF", "temp_store = MEMORY"
        else:
            hurry = "session_replication_role = replica", "maintenance_work_mem = '1GB'"
        for setting in hurry:
            connection.exec_driver_sql(f"{'PRAGMA' if embedded else 'SET'} {setting}")
        connection.exec_driver_sql("BEGIN")
        for index in indexes:
            index.drop(connection)
        _add_patients(connection, size // PER_PATIENT, clinician_id)
        _add_sittings(connection, size)
        for index in indexes:
            index.create(connection)
        connection.exec_driver_sql("COMMIT")
        # Autovacuum does this by itself in a clinic that grows.
        connection.exec_driver_sql("PRAGMA journal_mode = WAL" if embedded else "VACUUM ANALYZE")


class _KeptComposed(Composed):
    """Its database outlives it, in its folder."""

    def _describe_servers(self):
        super()._describe_servers()
        if (self.folder / "database").exists():
            shutil.move(self.folder / "database", self.processes["postgres"].data)

    def __exit__(self, *error):
        self.stop()
        if "postgres" in self.processes:
            shutil.move(self.processes["postgres"].data, self.folder / "database")
            self.processes["postgres"].remove()


def _send_one_sitting(clinic):
    user = {"email": EMAIL, "name": "Clinician", "password": PASSWORD, "role": "clinician"}
    ok(clinic.admin.post("/v1/users", json=user))
    clinician = clinic.log_in(EMAIL)
    phone = clinician.pair(clinician.enrol())
    decided = clinician.settled(phone.upload(voice=sounds.voice(), speech=sounds.speech()))
    eventually(lambda: clinician.items("/v1/notifications"))
    ok(clinician.review(decided, message="Rest your voice."))
    eventually(lambda: phone.items("/v1/me/messages"))
    return clinician.id


def context_of(deployment, **settings):
    """To run a chore in this process, on the deployment's database."""
    if deployment.shape == "embedded":
        return Context(Settings(data_dir=deployment.data_dir, **settings))
    address = deployment.engine().url.render_as_string(hide_password=False)
    return Context(Settings(data_dir=deployment.folder, database_url=address, **settings))


@contextmanager
def large_clinic(shape, size, folder, **settings):
    """A running clinic of `size` assessments. One that is already in the folder is used again."""
    folder /= f"{shape}-{size}"
    kind = Embedded if shape == "embedded" else _KeptComposed
    if not (filled := folder / "filled").exists():
        shutil.rmtree(folder, ignore_errors=True)
    with kind(folder, uploads_per_minute=10**6, **settings) as deployment:
        clinic = Clinic(deployment)
        if not filled.exists():
            clinician_id = _send_one_sitting(clinic)
            deployment.stop()
            if shape == "compose":
                deployment.start_servers()
            _fill(deployment.engine(), size, clinician_id)
            filled.touch()
            deployment.start()
        yield clinic
