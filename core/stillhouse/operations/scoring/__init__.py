"""Scores the configured model on a small model-labelled set, with the home's own prompts and settings."""

from stillhouse.operations.scoring.sitting import CheckScore, ModelScore, score_model

__all__ = ["CheckScore", "ModelScore", "score_model"]
