# Put two passwords in .env, then: docker compose up --detach --scale worker=4
# docs/launching.md has the rest.

x-optsvc: &optsvc
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy

x-storage: &storage
  OPTSVC_STORAGE: postgresql://optsvc@database/optsvc
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

services:
  database:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=${OPTSVC_MAX_CONNECTIONS:-200}"]
    environment:
      POSTGRES_USER: optsvc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports:
      - ${OPTSVC_DATABASE_ADDRESS:-127.0.0.1}:${OPTSVC_DATABASE_PORT:-5432}:5432
    volumes:
      - studies:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's first-run server answers on its socket before it is ready.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=optsvc"]
      interval: 2s
      retries: 30

  dashboard:
    <<: *optsvc
    command: ["dashboard", "--host", "0.0.0.0"]
    environment:
      <<: *storage
      OPTSVC_DASHBOARD_PASSWORD: ${OPTSVC_DASHBOARD_PASSWORD:?set OPTSVC_DASHBOARD_PASSWORD in .env}
    ports:
      - ${OPTSVC_DASHBOARD_ADDRESS:-127.0.0.1}:${OPTSVC_DASHBOARD_PORT:-8080}:8080

  worker:
    <<: *optsvc
    command: ["worker"]
    environment:
      <<: *storage
      # Containers cannot see each other's share of the cores, so each takes this many.
      OMP_NUM_THREADS: ${OPTSVC_WORKER_THREADS:-1}

volumes:
  studies:
