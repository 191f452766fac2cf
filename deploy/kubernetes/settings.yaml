# The Secret `weir` adds WEIR_STORE_URL (PostgreSQL or Redis), WEIR_AUTH_TOKEN_SECRET and the keys; see docs/capacity.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  WEIR_SERVER_LISTEN: 0.0.0.0:7480
  WEIR_SERVER_THREADS: "1" # As many as the pods' CPU request.
  WEIR_DRAIN_DELAY: 5s # For every node to stop routing to the pod.
  WEIR_DRAIN_TIMEOUT: 30s
  # The ranges that clusters give their pods and nodes, so that users behind an ingress do not share its address's
  # limits. Whoever calls from these can name any address: narrow them to your ingress's if you can.
  WEIR_NET_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,fc00::/7
