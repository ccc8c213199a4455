"""What tests and benchmarks share: stand-ins for models and services, and the harness that runs the product on them."""
