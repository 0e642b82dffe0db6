# Airflow with Celery workers. docs/airflow.md says how to make the .env file that holds the three secrets.

x-environment: &environment
  BICRAWL_DATABASE: postgresql://bicrawl:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/bicrawl
  BICRAWL_BROKER: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  BICRAWL_SECRET: ${BICRAWL_SECRET:?set it in .env}
  BICRAWL_PROXY: ${BICRAWL_PROXY:-}

x-bicrawl: &bicrawl
  build: .
  init: true
  restart: unless-stopped

services:
  postgres:
    image: postgres:17
    command: postgres -c max_connections=200 -c shared_buffers=256MB -c work_mem=32MB
    environment:
      POSTGRES_USER: bicrawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 512m
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket.
      test: pg_isready -h 127.0.0.1 -U bicrawl
      interval: 5s
      retries: 60
    restart: unless-stopped

  redis:
    image: redis:7
    user: redis
    init: true
    # The password goes in through standard input, to stay off the command line.
    command: [sh, -c, 'echo "requirepass $$REDISCLI_AUTH" | redis-server - --appendonly yes']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      retries: 60
    restart: unless-stopped

  # The API server with the UI, the scheduler and the DAG processor.
  airflow:
    <<: *bicrawl
    command: [bicrawl, up]
    environment:
      <<: *environment
      BICRAWL_HOST: 0.0.0.0  # inside the container
      BICRAWL_PORT: "8080"
      BICRAWL_PAIR: ${BICRAWL_PAIR:-}
      BICRAWL_CONTACT: ${BICRAWL_CONTACT:-}
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    volumes: ["home:/corpus"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: >-
        curl -fsS --noproxy '*' http://127.0.0.1:$$BICRAWL_PORT/api/v2/monitor/health
        | grep -q '"scheduler":{"status":"healthy"'
      interval: 10s
      start_period: 5m

  worker:
    <<: *bicrawl
    command: [bicrawl, worker]
    environment:
      <<: *environment
      BICRAWL_API: http://airflow:8080
      BICRAWL_SLOTS: ${BICRAWL_SLOTS:-4}
    deploy:
      replicas: 2
    depends_on:
      airflow: {condition: service_healthy}
    healthcheck:
      test: >-
        CELERY_BROKER_URL=$$BICRAWL_BROKER celery inspect ping --timeout 3 | grep -q "@$$(hostname): OK"
      interval: 1m
      start_period: 2m

volumes:
  postgres:
  redis:
  home:
