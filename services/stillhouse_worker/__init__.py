"""Runs steps as RQ jobs: the worker, and the dispatcher that feeds it from the process that owns the home."""
