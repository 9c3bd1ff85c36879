# Set POSTGRES_PASSWORD and LIMEN_TOKEN first, then: docker compose up --scale worker=4
x-limen: &limen
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy

x-database-access: &database-access
  LIMEN_DATABASE: postgresql://limen@database/limen
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: limen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=limen]
      interval: 3s
      retries: 20

  api:
    <<: *limen
    command: [serve, --workers, "0"]
    environment:
      <<: *database-access
      LIMEN_TOKEN: ${LIMEN_TOKEN:?Set LIMEN_TOKEN}
    ports:
      - ${LIMEN_PUBLISH:-127.0.0.1:8000}:8000

  worker:
    <<: *limen
    command: [worker]
    environment: *database-access
    healthcheck:
      disable: true

volumes:
  database:
