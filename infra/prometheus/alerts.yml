# docs/operations.md says what to do on each alert. Every process reports the same queues, hence `max`.
groups:
  - name: voxscreen
    rules:
      - alert: ServiceDown
        # A stopped container leaves Docker's DNS, so its `up` is not 0 but absent.
        expr: |
          absent(voxscreen_ready{container="gateway"})
          or absent(voxscreen_ready{container="data-manager"})
          or absent(voxscreen_ready{container="signal-worker"})
          or absent(voxscreen_ready{container="ml-worker"})
          or absent(voxscreen_ready{container="notifier"})
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No replica of {{ $labels.container }} answers"

      - alert: ServiceNotReady
        expr: max by (container) (voxscreen_ready) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.container }} cannot reach the database or the object store"

      - alert: RequestsFailing
        expr: |
          sum(rate(voxscreen_http_requests_total{service="gateway", status=~"5.."}[10m]))
          / sum(rate(voxscreen_http_requests_total{service="gateway"}[10m])) > 0.02
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Over 2% of requests end in a server error

      - alert: QueueStalled
        expr: max by (queue) (voxscreen_queue_age_seconds{queue!~"send_mail|post_webhook|send_push"}) > 120
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "A job has waited in the {{ $labels.queue }} queue for over two minutes"

      - alert: QueueLong
        expr: max by (queue) (voxscreen_queue_depth) > 500
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "The {{ $labels.queue }} queue holds over 500 jobs"

      - alert: DecisionsSlow
        expr: |
          histogram_quantile(0.95,
            sum by (le) (rate(voxscreen_stage_seconds_bucket{stage="upload_to_decision"}[15m]))) > 10
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: One patient in twenty waits over 10 s for the result of the quality check

      - alert: JobsFailed
        expr: max by (queue) (voxscreen_failed_jobs) > 0
        labels: { severity: page }
        annotations:
          summary: "Work in the {{ $labels.queue }} queue was given up"

      - alert: DeliveriesFailing
        # The window is longer than the ten minutes between late attempts.
        expr: sum by (kind) (increase(voxscreen_delivery_failures_total[12m])) > 0
        for: 15m
        labels: { severity: page }
        annotations:
          summary: "Clinicians are not getting notifications by {{ $labels.kind }}"

      - alert: ManyRetakes
        expr: |
          sum(increase(voxscreen_outcomes_total{outcome="retake"}[6h]))
          / (sum(increase(voxscreen_outcomes_total[6h])) > 20) > 0.3
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: Over 30% of recordings end as a retake

      - alert: ScoresDrifting
        # Most of a day, since a busy clinic's latest scores are those of the last few minutes.
        expr: avg by (version) (avg_over_time(voxscreen_score_drift[1d])) > 0.5
        for: 6h
        labels: { severity: ticket }
        annotations:
          summary: "The scores of model {{ $labels.version }} have drifted"

      - alert: ModelsDiffer
        expr: count(count by (version) (voxscreen_model_info)) > 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The ML workers run different models
