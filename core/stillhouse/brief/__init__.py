"""`tasks` and `brief`: what the owner has to do, and the one page that tells them each morning.

`taking_in` finds tasks and dates by code, and `listening` asks the model what code cannot tell. Beats add other lines.
"""

from stillhouse.brief.asking import about_the_day, makes_a_task
from stillhouse.brief.lines import LINES, Line, LineRated, add_line, rate_line
from stillhouse.brief.listening import FADES_AFTER, INTENTS, LISTEN, hear, listen
from stillhouse.brief.page import Brief, Entry, brief_of
from stillhouse.brief.said import Said
from stillhouse.brief.taking_in import change_task, list_tasks, take_in
from stillhouse.brief.wording import is_a_standing_fact, is_the_same_matter, matter_of, wants_a_message

__all__ = [
    "FADES_AFTER",
    "INTENTS",
    "LINES",
    "LISTEN",
    "Brief",
    "Entry",
    "Line",
    "LineRated",
    "Said",
    "about_the_day",
    "add_line",
    "brief_of",
    "change_task",
    "hear",
    "is_a_standing_fact",
    "is_the_same_matter",
    "list_tasks",
    "listen",
    "makes_a_task",
    "matter_of",
    "rate_line",
    "take_in",
    "wants_a_message",
]
