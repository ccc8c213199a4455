# No adapter, no egress proxy and no download.
services:
  adapter: !reset null
  egress: !reset null
  models: !reset null
  setup:
    environment: {STILLHOUSE_VARIANT: air-gapped}
  api:
    environment: {STILLHOUSE_VARIANT: air-gapped}
  ollama:
    depends_on:
      models: !reset null
