global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Alerts reach a person only through an Alertmanager: list yours here.
alerting:
  alertmanagers:
    - static_configs:
        - targets: []

scrape_configs:
  - job_name: voxscreen
    # Docker's DNS answers with every replica, so scaling needs no change here.
    dns_sd_configs:
      - names: [gateway, data-manager, signal-worker, ml-worker, notifier]
        type: A
        port: 9100
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: container
    metric_relabel_configs:
      # voxscreen_failed_jobs has a `job` label of its own, which Prometheus would rename.
      - source_labels: [exported_job]
        regex: (.+)
        target_label: queue
      - regex: exported_job
        action: labeldrop
