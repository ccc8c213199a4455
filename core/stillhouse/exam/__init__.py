"""`doctor --model`: scores the chat model on a small model-labelled set, with the home's own prompts."""

from stillhouse.exam.scoring import SCORE_MODEL, SCORE_MODEL_IN_FULL, ModelScore, score_model

__all__ = ["SCORE_MODEL", "SCORE_MODEL_IN_FULL", "ModelScore", "score_model"]
