apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: anamnesis
spec:
  tls:
    - {hosts: [anamnesis.example.org], secretName: anamnesis-tls}
  rules:
    - host: anamnesis.example.org
      http:
        # /metrics needs no token, so it is not among them.
        paths:
          - {path: /v1/ingest, pathType: Prefix, backend: {service: {name: ingest, port: {name: http}}}}
          - {path: /v1/uploads, pathType: Prefix, backend: {service: {name: ingest, port: {name: http}}}}
          - {path: /v1/pending, pathType: Prefix, backend: {service: {name: ingest, port: {name: http}}}}
          - {path: /v1/reprocess, pathType: Prefix, backend: {service: {name: ingest, port: {name: http}}}}
          - {path: /v1, pathType: Prefix, backend: {service: {name: conversation, port: {name: http}}}}
          - {path: /console, pathType: Prefix, backend: {service: {name: conversation, port: {name: http}}}}
          - {path: /openapi.json, pathType: Exact, backend: {service: {name: conversation, port: {name: http}}}}
---
# Only Anamnesis reaches Qdrant, and Qdrant reaches nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: qdrant
spec:
  podSelector:
    matchLabels: {app: qdrant}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: anamnesis}
      ports:
        - {port: 6334}
