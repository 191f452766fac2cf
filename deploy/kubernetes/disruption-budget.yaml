apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir
spec:
  maxUnavailable: 1
  selector:
    # Standbys count as unavailable, and would block every eviction.
    matchLabels: { app: weir, role: active }
