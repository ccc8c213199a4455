import pytest

from stillhouse.checking.promises import KEPT, NOT_FORGOTTEN, NOT_KEPT, NOT_SCHEDULED


@pytest.mark.parametrize(
    ("message", "reply", "said"),
    [
        ("The letter is due on Friday.", "Good. I'll remind you on Thursday. Bye.", f"Good. {NOT_SCHEDULED} Bye."),
        ("The gate code is 4471.", "I have noted that.", KEPT),
        ("Will you keep it?", "I will certainly remember it.", NOT_KEPT),
        ("Is it gone?", "Yes, I've deleted it.", f"Yes, … {NOT_FORGOTTEN}"),
        ("Hello there.", "I remember the flood. I will not schedule that.", None),
        ("Draft a text to Sam.", "I will remind you on Friday, Sam.", None),
        ("put that in a short email to Sam", "I will keep that in mind, Sam.", None),
        ("Remind me what a tort is.", "A civil wrong.", None),
        ("Forget that, who wrote Emma?", "Jane Austen.", None),
    ],
)
def test_only_code_says_what_was_kept_scheduled_or_forgotten(agent, ollama, message, reply, said):
    ollama.replies, heard = [reply], []
    assert agent.ask(message, on_words=heard.append).answer == "".join(heard) == (said or reply)


def test_forget_shows_what_would_go_and_the_command_that_it_gives_erases_that(agent, ollama, cli, prompt_for):
    agent.ask("The contract with Brenner ends in May.")
    agent.ask("The gate code is 4471.")
    answer = agent.ask("Forget what I told you about the contract")
    assert answer.answer.startswith("Nothing is forgotten yet")
    assert [source.text for source in answer.sources] == ["The contract with Brenner ends in May."]
    assert "ends in May" in prompt_for("When does the contract with Brenner end?")
    agent.erase(*answer.answer.split("`")[1].split()[2:], apply=True)
    assert "ends in May" not in prompt_for("When does the contract with Brenner end?")
    assert "4471" in prompt_for("What is the gate code?")
