# `make up` or `docker compose up` needs no edit. docs/deployment.md has the variants and the variables.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  user: "10001:10001"
  tmpfs: ["/tmp:mode=1777"]
  # Engines before 26 would pass look-ups of outside names on, even from an internal network.
  dns: [127.0.0.1]
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}
  depends_on:
    setup: {condition: service_completed_successfully}

x-core: &core
  image: ${STILLHOUSE_IMAGE:-stillhouse-core}
  pull_policy: never

x-often: &often {interval: 5s, timeout: 10s, retries: 6, start_period: 2m}

x-relay: &relay
  image: ${HAPROXY_IMAGE:-haproxy:3.2.22}
  user: "99:99"
  volumes: ["config:/config:ro"]
  healthcheck:
    <<: *often
    test: [CMD, bash, /config/answers.sh, "8404", /]

x-model-server: &model-server
  OLLAMA_BASE_URL: http://ollama:11434
  OLLAMA_TRUSTED_HOSTS: ollama

x-ollama: &ollama
  HOME: /tmp
  OLLAMA_MODELS: /models
  OLLAMA_NO_CLOUD: "1"
  OLLAMA_NOPRUNE: "1"  # Two servers share the folder, and one may be half way through a download.

x-internal: &internal
  internal: true
  # The host gets no address on the bridge, so a container cannot reach what the host serves.
  driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}

services:
  setup:
    <<: [*core, *confined]
    build: &build
      context: .
      dockerfile: deploy/Dockerfile
      target: core
      args: {PYTHON_IMAGE: "${PYTHON_IMAGE:-python:3.13.15-slim}", MORE_MODELS: "${MORE_MODELS:-}"}
    entrypoint: [python3, -m, deploy.first_start]
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, FSETID]
    network_mode: none
    dns: []
    restart: "no"
    depends_on: {}
    environment:
      STILLHOUSE_VARIANT: standard
      STILLHOUSE_CHOSEN: ${STILLHOUSE_CHOSEN:-}
      STILLHOUSE_TEMPLATE: ${STILLHOUSE_TEMPLATE:-}
      OLLAMA_MODEL: ${OLLAMA_MODEL:-}
      OLLAMA_EMBEDDING_MODEL: ${OLLAMA_EMBEDDING_MODEL:-}
    volumes:
      - ./compose.yaml:/srv/compose.yaml:ro  # Whoever owns it is to own ./home.
      - ./home:/srv/home
      - state:/state
      - config:/volumes/config
      - models:/volumes/models
      - index:/volumes/index
      - moltbook:/volumes/moltbook
      - secrets-api:/secrets/api
      - secrets-worker:/secrets/worker
      - secrets-redis:/secrets/redis
      - secrets-qdrant:/secrets/qdrant
      - secrets-adapter:/secrets/adapter

  models:
    <<: *confined
    image: ${OLLAMA_IMAGE:-ollama/ollama:0.32.15}
    entrypoint: [bash, /config/pull-models.sh]
    environment: *ollama
    dns: []
    restart: "no"
    volumes: ["config:/config:ro", "models:/models"]
    networks: [pull]

  ollama:
    <<: *confined
    image: ${OLLAMA_IMAGE:-ollama/ollama:0.32.15}
    entrypoint: [ollama, serve]
    environment:
      <<: *ollama
      OLLAMA_HOST: 0.0.0.0:11434
      LLAMA_ARG_CACHE_RAM: "512"  # Or old prompts take up to 8 GiB.
    volumes: ["config:/config:ro", "models:/models"]
    networks: [llm]
    healthcheck:
      <<: *often
      test: [CMD, bash, /config/answers.sh, "11434", /api/version]

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:8.2.9}
    entrypoint: [redis-server, /run/stillhouse/redis.conf]
    user: "999:999"
    tmpfs: ["/data:mode=1777"]
    volumes: ["secrets-redis:/run/stillhouse:ro"]
    networks: [queue]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, ". /run/stillhouse/env && redis-cli --user stillhouse ping | grep -q PONG"]

  qdrant:
    <<: *confined
    image: ${QDRANT_IMAGE:-qdrant/qdrant:v1.19.0-unprivileged}
    entrypoint: [bash, -c, ". /run/stillhouse/env && exec ./entrypoint.sh"]
    user: "1000:1000"
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
      QDRANT__SERVICE__ENABLE_CORS: "false"
      QDRANT__SERVICE__ENABLE_SNAPSHOT_URL_RECOVERY: "false"
      QDRANT__STORAGE__SNAPSHOTS_PATH: /tmp/snapshots
      QDRANT_INIT_FILE_PATH: /tmp/initialized
    volumes: ["config:/config:ro", "index:/qdrant/storage", "secrets-qdrant:/run/stillhouse:ro"]
    networks: [data]
    healthcheck:
      <<: *often
      test: [CMD, bash, /config/answers.sh, "6333", /readyz]

  api:
    <<: [*core, *confined]
    command: [stillhouse, serve, --all-interfaces, --port, "8765"]
    environment:
      <<: *model-server
      OLLAMA_MODEL: ${OLLAMA_MODEL:-}
      OLLAMA_EMBEDDING_MODEL: ${OLLAMA_EMBEDDING_MODEL:-}
      STILLHOUSE_DOWNLOAD_NOTE: /models/download
      QDRANT_URL: http://qdrant:6333
      STILLHOUSE_TOKEN: ${STILLHOUSE_TOKEN:-}
      STILLHOUSE_ALLOWED_HOSTS: api
      STILLHOUSE_CHOSEN: ${STILLHOUSE_CHOSEN:-}
      STILLHOUSE_VARIANT: standard
      STILLHOUSE_GREETING: >-
        Stillhouse is ready at http://127.0.0.1:${STILLHOUSE_PORT:-8765}.
        For a link that signs you in, run: docker compose exec api stillhouse console
      STILLHOUSE_PUBLISHED_URL: http://127.0.0.1:${STILLHOUSE_PORT:-8765}
      TZ: ${TZ:-UTC}
    volumes:
      - ./home:/srv/home
      - state:/state
      - config:/config:ro
      - models:/models:ro
      - secrets-api:/run/stillhouse:ro
    networks: [front, data, queue, llm, exchange]
    depends_on:
      setup: {condition: service_completed_successfully}
      ollama: {condition: service_started}
    healthcheck:
      <<: *often
      test: [CMD, bash, /config/answers.sh, "8765", /healthz]

  worker:
    <<: [*core, *confined]
    command: [stillhouse, worker, --health-file, /tmp/alive]
    environment: *model-server
    volumes: ["secrets-worker:/run/stillhouse:ro"]
    networks: [queue, llm]
    # Nothing else waits for the download, so that the console can show it.
    depends_on:
      setup: {condition: service_completed_successfully}
      models: {condition: service_completed_successfully, required: false}
    healthcheck: &touched-lately
      <<: *often
      test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]

  adapter:
    <<: *confined
    image: ${STILLHOUSE_ADAPTER_IMAGE:-stillhouse-adapter}
    pull_policy: never
    build: {<<: *build, target: adapter}
    environment:
      STILLHOUSE_URL: http://api:8765
      STILLHOUSE_TOKEN_FILE: /run/stillhouse/token
      MOLTBOOK_API_KEY: ${MOLTBOOK_API_KEY:-}
    volumes: ["moltbook:/var/lib/moltbook", "secrets-adapter:/run/stillhouse:ro"]
    networks: [exchange, outbound]
    # A link's name holds for this container alone. An alias would make the proxy find itself.
    links: ["egress:www.moltbook.com"]
    depends_on:
      api: {condition: service_healthy}
    healthcheck: *touched-lately

  egress:
    <<: [*relay, *confined]
    entrypoint: [haproxy, -db, -f, /config/common.cfg, -f, /config/egress.cfg]
    dns: []
    sysctls: {net.ipv4.ip_unprivileged_port_start: 443}
    networks: [outbound, wan]

  ingress:
    <<: [*relay, *confined]
    entrypoint: [haproxy, -db, -f, /config/common.cfg, -f, /config/relay.cfg]
    environment: {TARGET: api, PORT: "8765"}
    ports: ["127.0.0.1:${STILLHOUSE_PORT:-8765}:8765"]
    networks: [front, publish]

networks:
  front: *internal
  data: *internal
  queue: *internal
  llm: *internal
  exchange: *internal
  outbound: *internal
  # None of our Python runs on these three.
  wan: {}
  publish: {}
  pull: {}

volumes:
  state: {}
  config: {}
  models: {}
  index: {}
  moltbook: {}
  secrets-api: {}
  secrets-worker: {}
  secrets-redis: {}
  secrets-qdrant: {}
  secrets-adapter: {}
