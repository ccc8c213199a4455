import pytest

from stand_ins.scripted_ollama import prompt_of

ELSEWHERE = {
    "odds/ladder.md": "The ladder hangs above the compost heap.",
    "odds/choir.md": "Choir practice has moved to the scout hut.",
    "odds/jam.md": "Damson jam sets after twelve minutes at a rolling boil.",
    "odds/tyres.md": "Winter tyres go on before the first frost.",
    "odds/dentist.md": "The dentist wants a check-up twice a year.",
}


@pytest.fixture
def shown(agent, ollama, tell):
    """Imports the notes among some others, and gives the last prompt of a conversation, or what code answered."""

    def converse(notes, *turns, replies=(), **options):
        tell(ELSEWHERE | notes)
        ollama.replies = list(replies)
        talk = None
        for turn in turns:
            answer = agent.ask(turn, conversation=talk, **options)
            talk = answer.conversation
        return answer.answer if answer.is_by_code else prompt_of(ollama.chats[-1])

    return converse
