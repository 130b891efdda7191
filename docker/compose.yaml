# cp .env.example .env, fill it in, then: docker compose up --detach --build
# The first sign-in link is in: docker compose logs prepare
name: dflweb

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-dflweb: &dflweb
  <<: *service
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  read_only: true
  cap_drop: [ALL]
  networks: [front, back]
  volumes:
    - data:/data # The secret key, made at the first start.
    - /tmp # Uploads on their way in.
  environment:
    DFLWEB_PUBLIC_URL: ${DFLWEB_PUBLIC_URL:?set it in docker/.env}
    DFLWEB_DATABASE_URL: postgres://dflweb:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/dflweb
    DFLWEB_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
    # No web port is published, so requests come only from the proxy, which sets X-Forwarded-For.
    DFLWEB_TRUSTED_PROXIES: "*"
    DFLWEB_LOG_FORMAT: json
    DFLWEB_LOG_LEVEL: ${DFLWEB_LOG_LEVEL:-}
    DFLWEB_METRICS_TOKEN: ${DFLWEB_METRICS_TOKEN:-}
    DFLWEB_EMAIL_URL: ${DFLWEB_EMAIL_URL:-}
    DFLWEB_EMAIL_FROM: ${DFLWEB_EMAIL_FROM:-}
    DFLWEB_ALLOW_PRIVATE_DESTINATIONS: ${DFLWEB_ALLOW_PRIVATE_DESTINATIONS:-}
    DFLWEB_API_REQUESTS_PER_SECOND: ${DFLWEB_API_REQUESTS_PER_SECOND:-}
  depends_on:
    prepare:
      condition: service_completed_successfully

x-web: &web
  <<: *dflweb
  command: [web, --host, 0.0.0.0, --port, "8000"] # The image's health check asks /healthz.

x-worker: &worker
  <<: *dflweb
  healthcheck:
    test: [CMD-SHELL, 'test -n "$$(find /tmp/alive -mmin -1)"']
    interval: 20s
    start_period: 60s

services:
  prepare:
    <<: *dflweb
    command: [prepare]
    restart: "no"
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy

  # For another web process, add a service here and its name to PROXY_UPSTREAMS below.
  web-1: *web
  web-2: *web

  jobs:
    <<: *worker
    command: [worker, jobs, --alive, /tmp/alive]
    cpu_shares: 256 # Live frames come first.

  quick:
    <<: *worker
    command: [worker, quick, --alive, /tmp/alive]

  beat:
    <<: *worker
    command: [worker, beat, --alive, /tmp/alive]

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    networks: [back]
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: dflweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dflweb]
      interval: 5s
      start_period: 60s

  # Holds nothing that the database does not, so it keeps nothing on disk.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]
    networks: [back]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  proxy:
    <<: *service
    image: caddy:2
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    ports: ["80:80", "443:443"]
    networks: [front]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    environment:
      DFLWEB_PUBLIC_URL: ${DFLWEB_PUBLIC_URL:?set it in docker/.env}
      PROXY_TLS: ${PROXY_TLS:?set it in docker/.env}
      PROXY_UPSTREAMS: web-1:8000 web-2:8000
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2020/"]
      interval: 10s
    depends_on: [web-1, web-2]

networks:
  front:
  back:
    internal: true

volumes:
  data:
  postgres:
  certificates:
