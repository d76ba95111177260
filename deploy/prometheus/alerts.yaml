# They expect each process to be scraped with the labels job="anamnesis" and role.
groups:
  - name: anamnesis
    rules:
      - alert: AnamnesisRoleDown
        expr: >-
          absent(up{job="anamnesis", role="conversation"} == 1)
          or absent(up{job="anamnesis", role="ingest"} == 1)
          or absent(up{job="anamnesis", role="worker"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No process of one of the three roles answers. `anamnesis doctor` checks the settings.
      - alert: AnamnesisErrors
        expr: >-
          sum(rate(anamnesis_request_seconds_count{status=~"5.."}[5m]))
          / sum(rate(anamnesis_request_seconds_count{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of requests fail. A 503 is the database, or overload.
      - alert: AnamnesisSlowAnswers
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(anamnesis_request_seconds_bucket{route="/v1/patients/{id}/query"}[5m]))) > 0.25
          or histogram_quantile(0.5,
          sum by (le) (rate(anamnesis_request_seconds_bucket{route="/v1/patients/{id}/ask"}[5m]))) > 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Answers are slow. Look at the chart cache's hit rate, and at the database.
      - alert: AnamnesisOverloaded
        expr: sum by (reason) (rate(anamnesis_shed_requests_total[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Requests are being refused for overload. Add processes, or find the client that floods.
      - alert: AnamnesisRecordsRejected
        expr: >-
          sum(rate(anamnesis_records_total{outcome=~"rejected|held"}[30m]))
          / sum(rate(anamnesis_records_total[30m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Over 5% of records reach no chart. `anamnesis pending list` says why.
      - alert: AnamnesisJobsFailing
        expr: sum(increase(anamnesis_jobs_total{outcome="failed"}[30m])) > 2
        labels: {severity: ticket}
        annotations:
          summary: Several jobs have failed in half an hour.
      - alert: AnamnesisQdrantDown
        expr: sum(rate(anamnesis_index_searches_total{source="scan_down"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Qdrant does not answer. Recall is still right, since it scans the sealed vectors.
      - alert: AnamnesisIndexBehind
        expr: max(anamnesis_index_outbox_oldest_seconds) > 900
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: A chart has waited 15 minutes for Qdrant. An erased patient's vectors may still be there.
      - alert: AnamnesisChartsNotIndexed
        expr: max by (state) (anamnesis_index_outbox_charts{state=~"over_cap|failed"}) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Some charts are left out of Qdrant. The worker's log says why; `anamnesis reindex` tries again.
      - alert: AnamnesisCollectionsNearCap
        expr: max(anamnesis_index_collections / (anamnesis_index_collection_cap > 0)) > 0.8
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Qdrant has 80% of the collections allowed. Move a large tenant to the partitioned layout.
