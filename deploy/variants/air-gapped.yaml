# No adapter, no egress proxy and no download.
services:
  adapter: !reset null
  egress: !reset null
  models: !reset null
  setup:
    environment: {STILLHOUSE_VARIANT: air-gapped}
  api:
    environment: {STILLHOUSE_VARIANT: air-gapped, STILLHOUSE_DOWNLOAD_NOTE: ""}
  worker:
    depends_on:
      models: !reset null
