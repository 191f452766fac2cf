apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir
spec:
  # The autoscaler owns `replicas`; a count here would reset it at every apply.
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: { app: weir, role: active }
  template:
    metadata:
      labels: { app: weir, role: active }
    spec:
      # drain.delay and drain.timeout, and five seconds to exit.
      terminationGracePeriodSeconds: 40
      # Service links would set WEIR_PORT and the like, which are not settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: weir }
      containers:
        - name: weir
          image: weir
          args: [serve]
          envFrom:
            - configMapRef: { name: weir }
            - secretRef: { name: weir }
          ports:
            - { name: http, containerPort: 7480 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
