"""`ask`, `chat`, `feedback`, `teach` and `instruct`: answering in the agent's voice, and being corrected.

`scenes` holds what recall has gathered, and `composing` writes from it. Trials, drafts and dialogues use both.
"""

from stillhouse.chat.acted import Acted, action_decisions, record_action
from stillhouse.chat.asking import Answer, Earlier, Question, ask, exchange_of, respond
from stillhouse.chat.clients import History, Sent, answer_client, last_answer
from stillhouse.chat.composing import Composed, action_for, compose, rule_checks
from stillhouse.chat.conversation import ASK
from stillhouse.chat.enclosures import unwrapped
from stillhouse.chat.instructing import instruct, instruction_in
from stillhouse.chat.ratings import Rated, feedback, give_feedback, rating_decisions, withdraw_feedback
from stillhouse.chat.scenes import Publishing, Scene, attributed, kind_of_answer, prepare, scene_for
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
from stillhouse.chat.transcripts import Turn, openings, recollection, transcript
from stillhouse.persona.actions import Action, Actions, Compliance, Outcome, SkillRecord

__all__ = [
    "ASK",
    "Acted",
    "Action",
    "Actions",
    "Answer",
    "CasesDropped",
    "Compliance",
    "Composed",
    "Earlier",
    "History",
    "OnWords",
    "Outcome",
    "Publishing",
    "Question",
    "Rated",
    "Scene",
    "Sent",
    "SkillRecord",
    "Taught",
    "Turn",
    "action_decisions",
    "action_for",
    "add_cases",
    "answer_client",
    "ask",
    "asked",
    "attributed",
    "case_episode",
    "change_case",
    "compose",
    "drop_case",
    "exchange_of",
    "feedback",
    "give_feedback",
    "instruct",
    "instruction_in",
    "kind_of_answer",
    "last_answer",
    "openings",
    "prepare",
    "rating_decisions",
    "recollection",
    "record_action",
    "respond",
    "rule_checks",
    "scene_for",
    "store_cases",
    "transcript",
    "unwrapped",
    "withdraw_feedback",
]
