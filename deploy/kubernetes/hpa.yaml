# Scales on CPU alone. Use this or keda-replicas.yaml, never both.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: weir
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: weir }
  minReplicas: 2 # baseline, from weir plan
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
