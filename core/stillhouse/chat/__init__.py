"""`ask`, `chat` and `feedback`: answering in the agent's voice, and keeping track of how each answer went.

`recall` gathers what a prompt may hold, and `composing` writes from it. Trials, drafts and dialogues use both.
"""

from stillhouse.chat.actions import Action, Actions, Compliance, Outcome, SkillRecord, record_action
from stillhouse.chat.asking import Answer, ask
from stillhouse.chat.composing import Composed, Recalled, Scene, action_for, compose, rule_checks
from stillhouse.chat.conversation import ASK
from stillhouse.chat.ratings import Rated, feedback, give_feedback, rating_decisions, withdraw_feedback
from stillhouse.chat.recall import OWNERS_LABEL, Recall, prepare
from stillhouse.chat.transcripts import openings, recollection, transcript

__all__ = [
    "ASK",
    "OWNERS_LABEL",
    "Action",
    "Actions",
    "Answer",
    "Compliance",
    "Composed",
    "Outcome",
    "Rated",
    "Recall",
    "Recalled",
    "Scene",
    "SkillRecord",
    "action_for",
    "ask",
    "compose",
    "feedback",
    "give_feedback",
    "openings",
    "prepare",
    "rating_decisions",
    "recollection",
    "record_action",
    "rule_checks",
    "transcript",
    "withdraw_feedback",
]
