"""The pipelines that turn experience into knowledge."""
