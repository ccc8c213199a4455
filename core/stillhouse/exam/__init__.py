"""`doctor --model` scores the chat model on a small model-labelled set, and `doctor --notes` on the owner's notes."""

from stillhouse.exam.notes import SCORE_NOTES, is_worth_scoring, last_sitting, score_notes
from stillhouse.exam.scoring import SCORE_MODEL, SCORE_MODEL_IN_FULL, ModelScore, score_model

__all__ = [
    "SCORE_MODEL",
    "SCORE_MODEL_IN_FULL",
    "SCORE_NOTES",
    "ModelScore",
    "is_worth_scoring",
    "last_sitting",
    "score_model",
    "score_notes",
]
