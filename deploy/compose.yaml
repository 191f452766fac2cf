# Weir on PostgreSQL. Set the three secrets (openssl rand -hex 32), then: docker compose -f deploy/compose.yaml up
name: weir
services:
  weir:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports:
      - 127.0.0.1:7480:7480
    environment:
      WEIR_STORE_URL: postgres://weir@postgres:5432/weir
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
      WEIR_FILES_STORE: /var/lib/weir/files
      WEIR_AUTH_ADMIN_KEY: ${WEIR_AUTH_ADMIN_KEY:?set it to a long random text}
      WEIR_AUTH_TOKEN_SECRET: ${WEIR_AUTH_TOKEN_SECRET:?set it to a long random text}
      WEIR_DRAIN_TIMEOUT: 30s
    volumes:
      - files:/var/lib/weir
    stop_grace_period: 35s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: weir
      POSTGRES_DB: weir
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that makes the database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, weir]
      interval: 2s
volumes:
  files:
  postgres:
