# POSTGRES_PASSWORD=$(openssl rand -hex 24) docker compose --file deploy/compose.yaml up
# Keep that password, in deploy/.env for instance. The log has the link that creates the admin.
name: switchboard

services:
  switchboard:
    build: ..
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    environment:
      DATABASE_URL: postgres://switchboard:${POSTGRES_PASSWORD:?}@postgres/switchboard
      REDIS_URL: redis://redis
      SWITCHBOARD_PUBLIC_URL: ${SWITCHBOARD_PUBLIC_URL:-http://localhost:8000}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [data:/data]
    init: true
    # Running turns get 25 seconds.
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: switchboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, switchboard]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7
    # It holds nothing that has to last.
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  data:
  postgres:
