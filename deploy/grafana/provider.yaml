apiVersion: 1
providers:
  - name: anamnesis
    options:
      path: /etc/grafana/dashboards
