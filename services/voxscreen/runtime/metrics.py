"""The Prometheus metrics. docs/operations.md says what to do when one goes wrong."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

REQUESTS = Counter("voxscreen_http_requests", "HTTP replies", ["service", "status"])
STAGE_SECONDS = Histogram("voxscreen_stage_seconds", "Time spent in a stage", ["stage"], buckets=_SECONDS)
OUTCOMES = Counter("voxscreen_outcomes", "Revisions decided", ["outcome"])
DELIVERY_FAILURES = Counter("voxscreen_delivery_failures", "Failed attempts at mail and webhooks", ["kind"])
QUEUE_DEPTH = Gauge("voxscreen_queue_depth", "Jobs waiting or running", ["queue"])
QUEUE_AGE = Gauge("voxscreen_queue_age_seconds", "Age of the oldest job waiting or running", ["queue"])
FAILED_JOBS = Gauge("voxscreen_failed_jobs", "Jobs that were given up and await an operator", ["job"])
MODEL = Gauge("voxscreen_model_info", "1 for the model that this ML worker runs", ["version"])
SCORE_DRIFT = Gauge("voxscreen_score_drift", "1 while the clinic's scores by it have drifted", ["version"])
READY = Gauge("voxscreen_ready", "1 when this process can do its work")
