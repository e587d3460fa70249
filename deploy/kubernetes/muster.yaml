# This service is for finding each copy's metrics, also while it is not ready.
apiVersion: v1
kind: Service
metadata:
  name: muster
  labels: {app.kubernetes.io/name: muster}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: muster}
  ports:
    - {name: http, port: 4280}
---
# This one leads to a copy that is ready, for the HTTP API and the console. Both ask for a token.
apiVersion: v1
kind: Service
metadata:
  name: muster-api
spec:
  selector: {app.kubernetes.io/name: muster}
  ports:
    - {name: http, port: 4280}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
spec:
  replicas: 2
  strategy:
    # A new copy has read the ledger before an old one hands over. That takes a third node.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: muster}
  template:
    metadata:
      labels: {app.kubernetes.io/name: muster}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: muster}
      containers:
        - name: muster
          image: muster
          args:
            - serve
            - --replicas=3
            - --http=:4280
            # Any other name is refused. Add an Ingress's.
            - --console-host=muster-api
            - --console-host=muster-api.$(NAMESPACE)
            - --console-host=muster-api.$(NAMESPACE).svc
            - --console-host=muster-api.$(NAMESPACE).svc.cluster.local
            - --log-format=json
            - --nats-monitor=http://nats-0.nats:8222,http://nats-1.nats:8222,http://nats-2.nats:8222
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: muster, key: NATS_SERVICE_PASSWORD}
            - name: NATS_URL
              value: nats://service:$(PASSWORD)@nats-0.nats:4222,nats://service:$(PASSWORD)@nats-1.nats:4222,nats://service:$(PASSWORD)@nats-2.nats:4222
            # For commands that are run in the container, such as doctor.
            - {name: MUSTER_INBOX_PREFIX, value: _INBOX_default._service}
            - name: MUSTER_CONSOLE_TOKEN
              valueFrom:
                secretKeyRef: {name: muster, key: MUSTER_CONSOLE_TOKEN, optional: true}
          ports:
            - {name: http, containerPort: 4280}
          # It answers from the start and whether or not NATS does, so an outage restarts no copy.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          # No limit on the processor: a throttled copy misses its renewals and is deposed.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      # For the bodies of items and the text of mail, which would otherwise stay in memory.
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: muster
spec:
  minAvailable: 1
  # While NATS is down no copy is ready, and that must not keep a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: muster}
