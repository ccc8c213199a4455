"""Reads the files that `import` accepts, and turns their records into episodes."""
