global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: anamnesis
    # By DNS, so that every replica of a service is found.
    dns_sd_configs:
      - names: [conversation, ingest, worker]
        type: A
        port: 8080
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: role
