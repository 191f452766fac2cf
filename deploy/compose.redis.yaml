# Weir on Redis. Set both secrets (openssl rand -hex 32), then: docker compose -f deploy/compose.redis.yaml up
name: weir
services:
  weir:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports:
      - 127.0.0.1:7480:7480
    environment:
      WEIR_STORE_URL: redis://redis:6379
      WEIR_FILES_STORE: /var/lib/weir/files
      WEIR_AUTH_ADMIN_KEY: ${WEIR_AUTH_ADMIN_KEY:?set it to a long random text}
      WEIR_AUTH_TOKEN_SECRET: ${WEIR_AUTH_TOKEN_SECRET:?set it to a long random text}
      WEIR_DRAIN_TIMEOUT: 30s
    volumes:
      - files:/var/lib/weir
    stop_grace_period: 35s
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy
  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
volumes:
  files:
  redis:
