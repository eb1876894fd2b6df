# One Serai, with its volume. First create its token:
#   kubectl create secret generic serai --from-literal=token="$(openssl rand -hex 32)"
apiVersion: v1
kind: ConfigMap
metadata:
  name: serai
data:
  serai.yaml: |
    project: shop
    topics:
      orders:
        subscriptions:
          billing: {}
---
apiVersion: v1
kind: Service
metadata:
  name: serai
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: serai
  ports:
    - name: pubsub
      port: 8085
      targetPort: pubsub
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: serai
spec:
  # A second replica would be a second broker, with other messages.
  replicas: 1
  serviceName: serai
  selector:
    matchLabels:
      app.kubernetes.io/name: serai
  template:
    metadata:
      labels:
        app.kubernetes.io/name: serai
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: serai
          # Put your registry in front.
          image: serai:0.2.0
          args: [run, /etc/serai/serai.yaml, --data, /var/lib/serai/data, --host, 0.0.0.0, --port, "8085"]
          env:
            - name: SERAI_TOKEN
              valueFrom:
                secretKeyRef:
                  name: serai
                  key: token
          ports:
            - name: pubsub
              containerPort: 8085
          # Neither a backlog nor a source's outage fails these: a restart would cure neither.
          startupProbe:
            httpGet: {path: /q/health/live, port: pubsub}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /q/health/live, port: pubsub}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /q/health/ready, port: pubsub}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/serai}
            - {name: topology, mountPath: /etc/serai, readOnly: true}
            # RocksDB unpacks its native library here.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: topology
          configMap:
            name: serai
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
