# Workers for the queue "pictures", scaled by KEDA on flyball's advice.
# This manifest has not been run on a cluster.
#
# It needs KEDA, an image of yours that holds flyball and the command, a NATS
# server with JetStream, and a queue that `flyball queue submit` has made:
#
#   kubectl create secret generic nats --from-literal=NATS_URL=nats://nats:4222 --from-literal=NATS_TOKEN="$(cat token)"
#   kubectl apply -n default -f flyball.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pictures-worker
spec:
  selector:
    matchLabels: {app: pictures-worker}
  template:
    metadata:
      labels: {app: pictures-worker}
    spec:
      terminationGracePeriodSeconds: 60 # longer than --grace
      containers:
        - name: worker
          image: your-image
          command: [flyball, queue, work, pictures, --grace, 50s, --retries, "3", --, "convert {} {.}.jpg"]
          envFrom:
            - secretRef: {name: nats}
          resources:
            limits: {cpu: "2", memory: 2Gi} # flyball reads these
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pictures-status
spec:
  replicas: 1 # it learns as it watches, so two would disagree
  selector:
    matchLabels: {app: pictures-status}
  template:
    metadata:
      labels: {app: pictures-status}
    spec:
      containers:
        - name: status
          image: your-image
          command: [flyball, queue, status, pictures, --listen, ":8080", --max-replicas, "100"]
          envFrom:
            - secretRef: {name: nats}
          readinessProbe:
            httpGet: {path: /, port: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: pictures-status
spec:
  selector: {app: pictures-status}
  ports:
    - port: 8080
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: pictures-worker
spec:
  scaleTargetRef: {name: pictures-worker}
  minReplicaCount: 0
  maxReplicaCount: 100
  pollingInterval: 5
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp: # the default only doubles the pods every 15 s, which is too slow for --within
          stabilizationWindowSeconds: 0
          policies:
            - {type: Pods, value: 100, periodSeconds: 15} # as many as maxReplicaCount
        scaleDown:
          stabilizationWindowSeconds: 0 # the advice learns by seeing what fewer workers do
  triggers:
    - type: metrics-api
      metricType: AverageValue # so that the number of pods is the value over the target
      metadata:
        url: http://pictures-status.default.svc:8080/
        valueLocation: replicas
        targetValue: "1"
