apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: { app: weir } # Standbys too, once they are ready.
  ports:
    - { name: http, port: 7480, targetPort: http }
