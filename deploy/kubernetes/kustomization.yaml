# PostgreSQL and the Secret `anamnesis` are yours to provide. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: anamnesis
images:
  - {name: anamnesis, newName: registry.example.org/anamnesis, newTag: 0.2.0}
resources:
  - settings.yaml
  - conversation.yaml
  - ingest.yaml
  - worker.yaml
  - qdrant.yaml
  - network.yaml
