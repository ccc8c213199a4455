# Search uses the exact scan.
services:
  qdrant: !reset null
  api:
    environment: {QDRANT_URL: "", STILLHOUSE_VARIANT_SEARCH: no-qdrant}
