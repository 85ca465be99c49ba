# The whole gateway on one machine, with the demo's shop: docker compose up --wait. See docs/compose.md.
name: counterfoil

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-image: &image
  <<: *confined
  image: counterfoil:local
  pull_policy: never
  read_only: true

# Each container finds its own secrets, and no others, in /run/counterfoil.
# Not by node --env-file, which would hand them to the threads of case modules too.
x-program: &program
  <<: *image
  entrypoint: [sh, -eac, '. /run/counterfoil/env; exec node /app/cli/bin.js "$$@"', counterfoil]

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 90s

x-service: &service
  <<: *program
  restart: unless-stopped
  # The drain takes 20 s at most.
  stop_grace_period: 40s
  networks: [inside]
  depends_on:
    redis: { condition: service_healthy }
    postgres: { condition: service_healthy }
  healthcheck:
    <<: *health
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:' + process.env.COUNTERFOIL_PORT + '/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"

# A profile cannot set a variable, so traces are asked for apart from it.
x-traced: &traced
  OTEL_EXPORTER_OTLP_ENDPOINT: ${TRACES_URL:-}

x-telemetry: &telemetry
  <<: *confined
  profiles: [telemetry]
  restart: unless-stopped
  networks: [inside, published]

x-console: &console
  COUNTERFOIL_CONSOLE_URL: http://127.0.0.1:${CONTROL_PORT:-8081}

x-after-secrets: &after-secrets
  secrets: { condition: service_completed_successfully }

x-admin: &admin
  <<: *program
  environment: { COUNTERFOIL_ADMIN_URL: 'http://control:8081' }
  volumes: ['secrets-admin:/run/counterfoil:ro']
  networks: [inside]

services:
  secrets:
    <<: *image
    build: .
    pull_policy: build
    # A new volume belongs to root.
    user: '0:0'
    network_mode: none
    command: [secrets, generate, /secrets, --for, compose]
    volumes:
      - secrets:/secrets
      - secrets-edge:/secrets/edge
      - secrets-policy:/secrets/policy
      - secrets-dispatch:/secrets/dispatch
      - secrets-receipts:/secrets/receipts
      - secrets-meter:/secrets/meter
      - secrets-control:/secrets/control
      - secrets-redis:/secrets/redis
      - secrets-postgres:/secrets/postgres
      - secrets-vendor:/secrets/vendor
      - secrets-admin:/secrets/admin

  redis:
    <<: *confined
    image: redis:7-alpine
    user: redis
    read_only: true
    restart: unless-stopped
    command: >-
      redis-server /run/counterfoil/redis.conf --bind 0.0.0.0 --port 6379 --dir /data
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ['secrets-redis:/run/counterfoil:ro', 'redis:/data']
    networks: [inside]
    depends_on: *after-secrets
    healthcheck:
      <<: *health
      test: REDISCLI_AUTH=$$(cat /run/counterfoil/password) redis-cli -p 6379 ping | grep -q PONG

  postgres:
    <<: *confined
    image: postgres:17-alpine
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: counterfoil
      POSTGRES_DB: counterfoil
      POSTGRES_PASSWORD_FILE: /run/counterfoil/password
    volumes: ['secrets-postgres:/run/counterfoil:ro', 'postgres:/var/lib/postgresql/data']
    networks: [inside]
    depends_on: *after-secrets
    healthcheck:
      <<: *health
      # Over TCP, since the image's first, temporary server listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, '5432', -U, counterfoil]

  vendor:
    <<: *program
    restart: unless-stopped
    command: [demo-vendor, --host, 0.0.0.0, --port, '9000', --provider-port, '9002']
    volumes: ['secrets-vendor:/run/counterfoil:ro']
    networks: [vendors]
    depends_on: *after-secrets
    healthcheck:
      <<: *health
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:9000/orders').then(({ status }) => process.exit(status === 401 ? 0 : 1))"

  edge:
    <<: *service
    command: [serve, edge]
    environment:
      <<: *traced
      COUNTERFOIL_PORT: '8080'
      COUNTERFOIL_CONTROL_URL: http://control:8081
      COUNTERFOIL_DISPATCH_URL: http://dispatch:8083
      # Keeps out a web page that points its own name at your loopback.
      COUNTERFOIL_ALLOWED_HOSTS: localhost,127.0.0.1,edge
    volumes: ['secrets-edge:/run/counterfoil:ro']
    networks: [inside, published]
    ports: ['127.0.0.1:${EDGE_PORT:-8080}:8080']
    # Last to start and first to stop, so that the others are there for every call that it takes.
    depends_on:
      apply: { condition: service_completed_successfully }
      control: { condition: service_healthy }
      policy: { condition: service_healthy }
      dispatch: { condition: service_healthy }
      receipts: { condition: service_healthy }
      meter: { condition: service_healthy }
      vendor: { condition: service_healthy }

  policy:
    <<: *service
    command: [serve, policy]
    environment: { <<: *traced, COUNTERFOIL_PORT: '8082' }
    volumes: ['secrets-policy:/run/counterfoil:ro']

  dispatch:
    <<: *service
    command: [serve, dispatch]
    environment: { <<: *traced, COUNTERFOIL_PORT: '8083' }
    volumes: ['secrets-dispatch:/run/counterfoil:ro']
    networks: [inside, vendors]

  receipts:
    <<: *service
    command: [serve, receipts]
    environment: { <<: [*traced, *console], COUNTERFOIL_PORT: '8084' }
    volumes: ['secrets-receipts:/run/counterfoil:ro']

  meter:
    <<: *service
    command: [serve, meter]
    environment: { <<: *traced, COUNTERFOIL_PORT: '8085' }
    volumes: ['secrets-meter:/run/counterfoil:ro']

  control:
    <<: *service
    command: [serve, control]
    environment: { <<: [*traced, *console], COUNTERFOIL_PORT: '8081' }
    volumes: ['secrets-control:/run/counterfoil:ro']
    networks: [inside, published]
    ports: ['127.0.0.1:${CONTROL_PORT:-8081}:8081']

  # Applies a copy of the bundled workspace that points at the vendor's container.
  apply:
    <<: *admin
    entrypoint: [sh, -eac]
    command:
      - |
        cp -R /app/fixtures/shop /tmp/
        sed -e s/127.0.0.1:9000/vendor:9000/ -e s/127.0.0.1:9002/vendor:9002/ \
          /app/fixtures/shop/workspace.yaml >/tmp/shop/workspace.yaml
        . /run/counterfoil/env
        exec node /app/cli/bin.js apply /tmp/shop --secrets-dir /run/counterfoil/vendor
    tmpfs: [/tmp]
    depends_on:
      control: { condition: service_healthy }

  # docker compose run --rm cli keys create support
  cli:
    <<: *admin
    profiles: [cli]

  # TRACES_URL=http://jaeger:4318 docker compose --profile telemetry up --wait
  prometheus:
    <<: *telemetry
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/counterfoil/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    volumes: ['./telemetry:/etc/counterfoil:ro', 'prometheus:/prometheus']
    ports: ['127.0.0.1:${PROMETHEUS_PORT:-9090}:9090']

  # An OpenTelemetry Collector with a viewer. It takes OTLP on 4318, and keeps traces in memory.
  jaeger:
    <<: *telemetry
    image: jaegertracing/jaeger:2.13.0
    ports: ['127.0.0.1:${JAEGER_PORT:-16686}:16686']

  grafana:
    <<: *telemetry
    image: grafana/grafana:12.1.0
    # Anyone who reaches the port may look, and there is no account to guess the password of.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/counterfoil/dashboard.json
    volumes:
      - ./telemetry/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./telemetry/grafana:/etc/counterfoil:ro
    networks: [published]
    ports: ['127.0.0.1:${GRAFANA_PORT:-3000}:3000']

networks:
  inside: { internal: true }
  published:
  vendors:

volumes:
  redis:
  postgres:
  prometheus:
  secrets:
  secrets-edge:
  secrets-policy:
  secrets-dispatch:
  secrets-receipts:
  secrets-meter:
  secrets-control:
  secrets-redis:
  secrets-postgres:
  secrets-vendor:
  secrets-admin:
