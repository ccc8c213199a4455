"""Contemplation for other assistants: their thoughts are queued and thought through, and some give insights."""

from stillhouse.contemplation.contemplating import (
    MAX_THOUGHT_CHARACTERS,
    Cleared,
    Contemplation,
    MemoryStats,
    Receipt,
    best_insight,
    clear_scratch,
    contemplation_status,
    erase_insights,
    memory_stats,
    rate_insight,
    send_thought,
    set_running,
    set_threshold,
    take_insights,
    think_next,
    think_over,
)
from stillhouse.contemplation.insights import MOST_SIGNIFICANT, MOST_WORKING, Insight, Insights
from stillhouse.contemplation.thinking import CONTEMPLATE
from stillhouse.contemplation.thoughts import ASSISTANT, Thoughts, ThoughtType
from stillhouse.contemplation.vault import notes_in

__all__ = [
    "ASSISTANT",
    "CONTEMPLATE",
    "MAX_THOUGHT_CHARACTERS",
    "MOST_SIGNIFICANT",
    "MOST_WORKING",
    "Cleared",
    "Contemplation",
    "Insight",
    "Insights",
    "MemoryStats",
    "Receipt",
    "ThoughtType",
    "Thoughts",
    "best_insight",
    "clear_scratch",
    "contemplation_status",
    "erase_insights",
    "memory_stats",
    "notes_in",
    "rate_insight",
    "send_thought",
    "set_running",
    "set_threshold",
    "take_insights",
    "think_next",
    "think_over",
]
