"""Scores the configured model on a small model-labelled set, with the home's own prompts and settings."""

from stillhouse.operations.scoring.sitting import SCORE_MODEL, CheckScore, ModelScore, score_model

__all__ = ["SCORE_MODEL", "CheckScore", "ModelScore", "score_model"]
