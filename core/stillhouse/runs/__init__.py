"""Runs: work that is journalled, so that it can be resumed and replayed."""
