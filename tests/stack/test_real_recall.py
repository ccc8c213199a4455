"""The same gates on two real embedders, which score unrelated texts very differently. The chat model is a stand-in."""

import csv
from contextlib import closing

import pytest

from deploy import small_models
from stand_ins.scripted_ollama import default_script, fields_of, prompt_of
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse_cli.commands.home import SAMPLES

pytestmark = pytest.mark.stack

NOTES = {
    "car.md": "The Volvo goes to the garage for its yearly service each April.",
    "dog.md": "Biscuit gets one worming tablet every three months.",
    "heating.md": "If the boiler shows a fault, top up the pressure with the black lever.",
    "school.md": "Lessons end at a quarter past three, and at noon on Fridays.",
    "bank.md": "The mortgage is fixed at 4.1 percent until 2029.",
    "garden.md": "Tomato seedlings go outside once the frosts are over.",
}
IN_OTHER_WORDS = {
    "When is the car due for maintenance?": "Volvo",
    "How often should the dog have medicine against parasites?": "Biscuit",
    "What interest do we pay on the home loan?": "mortgage",
}
CASES = [
    ("My card has not arrived yet", "Delivery"),
    ("I was charged twice for one purchase", "Refund"),
    ("I have forgotten my PIN", "Security"),
]
UNRELATED = ["Who painted the Night Watch?", "Explain how a prism splits light.", "Write a limerick about an otter."]
SAMPLE_CASES = SAMPLES / "cases.csv"
SKILLS_FOR = {
    "A customer says that the loaf was soggy.": ["answer-refund"],
    "Someone rang to say their baguette was rock hard.": ["answer-refund"],
    "A customer would like a cake for a wedding.": [],
    "When does the flour come?": [],
    "How long does the rye bake?": [],
}


@pytest.mark.parametrize("embedder", [small_models.EMBEDDER, small_models.E5], ids=lambda model: model.name)
def test_what_bears_on_a_message_is_shown_and_nothing_else(embedder, real_url, open_agent, tmp_path, add_skill):
    small_models.ensure(real_url, embedder)
    with closing(ScriptedOpenAI()) as chat:
        settings = f'[model]\nbackend = "openai"\nopenai_url = "{chat.url}/v1"'
        agent = open_agent(settings, OLLAMA_MODEL="local-chat", OLLAMA_EMBEDDING_MODEL=embedder.name)
        for name, text in NOTES.items():
            (tmp_path / name).write_text(text)
            agent.import_paths(tmp_path / name, as_owner=True)
        agent.add_cases(CASES)
        add_skill("tune-a-guitar", "Use when someone asks how to tune a guitar or change its strings.")
        for question, word in IN_OTHER_WORDS.items():
            agent.ask(question)
            assert word in prompt_of(chat.chats[-1])
        assert len(agent.ask("I am still waiting for my new card").cases) == 1
        assert agent.ask("My guitar's low string sounds flat. How do I tune it?").skills == ["tune-a-guitar"]
        answers = list(map(agent.ask, UNRELATED))
        assert [answer for answer in answers if answer.cases or "tune-a-guitar" in answer.skills] == []
        # The gate is set to let in one unrelated passage in a hundred, and these are 18 pairs.
        assert sum(len(answer.recalled) for answer in answers) <= 1


def test_a_skill_that_gives_a_label_is_chosen_only_near_the_owners_cases(real_url, open_agent):
    def script(request):
        is_describing = list(fields_of(request)) == ["description"]
        return (
            {"description": "Use when a customer complains about bread."} if is_describing else default_script(request)
        )

    small_models.ensure(real_url, small_models.EMBEDDER)
    with closing(ScriptedOpenAI()) as chat, SAMPLE_CASES.open() as file:
        chat.script = script
        settings = f'[model]\nbackend = "openai"\nopenai_url = "{chat.url}/v1"'
        agent = open_agent(settings, OLLAMA_MODEL="local-chat", OLLAMA_EMBEDDING_MODEL=small_models.EMBEDDER.name)
        agent.add_cases([(row["question"], row["answer"]) for row in csv.DictReader(file)])
        [proposal] = agent.grow("corrections").proposals
        agent.approve(proposal.id)
        assert {text: agent.ask(text).skills for text in SKILLS_FOR} == SKILLS_FOR
