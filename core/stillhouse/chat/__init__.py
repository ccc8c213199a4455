"""`ask`, `chat`, `feedback`, `teach` and `instruct`: answering in the agent's voice, and being corrected.

`recall` gathers what a prompt may hold, and `composing` writes from it. Trials, drafts and dialogues use both.
"""

from stillhouse.chat.acted import Acted, action_decisions, record_action
from stillhouse.chat.actions import Action, Actions, Compliance, Outcome, SkillRecord
from stillhouse.chat.asking import Answer, ask
from stillhouse.chat.clients import History, Sent, answer_client, last_answer
from stillhouse.chat.composing import Composed, action_for, compose, rule_checks
from stillhouse.chat.conversation import ASK
from stillhouse.chat.enclosures import unwrapped
from stillhouse.chat.instructing import instruct
from stillhouse.chat.ratings import Rated, feedback, give_feedback, rating_decisions, withdraw_feedback
from stillhouse.chat.recall import OWNERS_LABEL, UNCORROBORATED, Recall, prepare
from stillhouse.chat.routing import SITUATION_CHARACTERS, situation_in
from stillhouse.chat.scenes import Recalled, Scene
from stillhouse.chat.showing import OnWords
from stillhouse.chat.teaching import (
    CasesDropped,
    Taught,
    add_cases,
    asked,
    case_episode,
    change_case,
    drop_case,
    store_cases,
)
from stillhouse.chat.transcripts import openings, recollection, transcript

__all__ = [
    "ASK",
    "OWNERS_LABEL",
    "SITUATION_CHARACTERS",
    "UNCORROBORATED",
    "Acted",
    "Action",
    "Actions",
    "Answer",
    "CasesDropped",
    "Compliance",
    "Composed",
    "History",
    "OnWords",
    "Outcome",
    "Rated",
    "Recall",
    "Recalled",
    "Scene",
    "Sent",
    "SkillRecord",
    "Taught",
    "action_decisions",
    "action_for",
    "add_cases",
    "answer_client",
    "ask",
    "asked",
    "case_episode",
    "change_case",
    "compose",
    "drop_case",
    "feedback",
    "give_feedback",
    "instruct",
    "last_answer",
    "openings",
    "prepare",
    "rating_decisions",
    "recollection",
    "record_action",
    "rule_checks",
    "situation_in",
    "store_cases",
    "transcript",
    "unwrapped",
    "withdraw_feedback",
]
