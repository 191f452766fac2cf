# The Secret `weir` adds WEIR_STORE_URL, WEIR_AUTH_TOKEN_SECRET and the keys; see docs/capacity.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  WEIR_SERVER_LISTEN: 0.0.0.0:7480
  WEIR_SERVER_THREADS: "1" # As many as the pods' CPU request.
  WEIR_DRAIN_DELAY: 5s # For every node to stop routing to the pod.
  WEIR_DRAIN_TIMEOUT: 30s
