apiVersion: v1
kind: ConfigMap
metadata:
  name: anamnesis
data:
  ANAMNESIS_QDRANT_URL: http://qdrant:6334
  ANAMNESIS_QDRANT_LAYOUT: patient
---
# The root key and the erasure ledger, which every process writes to. Back it up apart from the database.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: anamnesis-keys
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
# Models, and imported terminologies. It holds no patient data.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: anamnesis-shared
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
