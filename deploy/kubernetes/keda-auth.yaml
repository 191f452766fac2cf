apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: weir-monitor
spec:
  secretTargetRef:
    - { parameter: token, name: weir, key: WEIR_AUTH_MONITOR_KEY }
