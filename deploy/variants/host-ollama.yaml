# `ollama` becomes a relay to the Ollama on this machine, which can use Metal.
services:
  models: !reset null
  setup:
    environment: {STILLHOUSE_VARIANT_OLLAMA: host-ollama}
  api:
    environment: {STILLHOUSE_VARIANT_OLLAMA: host-ollama, STILLHOUSE_DOWNLOAD_NOTE: ""}
  worker:
    depends_on:
      models: !reset null
  ollama:
    image: ${HAPROXY_IMAGE:-haproxy:3.2.22}
    user: "99:99"
    entrypoint: [haproxy, -db, -f, /config/common.cfg, -f, /config/host-ollama.cfg]
    environment: !override
      HOST_OLLAMA: ${HOST_OLLAMA:-host.docker.internal:11434}
    dns: !reset []
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: !override ["config:/config:ro"]
    networks: [llm, hostlink]
    healthcheck:
      # Through the relay, which is of no use while the host's Ollama is away.
      test: [CMD-SHELL, "bash /config/answers.sh 11434 /api/version || { echo Start Ollama on the host.; exit 1; }"]
      start_period: 15s

networks:
  hostlink: {}
