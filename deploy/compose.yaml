# The cluster profile on one machine. See docs/deploy.md.

x-anamnesis: &anamnesis
  image: anamnesis
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    ANAMNESIS_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/anamnesis
    ANAMNESIS_QDRANT_URL: http://qdrant:6334
    ANAMNESIS_QDRANT_API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
    ANAMNESIS_QDRANT_LAYOUT: ${QDRANT_LAYOUT:-patient}
  volumes:
    - data:/var/lib/anamnesis/data
    - keys:/var/lib/anamnesis/keys
    - models:/var/lib/anamnesis/models
  networks: [default, storage]
  depends_on:
    postgres:
      condition: service_healthy
    qdrant:
      condition: service_started
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  restart: unless-stopped

services:
  conversation:
    <<: *anamnesis
    command: [serve, --listen, "0.0.0.0:8080", --role, conversation]
    ports: ["127.0.0.1:8080:8080"]
  ingest:
    <<: *anamnesis
    command: [serve, --listen, "0.0.0.0:8080", --role, ingest]
    ports: ["127.0.0.1:8081:8080"]
  worker:
    <<: *anamnesis
    command: [serve, --listen, "0.0.0.0:8080", --role, worker]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_DB: anamnesis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    healthcheck:
      # Over TCP, since the server that runs during set-up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [storage]
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.18.3
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
      QDRANT__TELEMETRY_DISABLED: "true"
    ulimits:
      nofile: 65536
    volumes: ["qdrant:/qdrant/storage"]
    networks: [storage]
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.42.0
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:11.6.0
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/anamnesis.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/anamnesis.json:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

networks:
  # PostgreSQL and Qdrant can reach nothing outside, and nothing outside can reach them.
  storage:
    internal: true

volumes:
  data:
  keys:
  models:
  postgres:
  qdrant:
