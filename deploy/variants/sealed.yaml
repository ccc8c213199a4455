# On top of air-gapped.yaml: no ingress either, so that every network is internal.
services:
  ingress: !reset null
  api:
    environment:
      STILLHOUSE_VARIANT: sealed
      STILLHOUSE_GREETING: "Stillhouse is ready, and has no port. Try: docker compose exec api stillhouse proposals"
