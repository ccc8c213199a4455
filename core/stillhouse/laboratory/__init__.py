"""`fork`, `compare`, `dialogue` and `meditate`: experiments on homes."""

from stillhouse.laboratory.comparing import HomeComparison, compare, usual_questions
from stillhouse.laboratory.dialogue import DIALOGUE
from stillhouse.laboratory.forking import fork
from stillhouse.laboratory.homes import locate
from stillhouse.laboratory.meditating import MeditationReport, meditate_on
from stillhouse.laboratory.talking import Utterance, talk

__all__ = [
    "DIALOGUE",
    "HomeComparison",
    "MeditationReport",
    "Utterance",
    "compare",
    "fork",
    "locate",
    "meditate_on",
    "talk",
    "usual_questions",
]
