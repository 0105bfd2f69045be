# Two replicas on PostgreSQL, with a Dask cluster for training and large batches.
#   POSTGRES_PASSWORD=letters-and-digits docker compose up --build
# One replica prints the first key, once.
x-whytree: &whytree
  build: .
  restart: unless-stopped

services:
  api:
    <<: *whytree
    deploy:
      replicas: 2
    ports:
      - "127.0.0.1:8000-8001:8000"
    environment:
      WHYTREE_DATABASE_URL: postgresql://whytree:${POSTGRES_PASSWORD:?set a password}@database/whytree
      WHYTREE_SCHEDULER: tcp://scheduler:8786
    stop_grace_period: 70s
    depends_on:
      database:
        condition: service_healthy
      scheduler:
        condition: service_started

  # Whoever can reach Dask can run code on it, so its ports are never published.
  scheduler:
    <<: *whytree
    command: dask scheduler --no-dashboard
    healthcheck:
      disable: true

  worker:
    <<: *whytree
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    healthcheck:
      disable: true

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: whytree
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U whytree
      interval: 2s

volumes:
  database:
