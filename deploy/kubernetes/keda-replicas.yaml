# Follows Weir's own signal: utilisation, streams and lag. Needs keda-auth.yaml, and replaces hpa.yaml.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: weir
spec:
  scaleTargetRef: { name: weir }
  minReplicaCount: 2
  maxReplicaCount: 20
  pollingInterval: 5
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 0 } # The signal already falls slowly.
  triggers:
    - type: metrics-api
      metricType: AverageValue # With a target of 1, the value is the number of pods.
      metadata:
        url: http://weir.weir.svc:7480/v1/scale
        valueLocation: replicas.desired
        targetValue: "1"
        authMode: bearer
      authenticationRef: { name: weir-monitor }
