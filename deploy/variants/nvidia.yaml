# It needs the NVIDIA Container Toolkit on the host.
services:
  setup:
    environment: {STILLHOUSE_VARIANT_OLLAMA: nvidia}
  api:
    environment: {STILLHOUSE_VARIANT_OLLAMA: nvidia}
  ollama:
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
