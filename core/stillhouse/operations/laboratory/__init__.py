"""Experiments on homes: meditation, dialogue, forks and their comparison."""
