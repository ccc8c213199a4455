"""Measurements. Each module runs with `python -m benchmarks.NAME`; docs/benchmarks.md has the figures."""
