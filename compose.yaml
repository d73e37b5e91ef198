# See docs/deployment.md. Secrets go in a file .env beside this one.
name: threatres

x-threatres: &threatres
  build: .
  image: threatres
  pull_policy: never
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    THREATRES_DATABASE_URL: postgresql://threatres:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/threatres
  volumes:
    - home:/var/lib/threatres
    # The UI cancels a run through a socket that the daemon keeps in this folder.
    - sockets:/tmp
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 1gb
    # A failed statement can carry a record or a supplier's name, so statements are not logged.
    command: -c shared_buffers=1GB -c work_mem=64MB -c max_wal_size=4GB -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: threatres
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U threatres
      interval: 5s
      retries: 20

  daemon:
    <<: *threatres
    command: daemon

  # Dagster's UI has no accounts, so it is published on loopback only.
  ui:
    <<: *threatres
    command: ui --no-daemon --host 0.0.0.0
    ports:
      - 127.0.0.1:3000:3000

  dashboard:
    <<: *threatres
    command: serve --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000

volumes:
  home:
  postgres:
  sockets:
