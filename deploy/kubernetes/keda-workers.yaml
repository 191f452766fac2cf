# Scales your Deployment of workers for the job type `report`; copy it for each type. Needs keda-auth.yaml.
# Write a dot in a type's name as \. in valueLocation.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: report-worker
spec:
  scaleTargetRef: { name: report-worker }
  minReplicaCount: 1
  maxReplicaCount: 50
  pollingInterval: 5
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 0 } # The signal already falls slowly.
  triggers:
    - type: metrics-api
      metricType: AverageValue # The pods are the value divided by the target.
      metadata:
        url: http://weir.weir.svc:7480/v1/scale
        valueLocation: workers.report.desired
        targetValue: "1" # How many jobs a pod runs at once.
        authMode: bearer
      authenticationRef: { name: weir-monitor }
