"""Gathers what a prompt may hold, for chat, drafts, trials, beats, thoughts and searches.

`query` reads the question, `ranking` and `patterns` rank, `gate` lets in, and `recalling` puts these together.
"""

from stillhouse.recall.evidence import OWNERS_LABEL, UNCORROBORATED, Evidence, Gathered, Table, Weighed
from stillhouse.recall.indexes import CATCHING_UP, SearchIndex, index_problem
from stillhouse.recall.patterns import Hit, rank
from stillhouse.recall.query import Query, subject_of
from stillhouse.recall.recalling import (
    EMBED_SECONDS,
    EVERY_KIND,
    FOR_A_PUBLIC_TEXT,
    FROM_MEMORY,
    Recall,
    excerpt_ranking,
)
from stillhouse.recall.skills import SITUATION_CHARACTERS, situation_in

__all__ = [
    "CATCHING_UP",
    "EMBED_SECONDS",
    "EVERY_KIND",
    "FOR_A_PUBLIC_TEXT",
    "FROM_MEMORY",
    "OWNERS_LABEL",
    "SITUATION_CHARACTERS",
    "UNCORROBORATED",
    "Evidence",
    "Gathered",
    "Hit",
    "Query",
    "Recall",
    "SearchIndex",
    "Table",
    "Weighed",
    "excerpt_ranking",
    "index_problem",
    "rank",
    "situation_in",
    "subject_of",
]
