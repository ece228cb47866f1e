"""Whether memory stays flat over 10,000 recordings."""

from benchmarks.load import Upload, deployed, memory_mb
from benchmarks.measuring import table
from benchmarks.services import burst


def run(options):
    uploads = 50 if options.quick else 500
    for shape in options.shape or ["compose"]:
        with deployed(shape) as clinic:
            email, pair = clinic.new_user().email, Upload(1.26, ["voice", "egg"])
            clinician = clinic.log_in(email)
            patients, readings = [clinician.enrol() for _ in range(40)], {}
            for turn in range(1, 11):
                burst(clinic, clinic.log_in(email), patients, pair, uploads)
                if turn in (1, 5, 10):
                    readings[f"{2 * turn * uploads:,} recordings"] = memory_mb(clinic.deployment)
        names = [
            name for name in next(iter(readings.values())) if name not in ("postgres", "minio", "mailpit")
        ]
        rows = [(name, *(reading[name] for reading in readings.values())) for name in names]
        table(f"MB with helper processes, {shape} (target 350 a service)", ("service", *readings), rows)
