# For `promtool test rules`: each alert is quiet while all is well, and fires when it is not.
rule_files:
  - ../../infra/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: ServiceDown
    interval: 1m
    input_series:
      - series: 'voxscreen_ready{container="gateway"}'
        values: '1x20'
      - series: 'voxscreen_ready{container="data-manager"}'
        values: '1x20'
      - series: 'voxscreen_ready{container="signal-worker"}'
        values: '1x20'
      - series: 'voxscreen_ready{container="ml-worker"}'
        values: '1x10 stale'
      - series: 'voxscreen_ready{container="notifier"}'
        values: '1x20'
    alert_rule_test:
      - { alertname: ServiceDown, eval_time: 10m, exp_alerts: [] }
      - alertname: ServiceDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, container: ml-worker }
            exp_annotations:
              summary: No replica of ml-worker answers

  - name: ServiceNotReady
    interval: 1m
    input_series:
      - series: 'voxscreen_ready{container="notifier", instance="a"}'
        values: '0x20'
      - series: 'voxscreen_ready{container="notifier", instance="b"}'
        values: '1x10 0x10'
    alert_rule_test:
      - { alertname: ServiceNotReady, eval_time: 10m, exp_alerts: [] }
      - alertname: ServiceNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, container: notifier }
            exp_annotations:
              summary: notifier cannot reach the database or the object store

  - name: RequestsFailing
    interval: 1m
    input_series:
      - series: 'voxscreen_http_requests_total{service="gateway", status="200"}'
        values: '0+100x40'
      - series: 'voxscreen_http_requests_total{service="gateway", status="503"}'
        values: '0+1x20 30+10x19'
    alert_rule_test:
      - { alertname: RequestsFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: RequestsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: Over 2% of requests end in a server error

  - name: QueueStalled
    interval: 1m
    input_series:
      - series: 'voxscreen_queue_age_seconds{queue="score"}'
        values: '1x10 60+60x10'
      - series: 'voxscreen_queue_age_seconds{queue="send_mail"}'
        values: '600x20'
    alert_rule_test:
      - { alertname: QueueStalled, eval_time: 10m, exp_alerts: [] }
      - alertname: QueueStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: page, queue: score }
            exp_annotations:
              summary: A job has waited in the score queue for over two minutes

  - name: QueueLong
    interval: 1m
    input_series:
      - series: 'voxscreen_queue_depth{queue="extract"}'
        values: '1000x5 0x5 600x15'
    alert_rule_test:
      - { alertname: QueueLong, eval_time: 15m, exp_alerts: [] }
      - alertname: QueueLong
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: ticket, queue: extract }
            exp_annotations:
              summary: The extract queue holds over 500 jobs

  - name: DecisionsSlow
    interval: 1m
    input_series:
      - series: 'voxscreen_stage_seconds_bucket{stage="upload_to_decision", le="10.0"}'
        values: '0+10x30 305+5x40'
      - series: 'voxscreen_stage_seconds_bucket{stage="upload_to_decision", le="30.0"}'
        values: '0+10x70'
      - series: 'voxscreen_stage_seconds_bucket{stage="upload_to_decision", le="+Inf"}'
        values: '0+10x70'
    alert_rule_test:
      - { alertname: DecisionsSlow, eval_time: 30m, exp_alerts: [] }
      - alertname: DecisionsSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: One patient in twenty waits over 10 s for the result of the quality check

  - name: JobsFailed
    interval: 1m
    input_series:
      - series: 'voxscreen_failed_jobs{queue="extract"}'
        values: '0x5 1x5'
    alert_rule_test:
      - { alertname: JobsFailed, eval_time: 5m, exp_alerts: [] }
      - alertname: JobsFailed
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: page, queue: extract }
            exp_annotations:
              summary: Work in the extract queue was given up

  - name: DeliveriesFailing
    interval: 1m
    input_series:
      - series: 'voxscreen_delivery_failures_total{kind="mail"}'
        values: '0 3x30 4x9 5x9 6x9'
    alert_rule_test:
      - { alertname: DeliveriesFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: DeliveriesFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: page, kind: mail }
            exp_annotations:
              summary: Clinicians are not getting notifications by mail

  - name: ManyRetakes
    interval: 1m
    input_series:
      - series: 'voxscreen_outcomes_total{outcome="healthy"}'
        values: '0+1x200'
      - series: 'voxscreen_outcomes_total{outcome="retake"}'
        values: '0x60 2+2x140'
    alert_rule_test:
      - { alertname: ManyRetakes, eval_time: 60m, exp_alerts: [] }
      - alertname: ManyRetakes
        eval_time: 150m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Over 30% of recordings end as a retake

  - name: ScoresDrifting
    interval: 1h
    input_series:
      - series: 'voxscreen_score_drift{version="abc", instance="a"}'
        values: '0x24 1x2 0x24 1x24'
      - series: 'voxscreen_score_drift{version="abc", instance="b"}'
        values: '0x24 1x2 0x24 1x24'
    alert_rule_test:
      - { alertname: ScoresDrifting, eval_time: 34h, exp_alerts: [] }
      - alertname: ScoresDrifting
        eval_time: 74h
        exp_alerts:
          - exp_labels: { severity: ticket, version: abc }
            exp_annotations:
              summary: The scores of model abc have drifted

  - name: ModelsDiffer
    interval: 1m
    input_series:
      - series: 'voxscreen_model_info{version="abc", instance="a"}'
        values: '1x60'
      - series: 'voxscreen_model_info{version="abc", instance="b"}'
        values: '1x20 stale'
      - series: 'voxscreen_model_info{version="def", instance="b"}'
        values: '_x21 1x39'
    alert_rule_test:
      - { alertname: ModelsDiffer, eval_time: 30m, exp_alerts: [] }
      - alertname: ModelsDiffer
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: The ML workers run different models
