# Relays Redis to this machine's loopback, for an SSH tunnel from a worker elsewhere.
services:
  api:
    environment: {STILLHOUSE_VARIANT_WORKERS: remote-workers}
  queue-relay:
    extends: {file: compose.yaml, service: ingress}
    environment: {TARGET: redis, PORT: "6379"}
    ports: !override ["127.0.0.1:${STILLHOUSE_REDIS_PORT:-6379}:6379"]
    networks: !override [queue, tunnel]
    depends_on:
      setup: {condition: service_completed_successfully}

networks:
  tunnel: {}
