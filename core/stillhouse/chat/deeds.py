"""Messages that ask for a deed. Code answers them, since a model would say that it has done it."""

from stillhouse.brief import about_the_day
from stillhouse.chat.holdings import as_evidence
from stillhouse.chat.working_out import Worked
from stillhouse.checking import excerpts_behind, what_to_forget
from stillhouse.memory.memory import Memory
from stillhouse.recall import FROM_MEMORY, Evidence, Query, Recall, subject_of
from stillhouse.text.words import stems
from stillhouse.workspace import Workspace

MOST_SHOWN = 8


def about_the_tasks(workspace: Workspace, message: str, *, is_stored: bool) -> Worked | None:
    told = about_the_day(workspace, message, is_stored=is_stored)
    return told and Worked(text=told.text, evidence=as_evidence(workspace.memory, told.sources))


def about_a_deed(recall: Recall, message: str) -> Worked | None:
    """None for any other message. Words alone erase nothing: a chat client's token must not be enough for that."""
    what = what_to_forget(message) or ""
    subject = subject_of(what)
    if not subject:
        return None
    memory = recall.workspace.memory
    found = [it for item in recall.gather(Query(what), FROM_MEMORY).evidence for it in _as_excerpts(memory, item)]
    held = [*{it.id: it for it in found if len(subject & stems(it.in_full)) * 2 >= len(subject)}.values()][:MOST_SHOWN]
    if not held:
        return Worked(text="I found nothing on that, so nothing was forgotten.", evidence=[])
    ids = " ".join(dict.fromkeys(item.node for item in held))
    text = (
        "Nothing is forgotten yet. What I hold on that is listed as the sources. Shall it go? "
        f"`stillhouse erase {ids}` shows all that would go with it, and asks you. Leave out what you want to keep."
    )
    return Worked(text=text, evidence=held)


def _as_excerpts(memory: Memory, item: Evidence) -> list[Evidence]:
    """A pattern goes with the words that it was drawn from."""
    return [Evidence.of_excerpt(excerpt, item.why) for excerpt in excerpts_behind(memory, [item], ())]
