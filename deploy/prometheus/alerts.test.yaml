rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy cluster is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="anamnesis", role="conversation"}', values: 1x40}
      - {series: 'up{job="anamnesis", role="ingest"}', values: 1x40}
      - {series: 'up{job="anamnesis", role="worker"}', values: 1x40}
      - {series: 'anamnesis_request_seconds_count{route="/v1/ingest", status="200"}', values: 0+1000x40}
      - {series: 'anamnesis_request_seconds_count{route="/v1/ingest", status="503"}', values: 0+1x40}
      - {series: 'anamnesis_index_searches_total{source="scan_behind"}', values: 0+5x40}
      - {series: 'anamnesis_index_outbox_charts{state="waiting"}', values: 7x40}
      - {series: anamnesis_index_collections, values: 5x40}
      - {series: anamnesis_index_collection_cap, values: 0x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 40m, exp_samples: []}
  - name: every alert can fire
    interval: 1m
    input_series:
      - {series: 'up{job="anamnesis", role="conversation"}', values: 1x40}
      - {series: 'up{job="anamnesis", role="ingest"}', values: 1x40}
      - {series: 'up{job="anamnesis", role="worker"}', values: 0x40}
      - {series: 'anamnesis_request_seconds_count{route="/v1/ingest", status="503"}', values: 0+10x40}
      - {series: 'anamnesis_request_seconds_bucket{route="/v1/patients/{id}/ask", le="1"}', values: 0+1x40}
      - {series: 'anamnesis_request_seconds_bucket{route="/v1/patients/{id}/ask", le="5"}', values: 0+10x40}
      - {series: 'anamnesis_request_seconds_bucket{route="/v1/patients/{id}/ask", le="+Inf"}', values: 0+10x40}
      - {series: 'anamnesis_shed_requests_total{reason="process"}', values: 0+1x40}
      - {series: 'anamnesis_records_total{outcome="rejected"}', values: 0+1x40}
      - {series: 'anamnesis_jobs_total{outcome="failed"}', values: 0+1x40}
      - {series: 'anamnesis_index_searches_total{source="scan_down"}', values: 0+1x40}
      - {series: anamnesis_index_outbox_oldest_seconds, values: 0+60x40}
      - {series: 'anamnesis_index_outbox_charts{state="over_cap"}', values: 1x40}
      - {series: anamnesis_index_collections, values: 900x40}
      - {series: anamnesis_index_collection_cap, values: 1000x40}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 40m
        exp_samples: [{labels: "{}", value: 10}]
