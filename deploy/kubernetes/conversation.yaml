apiVersion: apps/v1
kind: Deployment
metadata:
  name: conversation
spec:
  replicas: 2
  selector:
    matchLabels: {app: anamnesis, role: conversation}
  template:
    metadata:
      labels: {app: anamnesis, role: conversation}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      # Requests under way get 30 seconds.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: anamnesis
          image: anamnesis
          args: [serve, --listen, "0.0.0.0:8080", --role, conversation]
          envFrom:
            - configMapRef: {name: anamnesis}
            - secretRef: {name: anamnesis}
          ports:
            - {name: http, containerPort: 8080}
          # The first start downloads the models.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          # Not /readyz: a restart does not bring the database back.
          livenessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /var/lib/anamnesis/keys}
            - {name: shared, mountPath: /var/lib/anamnesis/data, subPath: data}
            - {name: shared, mountPath: /var/lib/anamnesis/models, subPath: models}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: keys
          persistentVolumeClaim: {claimName: anamnesis-keys}
        - name: shared
          persistentVolumeClaim: {claimName: anamnesis-shared}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: conversation
spec:
  selector: {app: anamnesis, role: conversation}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: conversation
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: anamnesis, role: conversation}
